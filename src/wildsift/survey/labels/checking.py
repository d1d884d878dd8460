"""A survey's frames as chips for a person to check, and what is stored when one is checked."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from sqlite3 import Row
from typing import Literal, cast

import xxhash

from wildsift.catalog import changes, chips, events, labels, surveys
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ensure_hashed
from wildsift.names import check_name
from wildsift.records import Boxes
from wildsift.survey.labels.chip_grid import ChipGrid, Window

HINT_SHARE = 0.5  # of the threshold: weaker detections down to this are shown as hints
MAX_BOXES_A_CHIP = 2000

Xyxy = tuple[float, float, float, float]
Selection = Literal["detections", "weak", "findings", "sample"]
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
    """A box belongs to the chip whose `core_px` holds its centre; `neighbours` belong to others."""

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


def chip_number(file: Row, xyxy_px: Sequence[float]) -> int:
    return ChipGrid.of(file).number(xyxy_px)


def chip_window(file: Row, number: int, margin: bool = False) -> Window:
    return ChipGrid.of(file).window(number, margin)


def classes(catalog: Catalog) -> list[str] | None:
    cards = surveys.active(catalog).values()
    if not cards and chips.annotations(catalog) is None:
        return None
    known = [name for card in cards for name in card["classes"]]
    return list(dict.fromkeys(known + chips.class_names(catalog)))


def selected(catalog: Catalog, selection: Selection) -> list[Listed]:
    if selection == "findings":
        rows = chips.findings(catalog)
        places = [(row["file_id"], _place(row), row["content_hash"]) for row in rows]
    else:
        places = _detected(catalog, weak=selection == "weak")
    checked = chips.checked(catalog)
    return [
        Listed(file_id, number, number in checked.get(content, ()))
        for file_id, number, content in dict.fromkeys(places)
    ]


def shown(catalog: Catalog, file_id: int, number: int) -> Chip:
    return _chip(catalog, _file(catalog, file_id), number)


def check(
    catalog: Catalog, file_id: int, number: int, boxes: Sequence[Box], stamp: str, tab: str
) -> Chip:
    """Store `boxes` as all the animals of a chip, in one transaction."""
    if len(boxes) > MAX_BOXES_A_CHIP:
        raise WildsiftError(f"A chip takes at most {MAX_BOXES_A_CHIP:,} boxes; delete some.")
    file = _file(catalog, file_id)
    ensure_hashed(catalog, [] if file["content_hash"] else [(file_id, file["path"])])
    file = _file(catalog, file_id)  # Again, now that it has its hash.
    content = file["content_hash"]
    marks = [_mark(file, box) for box in boxes]
    with catalog:
        change = changes.add(catalog, tab, f"a chip of {file['path']}")
        if _chip(catalog, file, number).stamp != stamp:
            raise StaleChipError("This chip was changed in another tab; check it again.")
        others = [
            mark
            for mark in labels.standing(catalog, [content])[content].values()
            if mark.x_min is None or chip_number(file, _box(mark).xyxy_px) != number
        ]
        changes.set_marks(catalog, change, {content: others + marks})
        chips.check(catalog, change, content, number)
    return _chip(catalog, file, number)


def drawn_boxes(catalog: Catalog, file: Row) -> list[Box]:
    """The boxes that people have drawn or accepted on a frame."""
    marks = labels.standing(catalog, [file["content_hash"]])[file["content_hash"]]
    return [_box(mark) for mark in marks.values() if mark.x_min is not None]


def _file(catalog: Catalog, file_id: int) -> Row:
    file = events.file_frame(catalog, file_id)
    if file is None or not file["width_px"]:
        raise WildsiftError("The project has no such frame; reload the page.")
    return file


def _box(mark: Mark) -> Box:
    return Box(mark.name, cast(Xyxy, (mark.x_min, mark.y_min, mark.x_max, mark.y_max)))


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
    return [Box(label, tuple(xyxy), score if scored else None) for label, xyxy, score in rows]


def _finding(row: Row) -> ChipFinding:
    def boxes(column: str) -> list[Box]:
        return [Box(each["label"], tuple(each["xyxy_px"])) for each in json.loads(row[column])]

    return ChipFinding(row["kind"], row["detail"], boxes("labels"), boxes("proposed"))


def _place(row: Row) -> int:
    """The chip of a finding. One about the whole frame, such as blur, is put in the middle."""
    finding = _finding(row)
    boxes = [box.xyxy_px for box in finding.labels[-1:] + finding.proposed]
    return chip_number(row, boxes[0] if boxes else (0, 0, row["width_px"], row["height_px"]))


def _detected(catalog: Catalog, weak: bool) -> list[_Place]:
    """The chips whose best detection reaches its threshold or, if `weak`, falls short of it.

    A frame's chips stay together, and the frame with the strongest comes first.
    """
    strengths: dict[_Place, float] = {}
    for model, card in surveys.active(catalog).items():
        for row in chips.detections(catalog, model, HINT_SHARE * card["threshold"]):
            xyxy_px = row[-4:]
            place = row["id"], chip_number(row, xyxy_px), row["content_hash"]
            strengths[place] = max(strengths.get(place, 0), row["score"] / card["threshold"])
    chosen = {place: strength for place, strength in strengths.items() if (strength < 1) == weak}
    best_in_file: dict[int, float] = {}
    for (file_id, _, _), strength in chosen.items():
        best_in_file[file_id] = max(best_in_file.get(file_id, 0), strength)
    return sorted(chosen, key=lambda place: (-best_in_file[place[0]], place))


def _chip(catalog: Catalog, file: Row, number: int) -> Chip:
    detected, hints = [], []
    for model, card in surveys.active(catalog).items():
        if found := surveys.boxes(catalog, model, file["id"]):
            strengths = found.scores / card["threshold"]
            detected += _boxes(found[strengths >= 1])
            hints += _boxes(found[(strengths < 1) & (strengths >= HINT_SHARE)])
    annotated = surveys.boxes(catalog, chips.annotations(catalog) or 0, file["id"])
    proposed = detected if annotated is None else _boxes(annotated, scored=False)
    content = file["content_hash"] or ""
    checked = chips.checked(catalog, content).get(content, set())
    boxes = [box for box in proposed if chip_number(file, box.xyxy_px) not in checked]
    boxes += drawn_boxes(catalog, file)
    own = [box for box in boxes if chip_number(file, box.xyxy_px) == number]
    window = chip_window(file, number, margin=True)
    in_view = [box for box in boxes if _overlaps(box, window)]
    done = number in checked
    return Chip(
        file_id=file["id"],
        number=number,
        file=file["path"],
        head_hash=file["head_hash"],
        core_px=chip_window(file, number),
        window_px=window,
        checked=done,
        boxes=own,
        hints=[] if done else [box for box in hints if chip_number(file, box.xyxy_px) == number],
        neighbours=[box for box in in_view if chip_number(file, box.xyxy_px) != number],
        findings=[
            _finding(row) for row in chips.findings(catalog, file["id"]) if _place(row) == number
        ],
        stamp=xxhash.xxh3_64_hexdigest(repr((done, sorted(map(repr, own)))).encode()),
    )


def _overlaps(box: Box, window: Window) -> bool:
    x_min, y_min, x_max, y_max = box.xyxy_px
    left, top, right, bottom = window
    return x_min < right and x_max > left and y_min < bottom and y_max > top
