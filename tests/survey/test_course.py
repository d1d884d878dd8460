"""A survey from its first marks to its estimate, with no path or option given twice."""

import json

import pytest

from tests.survey import herds, painted
from wildsift import project as api
from wildsift.catalog.database import open_catalog
from wildsift.errors import ModelError, WildsiftError
from wildsift.guide.steps import next_step
from wildsift.project import chips
from wildsift.survey.course import detectors, results
from wildsift.survey.course.standing import Tally, read_standing

SIZE_WH = (440, 440)


def step(project):
    with open_catalog(project) as catalog:
        return next_step(catalog).topic


def accept(project, listed):
    for each in listed:
        chip = chips.read_chip(project, each.file_id, each.number)
        chips.save_chip(project, each.file_id, each.number, chip.boxes, chip.stamp)


def write_area(path, north=-2.99):
    ring = [[34.999, -3.001], [35.001, -3.001], [35.001, north], [34.999, north], [34.999, -3.001]]
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return path


def test_each_step_follows_the_last_and_what_is_outdated_says_so(tmp_path, colour_patches):
    frames, project = tmp_path / "frames", tmp_path / "p"
    points = [(90, 80), (300, 200), (200, 350)]
    herds.scattered(frames / "a.jpg", points, SIZE_WH, north_m=0)
    api.start_survey(frames, project, classes=[" cow "])
    assert (chips.survey_classes(project), step(project)) == (["cow"], "survey mark")
    for point in points:
        chips.add_animal(project, 1, chips.Box("cow", point * 2))
    assert step(project) == "survey propose"
    accept(project, chips.list_chips(project, "all"))
    assert step(project) == "survey train"
    detectors.train_and_search(project)

    herds.scattered(frames / "later/b.jpg", [(120, 300)], SIZE_WH, north_m=500)
    frames, project = frames.rename(tmp_path / "moved"), project.rename(tmp_path / "q")
    assert not read_standing(project).is_folder_there
    detectors.carry_on(project, frames)
    standing = read_standing(project)
    assert (step(project), standing.tallies) == ("survey check", {"cow": Tally(3, 1)})
    accept(project, chips.list_chips(project, "sample"))
    assert (step(project), read_standing(project).counts) == ("survey map", "outdated")
    assert read_standing(project).sample.is_enough
    api.map_survey(project)
    assert step(project) == "survey estimate"
    total = api.estimate_survey(project, area=write_area(tmp_path / "area.json")).total
    assert step(project) == "survey export"

    write_area(tmp_path / "area.json", north=-2.98)
    assert read_standing(project).estimate == "outdated"
    write_area(tmp_path / "area.json")
    chips.add_animal(project, 2, chips.Box("cow", (9, 9, 9, 9)))
    for _ in range(2):  # before the outputs are set aside, and after
        standing = read_standing(project)
        assert (standing.map, standing.estimate) == ("outdated", "outdated")
        assert results.last_estimate(project)["total"] == total
        chips.write_corrections(project)


def test_a_misspelt_animal_is_renamed_with_its_marks_or_without_any(tmp_path):
    project = tmp_path / "p"
    herds.scattered(tmp_path / "frames/a.jpg", [], SIZE_WH)
    api.start_survey(tmp_path / "frames", project, classes=["cwo", "zebar"])
    chips.add_animal(project, 1, chips.Box("cwo", (9, 9, 9, 9)))
    assert read_standing(project).tallies == {"cwo": Tally(1, 0)}
    chips.rename_class(project, "cwo", "cow")
    chips.rename_class(project, "zebar", "zebra")
    standing = read_standing(project)
    assert (standing.classes, standing.tallies) == (["cow", "zebra"], {"cow": Tally(1, 0)})


def test_a_stopped_search_goes_on_with_its_own_threshold(tmp_path, monkeypatch):
    frames, project = tmp_path / "frames", tmp_path / "p"
    for name in "ab":
        herds.scattered(frames / f"{name}.jpg", [(ord(name), 99)], SIZE_WH, radius_px=14)
    model = painted.model(monkeypatch, tmp_path / "herds.model")

    def stop(stage, done, total):
        if (stage, done) == ("Detecting", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.detect_survey(frames, model, project, confidence=0.95, progress=stop)
    standing = read_standing(project)
    assert (step(project), standing.searched, standing.sample) == ("survey resume", 1, None)
    detectors.carry_on(project)
    standing = read_standing(project)
    assert (standing.searched, standing.tallies["cow"]) == (2, Tally(0, 0))
    model.unlink()
    with pytest.raises(ModelError, match=r"herds\.model"):
        detectors.carry_on(project)


def test_a_given_height_is_only_for_the_frames_that_had_none(tmp_path, monkeypatch):
    frames, project = tmp_path / "frames", tmp_path / "p"
    herds.scattered(frames / "a.jpg", [], SIZE_WH, north_m=0, height_m=50)
    api.detect_survey(frames, painted.model(monkeypatch, tmp_path / "m"), project)
    at_50_m = api.map_survey(project).photographed_km2
    with pytest.raises(WildsiftError, match="its own height"):
        api.map_survey(project, height_m=100)

    def add(north_m):
        herds.scattered(frames / f"{north_m}.jpg", [], SIZE_WH, north_m=north_m, height_m=0)
        detectors.carry_on(project)
        assert read_standing(project).lacking == {"height above ground": 1}

    def frames_worth(height_m):
        return api.map_survey(project, height_m=height_m).photographed_km2 / at_50_m

    add(500)
    assert frames_worth(150) == pytest.approx(1 + 9, rel=0.01)
    assert frames_worth(100) == pytest.approx(1 + 4, rel=0.01)
    add(1000)
    assert frames_worth(50) == pytest.approx(1 + 4 + 1, rel=0.01)
    notes = api.estimate_survey(project, area=write_area(tmp_path / "area.json")).notes
    assert "Frames taken to be 100 m above the ground, as you said: 1." in notes
