"""A survey's frames as chips for a person to check, and what is stored when one is checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite
from sqlite3 import Row
from typing import cast

import xxhash

from wildsift.catalog import changes, chips, events, labels, settings, surveys
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ensure_hashed
from wildsift.names import check_name, class_key
from wildsift.survey.labels.checks import Checks
from wildsift.survey.labels.chip_grid import ChipGrid, Window
from wildsift.survey.labels.guesses import (
    Box,
    ChipFinding,
    Proposed,
    Xyxy,
    as_boxes,
    chip_of_finding,
    finding_of,
    guessed_boxes,
)

MAX_BOXES_A_CHIP = 2000


class StaleChipError(WildsiftError):
    """The chip's boxes changed elsewhere after they were shown."""


@dataclass(frozen=True)
class Chip:
    """A box belongs to the chip whose `core_px` holds its centre.

    Of those in view that belong to others, people's are `nearby` and the rest are `neighbours`.
    `change` is the one that has just saved the chip.
    """

    file_id: int
    number: int
    file: str
    head_hash: str
    core_px: Window
    window_px: Window
    checked: bool
    boxes: list[Box]
    hints: list[Box]
    neighbours: list[Box]
    findings: list[ChipFinding]
    stamp: str
    nearby: list[Box]
    change: int | None = None


@dataclass(frozen=True)
class Frame:
    """A whole frame with its present animals. Each chip has a core, and a window around that."""

    file_id: int
    file: str
    head_hash: str
    size_wh: tuple[int, int]
    cores_px: list[Window]
    windows_px: list[Window]
    checked_chips: list[int]
    boxes: list[Box]


def classes(catalog: Catalog) -> list[str] | None:
    """The commonest first. None if the project is not a survey."""
    cards = surveys.active(catalog)
    if not (cards or chips.annotations(catalog) or settings.SURVEY_STARTED.get(catalog)):
        return None
    known = [name for card in cards.values() for name in card["classes"]]
    known += settings.SURVEY_CLASSES.get(catalog)
    counts = Counter[str]()
    spellings: dict[str, str] = {}
    for name, count in [*((name, 0) for name in known), *chips.class_counts(catalog, cards)]:
        counts[spellings.setdefault(class_key(name), name)] += count
    return [name for name, _ in counts.most_common()]


def shown(
    catalog: Catalog,
    file_id: int,
    number: int,
    audited: bool = False,
    proposed: Proposed | None = None,
) -> Chip:
    file = _file(catalog, file_id)
    checks = _checks(catalog, file)
    grid, window = checks.grid, checks.grid.window(number, margin=True)
    guesses, hints = guessed_boxes(catalog, file, checks, audited, proposed)
    marked = as_boxes(checks.boxes, scored=False)

    def own(boxes: list[Box]) -> list[Box]:
        return [box for box in boxes if grid.number(box.xyxy_px) == number]

    def others(boxes: list[Box]) -> list[Box]:
        return [
            box for box in boxes if _overlaps(box, window) and grid.number(box.xyxy_px) != number
        ]

    return Chip(
        file_id=file_id,
        number=number,
        file=file["path"],
        head_hash=file["head_hash"],
        core_px=grid.window(number),
        window_px=window,
        checked=number in checks.chips,
        boxes=own(guesses) + own(marked),
        hints=own(hints),
        neighbours=others(guesses),
        nearby=others(marked),
        findings=[
            finding_of(row)
            for row in chips.findings(catalog, file_id)
            if chip_of_finding(row) == number
        ],
        stamp=_stamp(checks, number),
    )


def whole(catalog: Catalog, file_id: int, proposed: Proposed | None = None) -> Frame:
    file = _file(catalog, file_id)
    checks = _checks(catalog, file)
    guesses, _ = guessed_boxes(catalog, file, checks, False, proposed)
    grid = checks.grid
    return Frame(
        file_id=file_id,
        file=file["path"],
        head_hash=file["head_hash"],
        size_wh=(grid.width_px, grid.height_px),
        cores_px=[grid.window(number) for number in range(len(grid))],
        windows_px=[grid.window(number, margin=True) for number in range(len(grid))],
        checked_chips=sorted(checks.chips),
        boxes=guesses + as_boxes(checks.boxes, scored=False),
    )


