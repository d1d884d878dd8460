"""What every table of labels shares: its columns beside the species, and its notes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from wildsift.errors import FormatError
from wildsift.formats.details import (
    DETAIL_HEADINGS,
    OBSERVER_HEADINGS,
    detail_named,
    details_of,
    filled,
)
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import Table, heading_key
from wildsift.names import NO_VALUE_WORDS, class_name
from wildsift.records import DISPUTE_REASON, EMPTY_LABEL, NO_DETAILS, Details

LABEL_HEADINGS = ("labels", "species", "common name", "class", "category", "scientific name")
COUNT_HEADINGS = ("number", "n individuals", "number of animals", "group size", "animal count")
CAMERA_HEADINGS = ("camera name", "camera id", "cam")
DETAIL_COLUMNS = {**DETAIL_HEADINGS, "observer": OBSERVER_HEADINGS}
FIELD_PREFIX = "field:"
"""Marks a custom field whose heading would otherwise mean something else."""

_ABOUT_THE_FILE = """
    file, folder, relative path, directory, root folder, camera, station, station id, site, site id,
    location, deployment, deployment id, latitude, longitude, lat, lon, event, event id, sequence,
    sequence id, episode, burst, date, time, date time, timestamp, date time original, utc offset,
    year, month, day, hour, width, height, x, y, id, row, image id, image quality, delete flag,
    dark, captured_at, camera_time, status, verdict, occupied_score, target_score, label_score,
    label_source, has_person, has_vehicle, reason, model, scientific_name, n_images, score, guess,
    labelled file, check, hierarchical subject,
    delta.time.secs, delta.time.mins, delta.time.hours, delta.time.days"""
_NO_FIELDS = {
    heading_key(heading)
    for heading in (*_ABOUT_THE_FILE.split(","), *FILE_HEADINGS, *CAMERA_HEADINGS)
}
_READ = {
    heading_key(heading)
    for heading in (
        *("label", "count", "observer", "scope", "labelled_at", "source", "wi taxon id"),
        *LABEL_HEADINGS,
        *COUNT_HEADINGS,
        *OBSERVER_HEADINGS,
    )
}
_NUMBERED_SPECIES = re.compile(r"(label|species)\d")
_NOT_A_NAME = re.compile(r"^#[A-Z/0]+[!?]$|[\x00-\x08\x0e-\x1f]")  # such as #REF!
_LISTED_LINES = 5


@dataclass
class LabelColumns:
    """The details in a table that was read with `DETAIL_COLUMNS`, and with its other columns.

    Those are custom fields, unless they are about the file rather than the animal, or `skipped`.
    """

    table: Table
    skipped: Sequence[str] = ()
    fields: dict[str, list[str]] = field(init=False, default_factory=dict)
    unread: list[str] = field(init=False, default_factory=list)
    _lines: dict[str, list[int]] = field(init=False, default_factory=dict)
    _names: dict[tuple[str, str], list[str]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        no_fields = _NO_FIELDS | set(map(heading_key, self.skipped))
        for heading, cells in self.table.others.items():
            if heading.startswith(FIELD_PREFIX):
                self.fields[heading.removeprefix(FIELD_PREFIX).strip()] = cells
            elif heading_key(heading) in no_fields:
                self.unread.append(heading)
            elif any(cells):
                self.fields[heading] = cells

    @cached_property
    def _has_details(self) -> bool:
        return any(
            column.startswith(tuple(DETAIL_HEADINGS)) and any(cells)
            for column, cells in self.table.columns.items()
        )

    def cell(self, column: str, row: int) -> str:
        cells = self.table.columns.get(column)
        return cells[row] if cells else ""

    def observer(self, row: int) -> str:
        return filled(self.cell("observer", row))

    def details(self, row: int, number: str = "") -> Details:
        """A row's details; with a `number` such as ` 2`, those in the columns `sex 2` and on."""
        if not (self.fields or self._has_details):
            return NO_DETAILS
        named = {name: self.cell(name + number, row) for name in DETAIL_HEADINGS}
        fields = {heading: cells[row] for heading, cells in self.fields.items()}
        return details_of(**named, fields=fields)

    def name_cell(self, column: str, row: int) -> str:
        """A cell of species. A formula's error is refused."""
        cell = self.cell(column, row)
        if _NOT_A_NAME.search(cell):
            raise self.table.fault(row, column, "is not a name; correct it or leave it blank")
        return cell

    def names(self, column: str, row: int, separators: str) -> list[str]:
        """The names in a cell that may hold several."""
        key = self.cell(column, row), separators
        if key not in self._names:
            names = map(class_name, re.split(f"[{separators}]", self.name_cell(column, row)))
            self._names[key] = [name for name in names if name not in NO_VALUE_WORDS]
        return list(self._names[key])

    def tally(self, row: int, finding: str) -> None:
        """Count a row towards a note, which goes on from "3 rows"."""
        self._lines.setdefault(finding, []).append(self.table.lines[row])

    def notes(self) -> list[str]:
        """What became of the columns and rows that gave no label."""
        notes = [*self.table.notes, *unread_note(self.unread)]
        if self.fields:
            notes.append(f"Kept as custom fields: {', '.join(self.fields)}.")
        for finding, lines in self._lines.items():
            listed = ", ".join(map(str, lines[:_LISTED_LINES]))
            more = ", ..." if len(lines) > _LISTED_LINES else ""
            notes.append(f"{len(lines):,} rows {finding} (line {listed}{more}).")
        return notes


NO_LABEL = "have no label, and are left out"
COUNT_OF_ZERO = "name an animal with a count of 0, and are left out"
DISPUTED = "list names that observers disagree on, and are left out"
NAMED_BY_EVENT = "only repeat what was said of their event, and are left out"
WHOSE_DETAILS = "name several species, so their count, sex, age, individual and flank are left out"


def unread_note(headings: Iterable[str]) -> list[str]:
    names = ", ".join(dict.fromkeys(headings))
    return [f"Columns left unread: {names}."] if names else []


def without_stray_empty(names: list[str]) -> list[str]:
    """`none` as a second species says only that there is no second."""
    return [name for name in names if name != EMPTY_LABEL] or names[:1]


def field_heading(name: str) -> str:
    """The heading under which a custom field is read back as that field."""
    key = heading_key(name)
    is_taken = key in _NO_FIELDS or key in _READ or detail_named(name)
    if is_taken or _NUMBERED_SPECIES.fullmatch(key) or name.startswith(FIELD_PREFIX):
        return f"{FIELD_PREFIX} {name}"
    return name


def disputed_rows(table: Table) -> set[int]:
    """The rows of exported results that list the names of observers who disagree."""
    reasons = table.others.get("reason", [])
    return {row for row, reason in enumerate(reasons) if reason == DISPUTE_REASON}


def rows_named_by_event(table: Table) -> set[int]:
    """The rows whose label came from another file of their event. Refuses a table of guesses."""
    rows = set()
    for heading, cells in table.others.items():
        key = heading_key(heading)
        if key not in ("labelsource", "source"):
            continue
        sources = [cell.casefold() for cell in cells]
        if "model" in sources:
            raise FormatError(
                f"{table.path} holds a model's guesses, which would pass for a person's labels; "
                f"keep only the rows that you checked, and delete the column {heading}."
            )
        rows |= {row for row, source in enumerate(sources) if source == "event"}
    return rows
