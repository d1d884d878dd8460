"""What a frame shows until a person checks it: detections, annotations and the audit's findings."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from sqlite3 import Row
from typing import cast

import numpy as np

from wildsift.catalog import chips, surveys
from wildsift.catalog.database import Catalog
from wildsift.evaluate import overlap
from wildsift.records import Boxes
from wildsift.survey.labels.checks import Checks, is_marked
from wildsift.survey.labels.chip_grid import ChipGrid

HINT_SHARE = 0.5  # of the threshold: weaker detections down to this are shown as hints

Xyxy = tuple[float, float, float, float]
Proposed = Callable[[int], tuple[Boxes, Boxes]]
"""For a frame's file id, the animals that are proposed in place of its detections, and hints."""


@dataclass(frozen=True)
class Box:
    """In pixels of the upright frame. A person's or annotator's box has no `score`."""

    label: str
    xyxy_px: Xyxy
    score: float | None = None


@dataclass(frozen=True)
class ChipFinding:
    """The audit would swap the last of `labels` for `proposed`."""

    kind: str
    detail: str
    labels: list[Box]
    proposed: list[Box]


def marks_points(catalog: Catalog) -> bool:
    """Whether the survey's animals are marked by a click, rather than by drawing a box."""
    cards = surveys.active(catalog).values()
    if cards:
        return all(card["from_points"] for card in cards)
    return chips.annotations(catalog) is None


def guessed_boxes(
    catalog: Catalog, file: Row, checks: Checks, audited: bool, proposed: Proposed | None
) -> tuple[list[Box], list[Box]]:
    """The boxes that stand until a person says otherwise, and hints of others that she may take.

    Where there are both audited annotations and detections, one kind stands and the other hints.
    """
    strong, weak = proposed(file["id"]) if proposed else _detections(catalog, file)
    annotated = surveys.boxes(catalog, chips.annotations(catalog) or 0, file["id"])
    has_guesses = bool(proposed or surveys.active(catalog))
    cards = surveys.active(catalog).values()
    pointed = [name for card in cards if card["from_points"] for name in card["classes"]]

    def guessed(boxes: Boxes) -> list[Box]:
        boxes = checks.unanswered(boxes)
        is_point = np.isin(boxes.labels, pointed) | bool(proposed and marks_points(catalog))
        points = np.tile(overlap.centres(boxes.xyxy_px), 2)
        return as_boxes(replace(boxes, xyxy_px=np.where(is_point[:, None], points, boxes.xyxy_px)))

    if annotated is None:
        return guessed(strong), guessed(weak)
    annotated = checks.unanswered(annotated)
    if audited or not has_guesses:
        unlabelled = strong[~is_marked(strong.xyxy_px, annotated.xyxy_px)]
        return as_boxes(annotated, scored=False), guessed(unlabelled)
    missed = annotated[~is_marked(annotated.xyxy_px, strong.xyxy_px)]
    weak = weak[~is_marked(weak.xyxy_px, missed.xyxy_px)]
    return guessed(strong), guessed(weak) + as_boxes(missed, scored=False)


def _detections(catalog: Catalog, file: Row) -> tuple[Boxes, Boxes]:
    strong, weak = [], []
    for model, card in surveys.active(catalog).items():
        if found := surveys.boxes(catalog, model, file["id"]):
            counts = found.scores >= np.float32(card["threshold"])
            strong.append(found[counts])
            weak.append(found[~counts & (found.scores >= HINT_SHARE * card["threshold"])])
    return overlap.joined(strong), overlap.joined(weak)


def as_boxes(found: Boxes, scored: bool = True) -> list[Box]:
    rows = zip(found.labels.tolist(), found.xyxy_px.tolist(), found.scores.tolist(), strict=True)
    return [
        Box(label, cast(Xyxy, tuple(round(v, 1) for v in xyxy)), score if scored else None)
        for label, xyxy, score in rows
    ]


def finding_of(row: Row) -> ChipFinding:
    def boxes(column: str) -> list[Box]:
        return [Box(each["label"], tuple(each["xyxy_px"])) for each in json.loads(row[column])]

    return ChipFinding(row["kind"], row["detail"], boxes("labels"), boxes("proposed"))


def chip_of_finding(row: Row) -> int:
    """The chip of a finding. One about the whole frame, such as blur, is put in the middle."""
    finding = finding_of(row)
    boxes = [box.xyxy_px for box in finding.labels[-1:] + finding.proposed]
    return ChipGrid.of(row).number(boxes[0] if boxes else (0, 0, row["width_px"], row["height_px"]))
