"""What a draft of the sheet would make of the project's stored rows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wildsift.catalog import placements
from wildsift.catalog.database import Catalog
from wildsift.errors import CellError, WildsiftError
from wildsift.exchange.deployments import with_usable_shift
from wildsift.exchange.sheet_merging import SheetMerge, repeated
from wildsift.exchange.stations_sheet.drafts import Cells, Draft, key_of
from wildsift.formats.traps.deployments import cells_of, read_typed
from wildsift.formats.traps.stations import Placement
from wildsift.intake.grouping import naming_of, stored_layout
from wildsift.intake.ingest import source_folder
from wildsift.intake.naming import Cards

MOST_FAULTS = 20  # The sheet is read anew for each.

_NAMING = ("name", "camera", "station", "folders")
_CLOCK = ("clock_shift", "clock_photo", "clock_time", "true_time")


class Fault(NamedTuple):
    """A cell that cannot be read, with its row's number from 0."""

    row: int
    heading: str
    text: str


@dataclass
class Edited:
    """`numbers` has the place in the draft of each row of `merge`: those that can be read."""

    merge: SheetMerge
    numbers: list[int]
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Editor:
    """`shown` has the cells of each stored row, with the folder and clock that its files have."""

    def __init__(self, catalog: Catalog) -> None:
        self.root, self.layout = source_folder(catalog), stored_layout(catalog)
        self.naming = naming_of(catalog, self.root.name, self.layout)
        self._stored = placements.stored(catalog)
        shifts = placements.clock_shifts(catalog)
        cards_of = self.naming.of(self._stored).cards
        self.shown = [
            self._shown(replace(row, clock_shift=shifts.get(at, row.clock_shift)), cards_of[at])
            for at, row in enumerate(self._stored)
        ]

    def _shown(self, row: Placement, cards: Cards) -> Cells:
        """With its folder spelt out, a row keeps its files when its station is renamed."""
        folders = self.naming.paths_of(cards) or row.folders
        if len(folders) > 1 or row.folders:  # One name for several cameras means each of them.
            names = [*row.folders, f"{row.station}/{row.camera}", row.station, row.camera]
            exact = [name for name in names if cards and self.naming.find(name) == cards]
            folders = exact[:1] if exact and len(folders) > 1 else folders
        is_unnamed = row.name in (row.camera, row.station, " | ".join(row.folders))
        name = row.station if is_unnamed and not row.details else row.name
        return cells_of(replace(row, folders=folders, name=name))

    def edited(self, draft: Draft) -> Edited:
        """The draft must have been made from `shown`."""
        typed = {at: row.cells for at, row in enumerate(draft.rows) if row.cells}
        read, notes, faults = _read_all(draft.headings, typed)
        sources = self._sources(draft)
        before = self._read_shown()
        rows, reclocked = {}, set()
        for at, row in read.items():
            source = sources.get(at)
            old = before.get(source) if source is not None else None
            if source is None or old is None:
                rows[at] = row
            else:
                # A decimal comma in another row must not turn this one's 2.375 into thousands.
                cells = typed[at].items()
                kept = {h: v for h, v in self._stored[source].covariates.items() if (h, v) in cells}
                covariates = {h: kept.get(h, value) for h, value in row.covariates.items()}
                row = replace(row, covariates=covariates)
                rows[at] = _with_changes(self._stored[source], old, row)
            if _differ(old or Placement("", clock_shift=""), row, _CLOCK):
                reclocked.add(at)
        cards = dict(zip(rows, self.naming.of(list(rows.values())).cards, strict=True))
        for at in reclocked:
            try:
                rows[at] = with_usable_shift(rows[at], cards[at] or frozenset(self.naming.cards))
            except WildsiftError as error:
                heading = "true time" if rows[at].true_time else "clock shift"
                faults.append(Fault(at, heading, str(error)))
                rows[at] = replace(rows[at], clock_shift=None, true_time=None)
        numbers = list(rows)
        for at in repeated(list(rows.values()), list(cards.values())):
            text = "An earlier row has this camera and this start; give each visit its own start."
            faults.append(Fault(numbers[at], "start", text))
        merge = SheetMerge(self._stored, self.naming, self.layout.clock_shifts)
        merge.rewrite(list(rows.values()), list(cards.values()), (cards[at] for at in reclocked))
        return Edited(merge, numbers, sorted(faults), notes)

    def _sources(self, draft: Draft) -> dict[int, int]:
        """For each of the draft's rows that stands for a stored one, the number of that."""
        numbers = defaultdict(list)
        for at, cells in enumerate(self.shown):
            numbers[key_of(cells)].append(at)
        return {
            at: found.pop(0)
            for at, row in enumerate(draft.rows)
            if row.was and (found := numbers[key_of(row.was)])
        }

    def _read_shown(self) -> dict[int, Placement]:
        header = list(dict.fromkeys([*Draft().headings, *(h for row in self.shown for h in row)]))
        return _read_all(header, dict(enumerate(self.shown)))[0]


def _read_all(
    header: list[str], typed: Mapping[int, Cells]
) -> tuple[dict[int, Placement], list[str], list[Fault]]:
    """Read on past a faulty cell, as if it were blank; and past its row, if that does not help."""
    rows = dict(typed)
    faults: list[Fault] = []
    while len(faults) < MOST_FAULTS:
        try:
            read, notes = read_typed(header, rows)
        except CellError as error:
            at, heading = error.line, error.column
            if not any(fault[:2] == (at, heading) for fault in faults):
                faults.append(Fault(at, heading, error.problem[0].upper() + error.problem[1:]))
            if heading in rows[at]:
                rows[at] = {name: cell for name, cell in rows[at].items() if name != heading}
            else:
                del rows[at]
        else:
            text = "This would be taken for a row of headings or totals; rename it, or delete it."
            faults += [Fault(at, "station", text) for at in rows if rows[at] and at not in read]
            return read, notes, faults
    return {}, [], faults


def _with_changes(stored: Placement, before: Placement, after: Placement) -> Placement:
    """A stored row holds more than its cells show, so only what was edited is taken from them."""
    changed = {name for name, value in vars(after).items() if value != getattr(before, name)}
    for together in (_NAMING, _CLOCK):
        if changed.intersection(together):
            changed.update(together)
    if changed.intersection(_NAMING):
        changed.add("sheet")  # It counts as newly imported, and finds its folders anew.
    return replace(stored, **{name: getattr(after, name) for name in changed})


def _differ(one: Placement, other: Placement, names: tuple[str, ...]) -> bool:
    return any(getattr(one, name) != getattr(other, name) for name in names)
