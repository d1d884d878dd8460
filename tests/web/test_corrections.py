"""Boxes checked in review, on their way into `survey train`."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from tests.survey import herds
from wildsift.cli.main import app
from wildsift.errors import ProjectError
from wildsift.project import chips
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.checking import Box, chip_number, chip_window
from wildsift.survey.labels.chip_grid import CHIP_PX
from wildsift.survey.labels.corrections import with_corrections
from wildsift.survey.labels.labelled import join_labels

GOAT = Box("goat", (700, 300, 750, 350))


def check(survey, number, *boxes):
    return chips.save_chip(survey, 1, number, boxes, chips.read_chip(survey, 1, number).stamp)


def annotated(folder, boxes_by_file):
    sheet = herds.write_labels(folder.with_suffix(".csv"), boxes_by_file)
    return join_labels(folder, image_sizes(folder), sheet)


def shapes(image):
    return [(shape.label, shape.xyxy) for shape in image.shapes]


@given(st.integers(1, 9000), st.integers(1, 9000), st.floats(-0.1, 1.1), st.floats(-0.1, 1.1))
def test_every_place_is_in_one_chip_that_shows_it(width, height, across, down):
    file, x, y = {"width_px": width, "height_px": height}, across * width, down * height
    left, top, right, bottom = chip_window(file, chip_number(file, (x, y, x, y)))
    assert left - 1 <= min(max(x, 0), width) <= right + 1 and 0 < right - left <= CHIP_PX
    assert top - 1 <= min(max(y, 0), height) <= bottom + 1 and 0 < bottom - top <= CHIP_PX


def test_a_chip_changed_elsewhere_is_not_overwritten(survey):
    stamp = chips.read_chip(survey, 1, 1).stamp
    check(survey, 1, GOAT)
    with pytest.raises(chips.StaleChipError):
        chips.save_chip(survey, 1, 1, [], stamp)
    assert chips.read_chip(survey, 1, 1).boxes == [GOAT]
    assert [each.checked for each in chips.list_chips(survey, "detections")] == [False, True]


def test_a_checked_chip_replaces_only_its_part_of_an_annotated_frame(survey, tmp_path):
    (old := tmp_path / "old").mkdir()
    shutil.copy(tmp_path / "frames/new/DJI_1.JPG", old / "renamed.jpg")
    before = annotated(old, {"renamed.jpg": herds.boxes([[9, 9, 50, 50], [900, 9, 950, 50]])})
    with pytest.raises(ProjectError, match="no checked chips"):
        with_corrections(before, survey)
    check(survey, 1, GOAT)
    (image,) = with_corrections(before, survey).images
    assert shapes(image) == [("seal", (9, 9, 50, 50)), ("goat", GOAT.xyxy_px)]


def test_of_a_new_frame_only_the_checked_chips_are_learnt(survey, tmp_path):
    herds.save(herds.herd(1, (64, 64))[0], tmp_path / "old/a.jpg")
    before = annotated(tmp_path / "old", {"a.jpg": herds.boxes([[9, 9, 50, 50]])})
    check(survey, 1, GOAT)
    own, chip = with_corrections(before, survey).images
    assert (own, shapes(chip)) == (before.images[0], [("goat", (100, 300, 150, 350))])
    assert Image.open(before.root / chip.file).size == chip.size_wh == (600, 600)


@pytest.mark.train
def test_survey_train_learns_a_class_that_only_review_gave(survey, tmp_path):
    pixels, truth = herds.herd(1, (320, 320))
    herds.save(pixels, tmp_path / "old/a.jpg")
    annotated(tmp_path / "old", {"a.jpg": truth})
    check(survey, 1, GOAT, Box("Zebra", (900, 100, 930, 130)))
    options = {"--labels": "old.csv", "--out": "model", "--corrections": "survey"}
    paths = [text for option, name in options.items() for text in (option, str(tmp_path / name))]
    result = CliRunner().invoke(
        app, ["survey", "train", str(tmp_path / "old"), "--steps=1", *paths]
    )
    assert ": boma, cow, goat, zebra;" in result.output
