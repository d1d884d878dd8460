"""The CSV that Timelapse exports."""

from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats import label_columns
from wildsift.formats.details import DETAIL_HEADINGS
from wildsift.formats.label_columns import DETAIL_COLUMNS, LabelColumns
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import Names, heading_key, read_table
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium, require_cells
from wildsift.records import EMPTY_LABEL, Details

_NUMBERS = ("", " 1", " 2", " 3", " 4", " 5")
_FIRST_NUMBERS = _NUMBERS[:2]
_REQUIRED = {"file": FILE_HEADINGS, "relative path": ()}
_SPECIES = {f"species{n}": (f"label{n}", f"common name{n}") for n in _NUMBERS}
_COUNTS = {f"count{n}": (f"species{n} count", f"number{n}", f"animal count{n}") for n in _NUMBERS}
_DETAILS = {f"{name}{n}": () for name in DETAIL_HEADINGS for n in _NUMBERS[1:]}
_FLAGS = {"person": ("people", "human"), "vehicle": (), EMPTY_LABEL: ("blank", "is empty")}
_TRUE = ("true", "yes", "1", "x")
_UNCOUNTED = "name an animal with Timelapse's default count of 0, and are kept without a count"


def read(path: Path, unread: list[str]) -> Collection:
    """Labels come from the fields `Species`, `Species2` and on, and from ticked flags.

    A row with none is a file that nobody has looked at yet, and not an empty one. `unread` are the
    headings that are not Timelapse's own, one of which may be the study's name for the species.
    """
    optional = {**dates.CAPTURE_COLUMNS, **_COUNTS, **_FLAGS, **DETAIL_COLUMNS, **_DETAILS}
    table = read_table(path, _REQUIRED, optional | dict(_species(unread)), keep_others=True)
    require_cells(table, "file", "name the photo, or delete the row")
    columns = LabelColumns(table, skipped=["animal"])
    named_by_event = label_columns.rows_named_by_event(table)
    times, notes = dates.capture_times(table)
    numbers = [number for number in _NUMBERS if f"species{number}" in table]
    if not numbers:
        others = f" (it has {', '.join(columns.fields)})" if columns.fields else ""
        advice = f"{path} has no column Species{others}; rename the one that names the animals."
        if not any(flag in table for flag in _FLAGS):
            raise FormatError(advice)
        notes.append(advice)
    counts = {number: table.counts(f"count{number}") for number in numbers}
    if " 1" in counts and "" not in counts and "count 1" not in table:
        counts[" 1"] = table.counts("count")
    media = []
    for row, (folder, file) in enumerate(zip(table["relative path"], table["file"], strict=True)):
        whole = file if "/" in file or not folder else f"{folder}/{file}"
        medium = Medium(whole.replace("\\", "/"), taken_at=times[row])
        media.append(medium)
        if row in named_by_event:
            columns.tally(row, label_columns.NAMED_BY_EVENT)
            continue
        _label(medium, columns, row, {number: counts[number][row] for number in numbers})
        if not medium.observations:
            columns.tally(row, label_columns.NO_LABEL)
    return Collection("Timelapse", media, notes=notes + columns.notes())


def _species(headings: list[str]) -> Names:
    """The species' columns. A study's own, such as `AnimalSpecies`, is read if there is one."""
    keys = {heading_key(heading) for heading in headings}
    own = [key for key in keys if key.endswith(("species", "speciesname"))]
    if len(own) != 1:
        return _SPECIES
    return {
        name: (*others, f"{own[0]}{number}")
        for (name, others), number in zip(_SPECIES.items(), _NUMBERS, strict=True)
    }


def _label(medium: Medium, columns: LabelColumns, row: int, counts: dict[str, int | None]) -> None:
    """`counts` has the row's count under the number of each species' column."""
    observer = columns.observer(row)
    shared = Details(fields=columns.details(row).fields)
    is_empty = False
    for place, (number, count) in enumerate(counts.items()):
        names = columns.names(f"species{number}", row, ";,")
        is_empty |= number in _FIRST_NUMBERS and EMPTY_LABEL in names
        names = [name for name in names if name != EMPTY_LABEL]
        details = columns.details(row, number)
        if place == 0 and details == shared:
            details = columns.details(row)
        if names and count == 0:
            columns.tally(row, _UNCOUNTED)
        if len(names) > 1 and (count or details != shared):
            columns.tally(row, label_columns.WHOSE_DETAILS)
            count, details = None, shared
        for name in names:
            medium.add_label(name, count, details, observer)
    ticked = [flag for flag in _FLAGS if columns.cell(flag, row).casefold() in _TRUE]
    for flag in ticked:
        if flag != EMPTY_LABEL and flag not in medium.labels:
            medium.add_label(flag, None, shared, observer)
    if (is_empty or EMPTY_LABEL in ticked) and not medium.observations:
        medium.add_label(EMPTY_LABEL, None, shared, observer)
