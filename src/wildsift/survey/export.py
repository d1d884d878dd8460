"""Hand a survey to annotation tools: detections, converted labels and preselected chips."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from wildsift.atomic import replacing
from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.errors import ModelError, SourceError
from wildsift.evaluate.overlap import centres
from wildsift.formats.annotations.dataset import check_output, write_annotations
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.formats.classes import read_classes
from wildsift.formats.tables import write_csv
from wildsift.models.saved import load_model
from wildsift.parallel import ordered_map
from wildsift.progress import Progress, counted, silent
from wildsift.survey.detector.chip_filter import ChipFilter, feature_engine
from wildsift.survey.frames import encode_chip, frames_at_once, image_sizes, read_frame
from wildsift.survey.geo.detections import Survey, SurveyFrame
from wildsift.survey.labels.labelled import join_labels, renamed

CHIPS_FILE = "chips.csv"


class _SavedChip(NamedTuple):
    score: float
    file: str
    frame: str
    window_xyxy_px: list[int]


def export_survey(
    project: Path, out: Path, format_name: str = "cvat", *, confidence: float | None = None
) -> list[str]:
    """Write the survey's animals as annotations, and return notes on them.

    Those that a person checked have no score, which formats take to mean drawn by hand.
    """
    check_output(out, format_name)
    images, left_out, partial, checked = [], [], [], 0
    with open_catalog(project) as catalog:
        survey = Survey(catalog, needs_detections=False)
        pointed = [
            name for card in survey.cards.values() if card.from_points for name in card.classes
        ]
        for frame in survey.frames(confidence):
            # Written with no shapes, a damaged frame would pass for an empty one.
            if frame.size_wh is None or (frame.problem and not len(frame.boxes)):
                left_out.append(frame.file)
                continue
            if frame.problem:
                partial.append(frame.file)
            checked += int(frame.checked.sum())
            images.append(Annotated(frame.file, frame.size_wh, _shapes(frame, pointed)))
    write_annotations(images, out, format_name)
    with open_catalog(project) as catalog, catalog:
        milestones.note(catalog, Milestone.EXPORT)
    total = sum(len(image.shapes) for image in images)
    note = f"{checked:,} of the {total:,} animals were checked in review, and have no score."
    return [
        *([note] if checked else []),
        *counted(left_out, "Frames not fully searched, left out"),
        *counted(partial, "Frames not fully searched, which may hold more animals"),
    ]


def _shapes(frame: SurveyFrame, pointed: list[str]) -> list[Shape]:
    """A detection of a `pointed` class is a point. What a person drew stays as she drew it."""
    boxes = frame.boxes
    is_point = np.isin(boxes.labels, pointed) & ~frame.checked
    xyxy_px = np.where(is_point[:, None], np.tile(centres(boxes.xyxy_px), 2), boxes.xyxy_px)
    rows = zip(
        boxes.labels.tolist(), xyxy_px.tolist(), boxes.scores.tolist(), frame.checked, strict=True
    )
    return [
        Shape(label, tuple(xyxy), score=None if is_checked else score)
        for label, xyxy, score, is_checked in rows
    ]


def convert_annotations(
    images: Path, labels: Path, out: Path, format_name: str, *, classes: Path | str | None = None
) -> list[str]:
    """Write annotations in another format or with other classes, and return notes on them."""
    check_output(out, format_name)
    merging = read_classes(classes)
    labelled = join_labels(images, image_sizes(images), labels)
    write_annotations(renamed(labelled.images, merging), out, format_name)
    return labelled.notes


def select_chips(
    images: Path, model: Path, out: Path, progress: Progress = silent
) -> tuple[int, int, list[str]]:
    """Save the chips that a model's chip filter passes in the new folder `out`, for annotators.

    `chips.csv` there lists them, most likely first. Returns the number saved, the number scored
    and notes. Every chip of a damaged frame is saved.
    """
    chip_filter = ChipFilter.within(load_model(model))
    if chip_filter is None:
        raise ModelError(
            f"{model} has no chip filter; make one with `wildsift survey train-chips`."
        )
    if out.exists() or out.resolve().is_relative_to(images.resolve()):
        raise SourceError(f"{out} exists or is among the images; name a new folder elsewhere.")
    sizes = image_sizes(images)
    feature_engine(chip_filter.card.input_px, chip_filter.network)

    def work(file: str) -> tuple[list[_SavedChip], int, str | None]:
        """The chips saved from one frame, the number scored, and what is wrong with the frame."""
        still = read_frame(images / file)
        if still.pixels is None:
            return [], 0, still.problem
        chips = chip_filter.score_frame(still)
        passed = chips if still.problem else chips[chips.scores >= chip_filter.card.threshold]
        rows = []
        for score, window in zip(
            passed.scores.tolist(), passed.xyxy_px.astype(int).tolist(), strict=True
        ):
            left, top, right, bottom = window
            name = f"{file.removesuffix('.jpg')}_{left}_{top}.jpg"
            with replacing(out / name) as scratch:
                scratch.write_bytes(encode_chip(still.pixels[top:bottom, left:right]))
            rows.append(_SavedChip(round(score, 4), name, file, window))
        return rows, len(chips), still.problem

    threads = frames_at_once(sizes.values())
    saved, scored, damaged = [], 0, []
    results = zip(sizes, ordered_map(work, sizes, threads), strict=True)
    for done, (file, (rows, count, problem)) in enumerate(results, 1):
        saved += rows
        scored += count
        if problem:
            damaged.append(f"{file} ({problem})")
        progress("Selecting chips", done, len(sizes))
    write_csv(
        out / CHIPS_FILE,
        ["file", "score", "frame", "x_min", "y_min", "x_max", "y_max"],
        (
            [chip.file, chip.score, chip.frame, *chip.window_xyxy_px]
            for chip in sorted(saved, reverse=True)
        ),
    )
    return len(saved), scored, counted(damaged, "Damaged frames")
