"""Without PyTorch, each job that needs it says what to install, and starts nothing."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.survey import herds
from wildsift import extras
from wildsift.cli.main import app
from wildsift.errors import ModelError
from wildsift.models import device


@pytest.fixture(autouse=True)
def no_pytorch(monkeypatch):
    monkeypatch.setattr("wildsift.extras.find_spec", lambda name: None)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train card --out model --method finetune", "train"),
        ("train card --out model --method patches", "train"),
        ("survey train card --labels boxes.csv --out model --architecture centres", "train"),
        ("survey audit card --labels boxes.csv", "train"),
        ("run card --model convnext_tiny", "train"),
        ("compare card --truth boxes.csv --find lynx --models Inc_v4", "train"),
        ("models", "train"),
        ("run card --detector facebook/detr-resnet-50", "detectors"),
    ],
)
def test_a_job_names_the_extra_that_it_needs(tmp_path, monkeypatch, command, extra):
    monkeypatch.chdir(tmp_path)
    pixels, truth = herds.herd(0, (400, 400))
    herds.save(pixels, tmp_path / "card/a.jpg")
    herds.write_labels(tmp_path / "boxes.csv", {"a.jpg": truth})
    error = CliRunner().invoke(app, command.split()).exception
    assert isinstance(error, ModelError) and str(error).endswith(f'`pip install ".[{extra}]"`.')
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.csv", "card"]


def test_a_gpu_is_passed_over_unless_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(device.shutil, "which", lambda name: name)
    monkeypatch.setattr(device, "_gpu", device._gpu.__wrapped__)
    monkeypatch.delenv("WILDSIFT_DEVICE", raising=False)
    assert device.device() == "cpu"
    monkeypatch.setenv("WILDSIFT_DEVICE", "cuda")
    with pytest.raises(ModelError, match=r"\[train\]"):
        device.device()


def test_a_uv_tool_is_told_a_line_that_keeps_its_other_extras(tmp_path, monkeypatch):
    (tmp_path / "uv-receipt.toml").touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    monkeypatch.setattr(extras.Extra, "is_installed", lambda extra: extra.name == "mosaics")
    with pytest.raises(ModelError, match=r'`uv tool install .* ".\[train,mosaics\]"`'):
        extras.TRAIN.require("It")
    assert extras.UV_INSTALL in (Path(__file__).parents[1] / "docs/install.md").read_text("utf-8")
