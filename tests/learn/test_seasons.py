"""Training on several projects at once."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from tests.learn import blobs
from tests.study import Study, save_burst
from wildsift import project as api
from wildsift.cli.main import app
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested
from wildsift.learn.frames import read_frame
from wildsift.learn.seasons import labelled_together
from wildsift.learn.splits import Unit, split


def season(folder, said, edit=None):
    """`said` has the label of each (camera, day)."""
    study, lines = Study(folder / "card", folder / "project"), ["file,label"]
    for (camera, day), name in said.items():
        lines += [f"{path},{name}" for path in save_burst(study.card, camera, day)]
    if edit:
        lines = edit(study.card, lines)
    with ingested(study.card, study.project):
        pass
    (folder / "labels.csv").write_text("\n".join(lines))
    api.import_labels(folder / "labels.csv", study.project)
    return study.project


def together(*projects):
    with labelled_together(projects, None) as (dataset, _):
        return dataset


def test_names_are_spelt_alike_through_either_species_list(tmp_path):
    names = ["Roe_Deer", "cougar", "luchs", "crow", "foxes"]
    first = season(tmp_path / "a", {("north", day): each for day, each in enumerate(names, 1)})
    names = ["roe deer", "puma", "lynx", "owl", "fox"]
    second = season(tmp_path / "b", {("north", day): each for day, each in enumerate(names, 11)})
    api.define_species("puma", second, synonyms=["cougar"])
    for project, cat, bird in ((first, "luchs", "crow"), (second, "lynx", "owl")):
        api.define_species(cat, project, scientific_name="Lynx lynx")
        api.define_species(bird, project, scientific_name="Aves")
    dataset = together(first, second)
    apart = dict.fromkeys(["crow", "owl", "fox", "foxes"], 3)
    assert dataset.counts == apart | {"luchs": 6, "puma": 6, "roe_deer": 6}
    assert "cougar as puma" in dataset.notes[0]


def test_a_picture_counts_once_and_a_camera_stays_in_one_fold(tmp_path):
    def tag_and_rename(card, lines):
        for path in card.glob("east/*.jpg"):
            path.write_bytes(b"\xff\xd8\xff\xfe\x00\x06star" + path.read_bytes()[2:])
        (card / "east").rename(card / "ridge")
        return [line.replace("east/", "ridge/") for line in lines]

    def days(cameras, *numbers):
        return {(each, day): ("fox", "empty")[day % 2] for each in cameras for day in numbers}

    first = season(tmp_path / "a", days(["north", "east", "west"], 1, 2, 3))
    later = days(["North", "east"], 11, 12) | {("east", 2): "fox", ("east", 3): "lynx"}
    dataset = together(first, season(tmp_path / "b", later, tag_and_rename))
    assert dataset.counts == {"empty": 3 * 7, "fox": 3 * 5}
    assert "3 pictures are in more than one" in dataset.notes[0]
    assert "3 pictures have different labels" in dataset.notes[1]
    parts, folds = split(dataset), {}
    for example, fold in zip(dataset.examples, parts.folds, strict=True):
        folds.setdefault(fold, set()).add((dataset.root / example.path).parent.name)
        assert read_frame(dataset.root, example, (64, 48)) is not None  # as fine-tuning reads it
    assert parts.unit is Unit.CAMERA
    assert sorted(map(sorted, folds.values())) == [["North", "north"], ["east", "ridge"], ["west"]]


def test_what_takes_one_source_says_so(study, tmp_path):
    sources, out = [study.project, study.card], tmp_path / "model"
    with pytest.raises(WildsiftError, match="project has no labels yet; add some, or leave it out"):
        api.train(sources, out)
    with pytest.raises(WildsiftError, match="--labels describes one source"):
        api.train(sources, out, "sheet.csv")
    with pytest.raises(WildsiftError, match="learns from one source"):
        api.train_patches(sources, None, out)


def test_the_command_adds_up_seasons_though_the_first_ones_drive_is_gone(tmp_path):
    projects = [tmp_path / "2024", tmp_path / "2025"]
    for seed, project in enumerate(projects):
        card = tmp_path / f"card {seed}"
        boxes = blobs.make_camera(card / f"camera {seed}", blobs.scenery(0), 4, seed)
        with ingested(card, project):
            pass
        api.import_labels(blobs.write_sheet(tmp_path / "labels.csv", boxes), project)
    api.train(projects[0], tmp_path / "model")
    shutil.rmtree(tmp_path / "card 0")
    command = ["train", *projects, projects[0], "--out", tmp_path / "model", "--json"]
    done = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    card = json.loads(done.stdout)
    assert (card["counts"], card["split"]) == ({"empty": 8, "seal": 8}, "camera")
    assert card["validation"]["accuracy"] > 0.8
