"""Bring a deployments sheet, or a package's deployments, into a project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from statistics import median_low

from wildsift.catalog import milestones, placements
from wildsift.catalog.database import Catalog
from wildsift.catalog.milestones import Milestone
from wildsift.errors import FormatError, WildsiftError
from wildsift.exchange.sheet_merging import SheetMerge
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.stations import Placement
from wildsift.intake.cards import Card
from wildsift.intake.clocks import shift_between, shifted
from wildsift.intake.grouping import naming_of, regroup, store_layout, stored_layout
from wildsift.intake.naming import Cards, Naming
from wildsift.intake.true_times import find_photo

_QUARTER_HOUR = timedelta(minutes=15)  # Zones differ by whole ones.
_WIDEST_OFFSET = timedelta(hours=14)


def store_sheet(
    catalog: Catalog, root: Path, rows: Sequence[Placement], source: Path
) -> tuple[int, list[str]]:
    """Store a sheet's rows and place the files by them. Returns the sheet's number, and notes."""
    layout = stored_layout(catalog)
    naming = naming_of(catalog, root.name, layout)
    merge = SheetMerge(placements.stored(catalog), naming, layout.clock_shifts)
    cards_of = naming.of(rows).cards
    rows = [
        _with_shift(row, cards or frozenset(naming.cards), source)
        for row, cards in zip(rows, cards_of, strict=True)
    ]
    merge.add(rows, cards_of, source)
    store_merged(catalog, root, merge)
    return merge.sheet, merge.notes


def store_merged(catalog: Catalog, root: Path, merge: SheetMerge) -> None:
    """Make its rows the project's, and place the files by them."""
    placements.replace(catalog, merge.rows)
    layout = replace(stored_layout(catalog), clock_shifts=merge.clock_shifts)
    store_layout(catalog, layout)
    regroup(catalog, root.name, layout)
    milestones.note(catalog, Milestone.STATIONS)
    milestones.forget(catalog, Milestone.STATIONS_SHEET)


def _with_shift(row: Placement, cards: Cards, source: Path) -> Placement:
    try:
        return with_usable_shift(row, cards)
    except WildsiftError as error:
        raise FormatError(f"{source}, the row for {row.name}: {error}") from error


def with_usable_shift(row: Placement, cards: Cards) -> Placement:
    """The row with its clock's correction as a shift. Raises `WildsiftError` if it has none."""
    if not row.true_time:
        if row.clock_shift:
            shifted(datetime(2000, 1, 1), row.clock_shift)
        return row
    shown = row.clock_time or find_photo(row.clock_photo or "", cards)[1]["camera_time"]
    shift = shift_between(datetime.fromisoformat(shown), datetime.fromisoformat(row.true_time))
    return replace(row, clock_shift=shift, clock_time=shown)


def add_collection(
    catalog: Catalog, root: Path, collection: Collection, media: Mapping[str, Medium]
) -> None:
    """Store the deployments that came with labels, where the project has no row for them yet."""
    layout = stored_layout(catalog)
    known = placements.stored(catalog)
    if collection.placements:
        naming = naming_of(catalog, root.name, layout)
        rows_of = naming.of(known).rows
        stations = {row.station for row in known}
        sheet = 1 + max((row.sheet for row in known), default=0)
        for row in _with_folders(naming, collection, media):
            cards = [card for folder in row.folders for card in naming.find(folder)]
            is_known = any(map(rows_of.get, cards)) if cards else row.station in stations
            if not is_known and (cards or row.working):
                known.append(replace(row, sheet=sheet))
        placements.replace(catalog, known)
    regroup(catalog, root.name, layout)


def zoned_rows(
    catalog: Catalog,
    root: Path,
    collection: Collection,
    media: Mapping[str, Medium],
    time_zone: str | None,
) -> list[Placement]:
    """A tool's deployments in `time_zone`, or else in the zone that they were given before."""
    naming = naming_of(catalog, root.name, stored_layout(catalog))
    earlier = {row.name: row.time_zone for row in placements.stored(catalog) if row.details}
    rows = []
    for row in _with_folders(naming, collection, media):
        zone = time_zone or earlier.get(row.name)
        rows.append(row.in_zone(zone) if zone and (row.details or not row.time_zone) else row)
    return rows


def _with_folders(
    naming: Naming, collection: Collection, media: Mapping[str, Medium]
) -> Iterator[Placement]:
    """A tool's deployments, each with the folders that hold its files."""
    cards: dict[str, set[Card]] = defaultdict(set)
    leads = defaultdict(list)  # How far the files' own times are ahead of the tool's.
    for card in naming.cards:
        for file in card.files:
            if medium := media.get(file["path"]):
                cards[medium.deployment].add(card)
                if medium.taken_at and file["camera_time"]:
                    theirs = medium.taken_at.replace(tzinfo=None)
                    lead = datetime.fromisoformat(file["camera_time"]) - theirs
                    leads[medium.deployment].append(lead)
    for row in collection.placements:
        folders = naming.paths_of(frozenset(cards[row.name])) or [row.name]
        row = replace(row, folders=folders, station=row.station or row.name)
        is_zoned = row.details and row.time_zone and leads[row.name]
        yield _on_its_clock(row, median_low(leads[row.name])) if is_zoned else row


def _on_its_clock(row: Placement, lead: timedelta) -> Placement:
    """A package's times are instants, so its files show which zone their camera was set to."""
    offset = row.utc_offset().utcoffset(None) + lead
    if lead % _QUARTER_HOUR or abs(offset) > _WIDEST_OFFSET:
        return row
    clock_zone = datetime(2000, 1, 1, tzinfo=timezone(offset)).strftime("%z")
    return replace(row.in_zone(clock_zone), clock_zone=clock_zone)
