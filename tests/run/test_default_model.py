"""The default model through `run`, on photos that come with scikit-image."""

import csv

import numpy as np
import pytest
from PIL import Image
from skimage import data

from wildsift import project as api
from wildsift.errors import ModelError
from wildsift.models import any_name


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default") / "card"
    for name, pixels in (("cat", data.chelsea()), ("woman", data.astronaut())):
        (folder / name).mkdir(parents=True)
        Image.fromarray(pixels).save(folder / name / "1.jpg")
    return folder


def results(project):
    with (project / "results.csv").open(encoding="utf-8-sig") as table:
        return {row["camera"]: row for row in csv.DictReader(table)}


def test_a_quick_run_is_continued_into_what_a_full_one_gives(card, tmp_path):
    quick = api.run(card, "Felidae", quick=True, project=tmp_path / "two")
    assert "2 files await" in quick.notes[0] and quick.top[0].camera == "cat"
    assert {row["has_person"] for row in results(tmp_path / "two").values()} == {""}
    assert "await" not in str(api.run(card, project=tmp_path / "two").notes)
    api.run(card, "Felidae", project=tmp_path / "one")
    full = results(tmp_path / "one")
    assert results(tmp_path / "two") == full
    assert (full["cat"]["label"], full["cat"]["has_person"]) == ("cat", "false")
    assert (full["woman"]["label"], full["woman"]["has_person"]) == ("person", "true")

    again = api.run(card, "people", species=["Felis catus"], quick=True, project=tmp_path / "one")
    assert again.files_read == 0 and again.top[0].camera == "woman"
    assert results(tmp_path / "one")["cat"]["label"] == "Felis catus"
    with pytest.raises(ModelError, match="--quick is the default model's"):
        api.run(card, model="resnet18", quick=True, project=tmp_path / "one")


def test_the_larger_network_is_fetched_only_for_names_that_need_it(card, tmp_path, monkeypatch):
    fetched, direction = [], np.eye(1, any_name.WIDTH, dtype=np.float32)
    monkeypatch.setattr(any_name, "fetch", lambda progress, names: fetched.append(names))
    monkeypatch.setattr(any_name.Tower, "engine", lambda tower: lambda squares: (direction,))

    def text_vectors(texts):
        return np.vstack([40 * direction * ("marbled cat" in text) for text in texts])

    monkeypatch.setattr(any_name, "text_vectors", text_vectors)
    summary = api.run(card, species=["Pardofelis marmorata", "tiger"], project=tmp_path)
    assert fetched == [["Pardofelis marmorata"]] and "larger" in summary.notes[0]
    assert results(tmp_path)["cat"]["label"] == "Pardofelis marmorata"
