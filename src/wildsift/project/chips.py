"""Check a survey's boxes chip by chip: the detector's, and those that the label audit doubts."""

from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog.database import open_catalog
from wildsift.survey.estimate import sample
from wildsift.survey.geo.detections import Survey
from wildsift.survey.labels import checking
from wildsift.survey.labels.checking import Box, Chip, Listed, Selection, StaleChipError

__all__ = [
    "Box",
    "Chip",
    "Listed",
    "Selection",
    "StaleChipError",
    "list_chips",
    "read_chip",
    "save_chip",
    "survey_classes",
]


def survey_classes(project: Path) -> list[str] | None:
    """The classes to choose from, or None if the project is not a survey."""
    with open_catalog(project) as catalog:
        return checking.classes(catalog)


def list_chips(project: Path, selection: Selection) -> list[Listed]:
    """The chips with detections, frame by frame; with only weak ones; or with findings.

    Frames with the strongest detections, and the worst findings, come first. `sample` is
    the random sample that corrects `estimate_survey`.
    """
    with open_catalog(project) as catalog:
        if selection == "sample":
            return sample.offered(catalog, Survey(catalog))
        return checking.selected(catalog, selection)


def read_chip(project: Path, file_id: int, number: int) -> Chip:
    """A person's boxes once it is checked, else the audited annotations, else the detections."""
    with open_catalog(project) as catalog:
        return checking.shown(catalog, file_id, number)


def save_chip(
    project: Path, file_id: int, number: int, boxes: Sequence[Box], stamp: str, tab: str = ""
) -> Chip:
    """Say that `boxes` are all the animals of a chip. `stamp` is that of the chip as shown.

    Raises `StaleChipError` if the chip has changed since.
    """
    with open_catalog(project) as catalog:
        return checking.check(catalog, file_id, number, boxes, stamp, tab)
