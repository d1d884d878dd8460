"""A survey's frames as chips for a person to check, and what is stored when one is checked."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from sqlite3 import Row
from typing import Literal, cast

import numpy as np
import xxhash

from wildsift.catalog import changes, chips, events, labels, settings, surveys
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.errors import WildsiftError
from wildsift.evaluate import overlap
from wildsift.intake.ingest import ensure_hashed
from wildsift.names import check_name, class_key
from wildsift.records import Boxes
from wildsift.survey.labels.checks import Checks, is_marked
from wildsift.survey.labels.chip_grid import ChipGrid, Window

HINT_SHARE = 0.5  # of the threshold: weaker detections down to this are shown as hints
MAX_BOXES_A_CHIP = 2000

Xyxy = tuple[float, float, float, float]
Selection = Literal["detections", "weak", "findings", "sample", "checked", "all"]
Proposed = Callable[[int], tuple[Boxes, Boxes]]
"""For a frame's file id, the animals that are proposed in place of its detections, and hints."""
_Place = tuple[int, int, str]
"""A frame's file id, the number of one of its chips, and the frame's content hash."""


class StaleChipError(WildsiftError):
    """The chip's boxes changed elsewhere after they were shown."""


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


@dataclass(frozen=True)
class Listed:
    file_id: int
    number: int
    checked: bool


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


def marks_points(catalog: Catalog) -> bool:
    """Whether the survey's animals are marked by a click, rather than by drawing a box."""
    cards = surveys.active(catalog).values()
    if cards:
        return all(card["from_points"] for card in cards)
    return chips.annotations(catalog) is None


def selected(catalog: Catalog, selection: Selection) -> list[Listed]:
    checked = chips.checked(catalog)
    if selection == "findings":
        rows = chips.findings(catalog)
        places = [(row["file_id"], _place(row), row["content_hash"]) for row in rows]
    elif selection in ("all", "checked"):
        places = [
            (row["id"], number, row["content_hash"])
            for row in surveys.photos(catalog)
            for number in range(len(ChipGrid.of(row)))
            if selection == "all" or number in checked.get(row["content_hash"], ())
        ]
    else:
        places = _detected(catalog, weak=selection == "weak")
    return [
        Listed(file_id, number, number in checked.get(content, ()))
        for file_id, number, content in dict.fromkeys(places)
    ]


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
    guesses, hints = _guesses(catalog, file, checks, audited, proposed)
    marked = _boxes(checks.boxes, scored=False)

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
            _finding(row) for row in chips.findings(catalog, file_id) if _place(row) == number
        ],
        stamp=_stamp(checks, number),
    )


def whole(catalog: Catalog, file_id: int, proposed: Proposed | None = None) -> Frame:
    file = _file(catalog, file_id)
    checks = _checks(catalog, file)
    guesses, _ = _guesses(catalog, file, checks, False, proposed)
    grid = checks.grid
    return Frame(
        file_id=file_id,
        file=file["path"],
        head_hash=file["head_hash"],
        size_wh=(grid.width_px, grid.height_px),
        cores_px=[grid.window(number) for number in range(len(grid))],
        windows_px=[grid.window(number, margin=True) for number in range(len(grid))],
        checked_chips=sorted(checks.chips),
        boxes=guesses + _boxes(checks.boxes, scored=False),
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
    own = _boxes(checks.boxes[checks.grid.holds([number], checks.boxes.xyxy_px)])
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


def _boxes(found: Boxes, scored: bool = True) -> list[Box]:
    rows = zip(found.labels.tolist(), found.xyxy_px.tolist(), found.scores.tolist(), strict=True)
    return [
        Box(label, cast(Xyxy, tuple(round(v, 1) for v in xyxy)), score if scored else None)
        for label, xyxy, score in rows
    ]


def _finding(row: Row) -> ChipFinding:
    def boxes(column: str) -> list[Box]:
        return [Box(each["label"], tuple(each["xyxy_px"])) for each in json.loads(row[column])]

    return ChipFinding(row["kind"], row["detail"], boxes("labels"), boxes("proposed"))


def _place(row: Row) -> int:
    """The chip of a finding. One about the whole frame, such as blur, is put in the middle."""
    finding = _finding(row)
    boxes = [box.xyxy_px for box in finding.labels[-1:] + finding.proposed]
    return ChipGrid.of(row).number(boxes[0] if boxes else (0, 0, row["width_px"], row["height_px"]))


def _detected(catalog: Catalog, weak: bool) -> list[_Place]:
    """The chips whose best detection reaches its threshold or, if `weak`, falls short of it.

    A frame's chips stay together, and the frame with the strongest comes first.
    """
    strengths: dict[_Place, float] = {}
    for model, card in surveys.active(catalog).items():
        for row in chips.detections(catalog, model, HINT_SHARE * card["threshold"]):
            xyxy_px = row[-4:]
            place = row["id"], ChipGrid.of(row).number(xyxy_px), row["content_hash"]
            strengths[place] = max(strengths.get(place, 0), row["score"] / card["threshold"])
    chosen = {place: strength for place, strength in strengths.items() if (strength < 1) == weak}
    best_in_file: dict[int, float] = {}
    for (file_id, _, _), strength in chosen.items():
        best_in_file[file_id] = max(best_in_file.get(file_id, 0), strength)
    return sorted(chosen, key=lambda place: (-best_in_file[place[0]], place))


def _guesses(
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
        return _boxes(replace(boxes, xyxy_px=np.where(is_point[:, None], points, boxes.xyxy_px)))

    if annotated is None:
        return guessed(strong), guessed(weak)
    annotated = checks.unanswered(annotated)
    if audited or not has_guesses:
        unlabelled = strong[~is_marked(strong.xyxy_px, annotated.xyxy_px)]
        return _boxes(annotated, scored=False), guessed(unlabelled)
    missed = annotated[~is_marked(annotated.xyxy_px, strong.xyxy_px)]
    weak = weak[~is_marked(weak.xyxy_px, missed.xyxy_px)]
    return guessed(strong), guessed(weak) + _boxes(missed, scored=False)


def _detections(catalog: Catalog, file: Row) -> tuple[Boxes, Boxes]:
    strong, weak = [], []
    for model, card in surveys.active(catalog).items():
        if found := surveys.boxes(catalog, model, file["id"]):
            counts = found.scores >= np.float32(card["threshold"])
            strong.append(found[counts])
            weak.append(found[~counts & (found.scores >= HINT_SHARE * card["threshold"])])
    return overlap.joined(strong), overlap.joined(weak)


def _overlaps(box: Box, window: Window) -> bool:
    x_min, y_min, x_max, y_max = box.xyxy_px
    left, top, right, bottom = window
    return x_min <= right and x_max >= left and y_min <= bottom and y_max >= top
