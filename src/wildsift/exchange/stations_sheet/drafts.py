"""A sheet's unsaved edits, and how they outlast a change of the stored rows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import xxhash

Cells = dict[str, str]
"""A row's filled cells, by heading."""

USUAL_HEADINGS = (
    *("station", "folder", "start", "end", "latitude", "longitude", "time zone", "clock shift"),
    *("Problem1_from", "Problem1_to"),
)


@dataclass
class Row:
    """`was` is the stored row that it stands for, as that was shown. A new row has none."""

    cells: Cells
    was: Cells | None = None


@dataclass
class Draft:
    """`stamp` tells which stored rows it was made from, and `removed` has those deleted since."""

    stamp: str = ""
    rows: list[Row] = field(default_factory=list)
    removed: list[Cells] = field(default_factory=list)

    @property
    def headings(self) -> list[str]:
        used = (heading for row in self.rows for heading in row.cells)
        return list(dict.fromkeys([*USUAL_HEADINGS, *used]))


def key_of(cells: Cells) -> str:
    return json.dumps(cells, sort_keys=True)


def stamp_of(stored: Iterable[Cells]) -> str:
    return xxhash.xxh3_64_hexdigest("".join(sorted(map(key_of, stored))).encode())


def carried_over(draft: Draft, stored: Sequence[Cells]) -> Draft:
    """The draft's edits, laid over the rows that are stored now. No typed cell is lost."""
    stamp = stamp_of(stored)
    if draft.stamp == stamp:
        return draft
    waiting: dict[str, list[Cells]] = defaultdict(list)
    for cells in stored:
        waiting[key_of(cells)].append(cells)

    def claim(cells: Cells) -> bool:
        return bool(waiting[key_of(cells)] and waiting[key_of(cells)].pop())

    removed = list(filter(claim, draft.removed))
    is_current = [row.was is not None and claim(row.was) for row in draft.rows]
    fresh = [cells for own in waiting.values() for cells in own]
    rows = []
    for row, current in zip(draft.rows, is_current, strict=True):
        if current:
            rows.append(row)
        elif row.cells != row.was:
            rows.append(_on_successor(row, fresh))
    return Draft(stamp, rows + [Row(cells, cells) for cells in fresh], removed)


def _on_successor(row: Row, fresh: list[Cells]) -> Row:
    """Lay an edited row over the stored one that has replaced it, which leaves `fresh`."""
    was = row.was or {}
    known = row.was or row.cells
    for headings in (("folder", "station", "camera", "start"), ("folder", "camera"), ("station",)):
        alike = [each for each in fresh if all(each.get(h) == known.get(h) for h in headings)]
        if len(alike) == 1 and any(map(known.get, headings)):
            fresh.remove(alike[0])
            typed = {h: row.cells.get(h, "") for h in was | row.cells}
            cells = alike[0] | {h: cell for h, cell in typed.items() if cell != was.get(h, "")}
            return Row({heading: cell for heading, cell in cells.items() if cell}, alike[0])
        if row.was is None:  # A new row may be another visit, so only its very twin will do.
            break
    return Row(row.cells)
