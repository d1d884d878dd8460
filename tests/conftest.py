import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")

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
