import numpy as np
import pytest

from wildsift.errors import ModelError
from wildsift.models import saved
from wildsift.models.saved import SavedModel, load_model, save_model

MODEL = SavedModel("probe", {"classes": ["lince ibérico"]}, {"w": np.arange(6.0).reshape(2, 3).T})


def test_a_model_comes_back_as_saved(tmp_path):
    save_model(MODEL, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert (loaded.kind, loaded.card) == (MODEL.kind, MODEL.card)
    assert loaded.tensors["w"].tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + b"\1", lambda b: b""])
def test_damage_is_noticed(tmp_path, damage):
    path = tmp_path / "m"
    save_model(MODEL, path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        load_model(path)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(saved, "FORMAT_VERSION", saved.FORMAT_VERSION + 1)
        save_model(MODEL, tmp_path / "m")
    with pytest.raises(ModelError, match="newer"):
        load_model(tmp_path / "m")


def test_saving_overwrites_only_a_model(tmp_path):
    (tmp_path / "labels.csv").write_text("file,label")
    with pytest.raises(ModelError, match="another name"):
        save_model(MODEL, tmp_path / "labels.csv")
    assert (tmp_path / "labels.csv").read_text() == "file,label"
