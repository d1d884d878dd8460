"""Boxes checked in review, on their way into `survey train`."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from tests.survey import herds
from wildsift.cli.main import app
from wildsift.errors import ProjectError
from wildsift.project import chips
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector.card import Architecture
from wildsift.survey.detector.examples import prepare
from wildsift.survey.detector.known_parts import known_parts
from wildsift.survey.evaluate import evaluate_survey
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.chip_grid import CHIP_PX, ChipGrid
from wildsift.survey.labels.corrections import with_corrections
from wildsift.survey.labels.guesses import Box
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
    grid, x, y = ChipGrid(width, height), across * width, down * height
    left, top, right, bottom = grid.window(grid.number((x, y, x, y)))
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
    (image,) = with_corrections(before, survey).labelled.images
    assert shapes(image) == [("seal", (9, 9, 50, 50)), ("goat", GOAT.xyxy_px)]


def examples(labelled, survey):
    corrected = with_corrections(labelled, survey)
    images = corrected.labelled.images
    made, _ = prepare(corrected.labelled.root, images, Architecture.CENTRES, corrected.animal_px)
    return corrected.marked(made)


def test_of_a_new_frame_only_the_checked_chips_and_marked_animals_are_learnt(survey, tmp_path):
    across_the_edge, slip = Box("goat", (560, 20, 620, 80)), Box("goat", (900, 9, 904, 11))
    check(survey, 1, GOAT, across_the_edge, slip)
    chips.add_animal(survey, 1, Box("goat", (200, 200, 200, 200)))
    (frame,) = examples(None, survey)
    chip, clicked = known_parts(frame, tmp_path)
    assert chip.boxes.xyxy_px.tolist() == [[140, 300, 190, 350], [0, 20, 60, 80]]
    assert clicked.size_wh == pytest.approx((50, 50), abs=1)
    is_shown = np.array(Image.open(chip.path)).max(2) > 30
    assert is_shown.shape == (600, 640) and is_shown[:, 44:].all() and is_shown[24:76].all()
    assert not is_shown[100:, :36].any()


def test_points_stay_beside_accepted_boxes_and_take_their_size(survey, tmp_path):
    points = herds.scattered(tmp_path / "old/a.jpg", [(100, 100), (300, 300)])
    accepted = [Box("cow", (x, y, x + 30, y + 30)) for x in range(610, 1150, 40) for y in (9, 99)]
    check(survey, 1, *accepted)
    old, _ = examples(annotated(tmp_path / "old", {"a.jpg": points}), survey)
    assert old.boxes.xyxy_px.tolist() == [[85, 85, 115, 115], [285, 285, 315, 315]]


def test_a_marked_animal_stands_for_its_detection_in_an_unchecked_chip(survey):
    check(survey, 0, Box("cow", (802, 104, 858, 161)))
    assert chips.read_chip(survey, 1, 1).boxes == [Box("cow", (802, 104, 858, 161))]


def test_saving_a_chip_keeps_the_animals_that_reach_in_from_the_next(survey):
    reaching = Box("cow", (590, 20, 650, 80))
    check(survey, 1, reaching)
    assert check(survey, 0).nearby == chips.read_chip(survey, 1, 1).boxes == [reaching]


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
    detect_survey(tmp_path / "frames", tmp_path / "model", survey)
    truth = herds.write_labels(tmp_path / "new.csv", {"DJI_1.JPG": herds.boxes(GOAT.xyxy_px)})
    assert "trained on, which flatter it: 1" in evaluate_survey(truth, survey).notes[0]
