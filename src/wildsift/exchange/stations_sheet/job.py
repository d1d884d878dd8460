"""Check a draft of the sheet against the files, and save it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from wildsift.catalog import placements
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import FormatError, WildsiftError
from wildsift.exchange.deployments import store_merged
from wildsift.exchange.stations_sheet.drafts import Cells, Draft, carried_over, stamp_of
from wildsift.exchange.stations_sheet.editing import Edited, Editor
from wildsift.formats.traps.deployments import as_cell, cells_of, rounded_out
from wildsift.formats.traps.stations import Deployment, Placement
from wildsift.intake import mismatches
from wildsift.intake.grouping import lay_out
from wildsift.intake.stays import Study
from wildsift.results.table import write_results
from wildsift.results.timeline import Bar, lane_for_each

TIMELINE_PX = 360

_NOWHERE = None, None


@dataclass
class Problem:
    """A `fault` keeps the sheet from being saved, and an `undecided` any table from being made."""

    kind: Literal["fault", "undecided", "warning"]
    text: str
    cells: Sequence[tuple[int, str]] = ()


@dataclass
class Seen:
    """What the files show of a row. `hints` are their first and last time and their position."""

    file_count: int = 0
    dates_assumed: bool = False
    hints: Cells = field(default_factory=dict)
    bars: list[Bar] = field(default_factory=list)


@dataclass
class Suggestion:
    """A row for files that have none. It is stored only once it is among a draft's rows."""

    cells: Cells
    seen: Seen


@dataclass
class Checked:
    """`seen` has an entry for each row of `draft`. `ticks` and `breaks` are the timeline's."""

    draft: Draft
    headings: list[str]
    seen: list[Seen]
    suggestions: list[Suggestion]
    problems: list[Problem]
    ticks: list[tuple[float, str]]
    breaks: list[float]
    width_px: int = TIMELINE_PX


def check_sheet(project: Path, draft: Draft | None = None) -> Checked:
    """What saving the draft would come to; without one, the stored sheet. Nothing is stored.

    If the stored rows have changed since the draft was made, its edits are laid over them.
    """
    with open_catalog(project) as catalog:
        editor = Editor(catalog)
        draft = carried_over(draft or Draft(), editor.shown)
        edited = editor.edited(draft)
        layout = replace(editor.layout, clock_shifts=edited.merge.clock_shifts)
        study, copies = lay_out(catalog, editor.naming, edited.merge.rows, layout)
        deployments, days = _deployments(catalog, study, copies)
    timeline = lane_for_each(deployments, days, TIMELINE_PX)
    seen = [Seen(each.file_count, each.dates_assumed, _hints(each)) for each in deployments]
    for each, lane in zip(seen, timeline.lanes if timeline else (), strict=False):
        each.bars = lane.bars + lane.files
    of_rows = dict(zip(edited.numbers, seen, strict=False))
    unlisted = [
        Suggestion(cells_of(_suggested(each)), own)
        for each, own in zip(deployments, seen, strict=True)
        if not each.listed
    ]
    return Checked(
        draft,
        draft.headings,
        [of_rows.get(at, Seen()) for at in range(len(draft.rows))],
        # A row that cannot be read yet may be the very one for those files.
        [] if len(of_rows) < sum(bool(row.cells) for row in draft.rows) else unlisted,
        _problems(edited, study, copies),
        timeline.ticks if timeline else [],
        timeline.breaks if timeline else [],
    )


def save_sheet(project: Path, draft: Draft) -> None:
    """Make the draft's rows the project's only ones, and place the files by them.

    Raises `WildsiftError`, and stores nothing, if a cell cannot be read, if the stored rows have
    changed since the draft was made, or if a run is under way.
    """
    with open_catalog(project, job=True) as catalog:
        editor = Editor(catalog)
        if draft.stamp != stamp_of(editor.shown):
            raise WildsiftError(
                "The stations were changed elsewhere meanwhile; look them over, and save again."
            )
        edited = editor.edited(draft)
        for fault in edited.faults:
            raise FormatError(f"Row {fault.row + 1}: {fault.text}")
        with catalog:
            store_merged(catalog, editor.root, edited.merge)
        write_results(catalog, project)


def write_draft(draft: Draft, path: Path) -> None:
    """Write a workbook of just what is typed, which `import deployments` takes."""
    from wildsift.formats.workbook import write_xlsx

    headings = draft.headings
    rows = ([as_cell(row.cells.get(each)) for each in headings] for row in draft.rows)
    write_xlsx(path, headings, rows, title="deployments")


def _problems(edited: Edited, study: Study, copies: Container[int]) -> list[Problem]:
    def in_draft(cells: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
        return [(edited.numbers[at], heading) for at, heading in cells]

    found = [Problem("fault", text, [(at, heading)]) for at, heading, text in edited.faults]
    found += [Problem("undecided", m.text, in_draft(m.cells)) for m in mismatches.undecided(study)]
    for kind in mismatches.warnings_by_kind(study, copies) if study.rows else ():
        found += [Problem("warning", each.text, in_draft(each.cells)) for each in kind]
    warnings = (note for note in edited.notes if note.startswith("Warning: "))
    return found + [Problem("warning", note.removeprefix("Warning: ")) for note in warnings]


def _deployments(
    catalog: Catalog, study: Study, copies: Container[int]
) -> tuple[list[Deployment], dict[int, Counter[str]]]:
    """One for each row and then for each camera without one; and their files' counts by day."""
    rows, place_of_stay = list(study.rows), []
    for stay in study.stays:
        place_of_stay.append(len(rows) if stay.row is None else stay.row)
        if stay.row is None:
            name, shift = stay.station, stay.clock_shift
            rows.append(Placement(name, station=name, folders=stay.folders, clock_shift=shift))
    file_ids = defaultdict(list)
    for file_id, number in study.stay_of.items():
        if file_id not in copies:
            file_ids[place_of_stay[number]].append(file_id)
    positions = placements.positions_in_files(catalog)
    deployments, days = [], {}
    for at, row in enumerate(rows):
        is_listed = at < len(study.rows)
        if not (is_listed or file_ids[at]):
            continue
        times: list[datetime] = list(filter(None, map(study.periods.times.get, file_ids[at])))
        days[at] = Counter(time.date().isoformat() for time in times)
        first, last = (min(times).isoformat(), max(times).isoformat()) if times else (None, None)
        places = sorted(positions[each] for each in file_ids[at] if each in positions)
        latitude, longitude = (
            (round(x, 6) for x in places[len(places) // 2]) if places else _NOWHERE
        )
        completed = replace(
            row,
            starts_at=row.starts_at or first,
            ends_at=row.ends_at or last,
            latitude=latitude,
            longitude=longitude,
        )
        deployments.append(
            Deployment(
                **vars(completed),
                id=at,
                listed=is_listed,
                dates_assumed=bool(times) and not (row.starts_at and row.ends_at),
                file_count=len(file_ids[at]),
                first_file_at=first,
                last_file_at=last,
            )
        )
    return list(map(placements.still_assumed, deployments)), days


def _suggested(each: Deployment) -> Placement:
    return Placement(
        each.name, "", each.station, folders=each.folders, clock_shift=each.clock_shift
    )


def _hints(each: Deployment) -> Cells:
    by_files = rounded_out(replace(each, starts_at=each.first_file_at, ends_at=each.last_file_at))
    return cells_of(
        Placement(
            "",
            starts_at=by_files.starts_at,
            ends_at=by_files.ends_at,
            latitude=each.latitude,
            longitude=each.longitude,
        )
    )
