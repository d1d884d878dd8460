"""People's labels in a plain sheet, which is also how wildsift exports them."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats import label_columns
from wildsift.formats.details import filled
from wildsift.formats.given_labels import GivenLabels, GivenTime
from wildsift.formats.label_columns import (
    CAMERA_HEADINGS,
    COUNT_HEADINGS,
    DETAIL_COLUMNS,
    LABEL_HEADINGS,
    LabelColumns,
)
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import Table, heading_key, read_table
from wildsift.formats.traps import dates
from wildsift.names import Subject, class_key
from wildsift.records import EMPTY_LABEL, Details, Label, Scope

HEADER = (
    *("file", "label", "count", "sex", "age", "individual", "flank"),
    *("observer", "scope", "labelled_at"),
)

_SCORE_HEADINGS = ("score", "conf", "confidence", "probability")
_SCORE = re.compile(r"0[.,]\d+")
_FURTHER_LABELS = {f"label {n}": (f"species {n}",) for n in range(2, 6)}
_OPTIONAL = {
    "count": COUNT_HEADINGS,
    "folder": ("relative path", "directory"),
    "camera": CAMERA_HEADINGS,
    "scope": (),
    "labelled_at": ("labeled at",),
    **dates.CAPTURE_COLUMNS,
    **DETAIL_COLUMNS,
    **_FURTHER_LABELS,
}


def read_label_sheet(path: Path) -> GivenLabels:
    table = _read(path)
    columns = LabelColumns(table)
    named_by_event = label_columns.rows_named_by_event(table)
    disputed = label_columns.disputed_rows(table)
    given = GivenLabels([])
    for row, count in enumerate(table.counts("count")):
        if row in named_by_event:
            columns.tally(row, label_columns.NAMED_BY_EVENT)
            continue
        if row in disputed:
            columns.tally(row, label_columns.DISPUTED)
            continue
        labels = _labels(columns, row, count)
        given.labels += labels
        given.cameras += [filled(columns.cell("camera", row))] * len(labels)
    times, notes = dates.capture_times(table)
    given.times = [
        GivenTime(_file(columns, row), filled(columns.cell("camera", row)), time)
        for row, time in enumerate(times)
        if time
    ]
    given.notes = columns.notes() + notes + _notes_on_scores(table)
    return given


def _notes_on_scores(table: Table) -> list[str]:
    """People correct a model's table and import it, so it cannot be refused for its scores."""
    return [
        f"Warning: the column {heading} looks like a model's. Every row is taken as a person's"
        " label, so keep only those that someone has checked."
        for heading, cells in table.others.items()
        if heading_key(heading) in _SCORE_HEADINGS and any(map(_SCORE.fullmatch, cells))
    ]


def _read(path: Path) -> Table:
    """A sheet of individuals needs no species: each is then an `animal`."""
    required = {"file": FILE_HEADINGS, "label": LABEL_HEADINGS}
    try:
        return read_table(path, required, _OPTIONAL, keep_others=True)
    except FormatError as refusal:
        optional = {**_OPTIONAL, "label": LABEL_HEADINGS}
        required = {"file": FILE_HEADINGS, "individual": optional.pop("individual")}
        try:
            table = read_table(path, required, optional, keep_others=True)
        except FormatError:
            raise refusal from None
        if "label" in table or any(map(_may_be_species, table.others)):
            raise
    flanks = table["flank"] if "flank" in table else table["individual"]
    noted = zip(table["individual"], flanks, strict=True)
    table.columns["label"] = [Subject.ANIMAL.value if any(map(filled, n)) else "" for n in noted]
    return table


def _may_be_species(heading: str) -> bool:
    return any(word in heading.casefold() for word in ("species", "taxon", "label"))


def _labels(columns: LabelColumns, row: int, count: int | None) -> list[Label]:
    given_at = _given_at(columns, row)
    is_exported = given_at is not None
    separators = ";" if is_exported else ";,|\n"  # A stored name may have a comma in it.
    names = columns.names("label", row, separators)
    for heading in _FURTHER_LABELS:
        if heading in columns.table.columns:
            further = columns.names(heading, row, separators)
            names += [name for name in further if name != EMPTY_LABEL]
    names = label_columns.without_stray_empty(names)
    if not names:
        columns.tally(row, label_columns.NO_LABEL)
        return []
    if names == [EMPTY_LABEL]:
        count = count or None
    if count == 0:
        columns.tally(row, label_columns.COUNT_OF_ZERO)
        return []
    details = _stored_details(columns, row) if is_exported else columns.details(row)
    if len(names) > 1:
        shared = Details(fields=details.fields)
        if count or details != shared:
            columns.tally(row, label_columns.WHOSE_DETAILS)
        count, details = None, shared
    file, observer, scope = _file(columns, row), columns.observer(row), _scope(columns, row)
    return [Label(file, name, count, details, observer, scope, given_at) for name in names]


def _stored_details(columns: LabelColumns, row: int) -> Details:
    """In a row that wildsift exported, even `?` or `NA` is what someone noted.

    Sex, age and flank are stored in lower case, so one with a capital has been typed since.
    """
    fields = [(heading, cells[row]) for heading, cells in columns.fields.items() if cells[row]]
    typed = columns.details(row)

    def word(column: str, normalised: str) -> str:
        cell = columns.cell(column, row)
        return cell if cell == cell.lower() else normalised

    return Details(
        sex=word("sex", typed.sex),
        age=word("age", typed.age),
        individual=columns.cell("individual", row),
        flank=word("flank", typed.flank),
        fields=tuple(sorted(fields)),
    )


def _file(columns: LabelColumns, row: int) -> str:
    folder, file = columns.cell("folder", row), columns.cell("file", row)
    if not file:
        return f"(no file on line {columns.table.lines[row]})"
    return f"{folder}/{file}" if folder and not re.search(r"[\\/]", file) else file


def _scope(columns: LabelColumns, row: int) -> Scope:
    cell = filled(columns.cell("scope", row))
    try:
        return Scope(class_key(cell)) if cell else Scope.EVENT
    except ValueError as error:
        remedy = f"write {', '.join(Scope)} or nothing"
        raise columns.table.fault(row, "scope", f"is unknown; {remedy}") from error


def _given_at(columns: LabelColumns, row: int) -> str | None:
    cell = filled(columns.cell("labelled_at", row))
    if not cell:
        return None
    try:
        datetime.fromisoformat(cell)
    except ValueError as error:
        remedy = "write it like 2024-03-31T12:00:00Z, or leave it blank"
        raise columns.table.fault(row, "labelled_at", f"is not a time; {remedy}") from error
    return cell


def sheet_of(labels: Sequence[Label]) -> tuple[list[str], list[list[object]]]:
    """The header and rows that `read_label_sheet` reads back as `labels`."""
    fields = sorted({heading for label in labels for heading, _ in label.details.fields})
    rows = []
    for label in labels:
        details, values = label.details, dict(label.details.fields)
        cells: list[object] = [label.file, label.name, label.count]
        cells += [details.sex, details.age, details.individual, details.flank]
        cells += [label.observer, label.scope.value, label.given_at]
        cells += [values.get(heading) for heading in fields]
        rows.append([None if cell == "" else cell for cell in cells])
    return [*HEADER, *map(label_columns.field_heading, fields)], rows
