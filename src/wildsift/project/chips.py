"""Check a survey's boxes chip by chip: the detector's, and those that the label audit doubts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wildsift.catalog import chips, milestones, settings, surveys
from wildsift.catalog.database import open_catalog
from wildsift.names import check_name
from wildsift.review import species
from wildsift.survey import outputs
from wildsift.survey.estimate import sample
from wildsift.survey.geo.detections import Survey
from wildsift.survey.labels import checking
from wildsift.survey.labels.checking import Chip, Frame, StaleChipError
from wildsift.survey.labels.chip_lists import Listed, Selection, selected
from wildsift.survey.labels.guesses import Box, Proposed, marks_points
from wildsift.survey.proposals import Proposer

__all__ = [
    "Box",
    "Chip",
    "Frame",
    "Listed",
    "Overview",
    "Proposer",
    "Selection",
    "StaleChipError",
    "add_animal",
    "list_chips",
    "read_chip",
    "read_frame",
    "rename_class",
    "save_chip",
    "survey_classes",
    "survey_overview",
    "write_corrections",
]


@dataclass(frozen=True)
class Overview:
    """`frames` has each one's file id and path. With `marks_points`, a click marks an animal."""

    frames: list[tuple[int, str]]
    classes: list[str]
    marks_points: bool
    has_detections: bool
    has_findings: bool
    has_marks: bool
    is_searched: bool


def survey_overview(project: Path) -> Overview:
    with open_catalog(project) as catalog:
        return Overview(
            frames=[(row["id"], row["path"]) for row in surveys.photos(catalog) if row["width_px"]],
            classes=checking.classes(catalog) or [],
            marks_points=marks_points(catalog),
            has_detections=bool(surveys.active(catalog)),
            has_findings=bool(chips.findings(catalog)),
            has_marks=bool(chips.marked_classes(catalog)),
            is_searched=milestones.is_searched(catalog),
        )


def survey_classes(project: Path) -> list[str] | None:
    """The classes to choose from, or None if the project is not a survey."""
    with open_catalog(project) as catalog:
        return checking.classes(catalog)


def rename_class(project: Path, old: str, new: str, tab: str = "") -> int | None:
    """Rename a class in people's marks, and return that change. A detector keeps its own names."""
    new, change = check_name(" ".join(new.split())), None
    with open_catalog(project) as catalog:
        if old in chips.marked_classes(catalog):
            change = species.rename(catalog, old, new, tab).change
        with catalog:
            named = [name for name in settings.SURVEY_CLASSES.get(catalog) if name != old]
            # Marks carry their own name, and take it back if the change is undone.
            settings.SURVEY_CLASSES.set(catalog, named if change else [*named, new])
    return change


def list_chips(project: Path, selection: Selection) -> list[Listed]:
    """The chips with detections, frame by frame; with only weak ones; with findings; and so on.

    Frames with the strongest detections, and the worst findings, come first. `sample` is
    the random sample that corrects `estimate_survey`.
    """
    with open_catalog(project) as catalog:
        if selection == "sample":
            return sample.offered(catalog, Survey(catalog))
        return selected(catalog, selection)


def read_chip(
    project: Path,
    file_id: int,
    number: int,
    audited: bool = False,
    proposed: Proposed | None = None,
) -> Chip:
    """A person's boxes, and until it is checked the detections too.

    In their place it can have the `audited` annotations, or what `Proposer.boxes` has `proposed`.
    """
    with open_catalog(project) as catalog:
        return checking.shown(catalog, file_id, number, audited, proposed)


def read_frame(project: Path, file_id: int, proposed: Proposed | None = None) -> Frame:
    with open_catalog(project) as catalog:
        return checking.whole(catalog, file_id, proposed)


def save_chip(
    project: Path,
    file_id: int,
    number: int,
    boxes: Sequence[Box],
    stamp: str,
    tab: str = "",
    removed: Sequence[Box] = (),
) -> Chip:
    """Say that `boxes` are all the animals of a chip. `stamp` is that of the chip as shown.

    Boxes past its edge are kept too, and those of its `nearby` that are `removed` are deleted.
    Raises `StaleChipError` if someone has changed the chip since.
    """
    with open_catalog(project) as catalog:
        return checking.check(catalog, file_id, number, boxes, stamp, tab, removed)


def add_animal(project: Path, file_id: int, box: Box, tab: str = "") -> int:
    """Mark one animal without checking its chip, and return the number of that change."""
    with open_catalog(project) as catalog:
        return checking.add_animal(catalog, file_id, box, tab)


def write_corrections(project: Path) -> list[str]:
    """Bring `detections.csv`, `counts.csv` and the report up to date, and return notes."""
    with open_catalog(project) as catalog:
        return outputs.refresh_outputs(catalog)
