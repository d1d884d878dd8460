import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.remembered_engines import remember_answers
from wildsift.extras import TRAIN

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Their subjects import PyTorch. Single tests elsewhere are marked `train`.
_TRAIN_ONLY = [
    "learn/finetune",
    "learn/patches/test_patch_fitting.py",
    "models/test_embedder.py",
    "models/test_engine.py",
    "models/test_weightless.py",
    "learn/patches/test_job.py",
    "survey/test_commands.py",
    "survey/detector/test_networks.py",
]
collect_ignore = [] if TRAIN.is_installed() else _TRAIN_ONLY


def pytest_runtest_setup(item):
    if item.get_closest_marker("train") and not TRAIN.is_installed():
        pytest.skip("needs the train extra")


@pytest.fixture(scope="session", autouse=True)
def _remembered_engines():
    with pytest.MonkeyPatch.context() as patch:
        remember_answers(patch)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_config(tmp_path_factory):
    """The real list of recent projects is left alone, also by commands in other processes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WILDSIFT_CONFIG", str(tmp_path_factory.mktemp("config")))
        yield


SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout; tests that use it skip when it is absent."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no real data beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def wildsift():
    """Run the command line in a new process."""

    def call(*arguments, **options):
        command = [sys.executable, "-m", "wildsift", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return call


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """A synthetic card and its labels by file. Tests that change it work on a copy."""
    from practice_card import make_card

    folder = tmp_path_factory.mktemp("practice") / "card"
    return folder, make_card(folder, events_per_camera=16)


@pytest.fixture
def study(tmp_path):
    from tests.study import Study

    return Study.make(tmp_path)


@pytest.fixture
def colour_patches(monkeypatch, tmp_path):
    """Describe a survey's patches by their colour, in place of the network. Lists its calls."""
    import numpy as np

    from wildsift.models import patch_describer

    calls, mixing = [], np.random.default_rng(0).normal(size=(3, patch_describer.WIDTH))

    def engine(squares):
        calls.append(len(squares))
        colours = squares.reshape(-1, 16, 14, 16, 14, 3).mean((2, 4))
        features = 3 * np.sin((colours - 100) / 60 @ mixing + mixing[0]).astype(np.float32)
        return (features.transpose(0, 3, 1, 2),)

    monkeypatch.setenv("WILDSIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("wildsift.survey.detector.patch_features.FREE_BYTES", 0)
    monkeypatch.setattr(patch_describer.PatchNetwork, "engine", lambda network: engine)
    patch_describer.patch_engine.cache_clear()
    yield calls
    patch_describer.patch_engine.cache_clear()