def check(
    catalog: Catalog,
    file_id: int,
    number: int,
    boxes: Sequence[Box],
    stamp: str,
    tab: str,
    removed: Sequence[Box] = (),
) -> Chip:
    """Store `boxes` as all the animals of a chip, and take `removed` from the chips around it."""
    if len(boxes) > MAX_BOXES_A_CHIP:
        raise WildsiftError(f"A chip takes at most {MAX_BOXES_A_CHIP:,} boxes; delete some.")
    file = _hashed_file(catalog, file_id)
    content, grid = file["content_hash"], ChipGrid.of(file)
    grid.window(number)  # Which refuses a chip that the frame does not have.
    marks = [_mark(file, box) for box in boxes]
    gone = {_corners(_mark(file, box)) for box in removed}
    with catalog:
        change = changes.add(catalog, tab, f"a chip of {file['path']}")
        if _stamp(_checks(catalog, file), number) != stamp:
            raise StaleChipError("This chip was changed in another tab; check it again.")
        others = [
            mark
            for mark in labels.standing(catalog, [content])[content].values()
            if mark.x_min is None
            or (grid.number(_corners(mark)) != number and _corners(mark) not in gone)
        ]
        changes.set_marks(catalog, change, {content: others + marks})
        chips.check(catalog, change, content, number)
    return replace(shown(catalog, file_id, number), change=change)


def add_animal(catalog: Catalog, file_id: int, box: Box, tab: str) -> int:
    """Store one animal, which says nothing of the rest of its chip. Returns the change."""
    file = _hashed_file(catalog, file_id)
    content, mark = file["content_hash"], _mark(file, box)
    with catalog:
        change = changes.add(catalog, tab, f"an animal in {file['path']}")
        standing = labels.standing(catalog, [content])[content].values()
        changes.set_marks(catalog, change, {content: [*standing, mark]})
    return change


def _hashed_file(catalog: Catalog, file_id: int) -> Row:
    file = _file(catalog, file_id)
    ensure_hashed(catalog, [] if file["content_hash"] else [(file_id, file["path"])])
    return _file(catalog, file_id)


def _checks(catalog: Catalog, file: Row) -> Checks:
    names = [name for card in surveys.active(catalog).values() for name in card["classes"]]
    return Checks.of(catalog, file, {class_key(name): name for name in names})


def _stamp(checks: Checks, number: int) -> str:
    """Of what people have said of a chip. What a model guesses there may change meanwhile."""
    own = as_boxes(checks.boxes[checks.grid.holds([number], checks.boxes.xyxy_px)])
    return xxhash.xxh3_64_hexdigest(repr((number in checks.chips, sorted(map(repr, own)))).encode())


def _file(catalog: Catalog, file_id: int) -> Row:
    file = events.file_frame(catalog, file_id)
    if file is None or not file["width_px"]:
        raise WildsiftError("The project has no such frame; reload the page.")
    return file


def _corners(mark: Mark) -> Xyxy:
    return cast(Xyxy, (mark.x_min, mark.y_min, mark.x_max, mark.y_max))


def _mark(file: Row, box: Box) -> Mark:
    left, top, right, bottom = box.xyxy_px
    limits = (file["width_px"], file["height_px"]) * 2
    if not all(map(isfinite, box.xyxy_px)):
        raise WildsiftError("A box's corners must be numbers; draw it again.")
    corners = min(left, right), min(top, bottom), max(left, right), max(top, bottom)
    x_min, y_min, x_max, y_max = (
        round(min(max(value, 0.0), most), 1) for value, most in zip(corners, limits, strict=True)
    )
    name = check_name(" ".join(box.label.split()))
    return Mark(name, x_min=x_min, y_min=y_min, x_max=x_max, y_max=y_max)


def _overlaps(box: Box, window: Window) -> bool:
    x_min, y_min, x_max, y_max = box.xyxy_px
    left, top, right, bottom = window
    return x_min <= right and x_max >= left and y_min <= bottom and y_max >= top
