"""The named columns of a CSV, TSV or xlsx file, and CSV whose cells stay text in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, starmap
from pathlib import Path

from wildsift.atomic import OnWritten, replacing
from wildsift.errors import CellError, FormatError
from wildsift.formats.sheet_rows import MAX_TITLE_ROWS, NO_SHEET, Rows, readings
from wildsift.names import NO_VALUE_WORDS

PATH_COLUMN = "file"

_TOTALS = ("total", "totals", "grand total", "sum")
FORMULA = re.compile(r"'*\s*[=+\-@]")
# In the text of a CSV, this finds every cell that `FORMULA` matches, and a few more.
_FORMULA_IN_CSV = re.compile(r"""[,\n"]'*+[^\S\n]*+[=+\-@]""")
_ROWS_AT_ONCE = 500
# What `write_csv` puts before text that a spreadsheet would run as a formula.
_PROTECTED = re.compile(r"(?:'|\./)(?='*\s*[=+\-@])")
# A whole number with its thousands parted by each mark, such as 1,234,567.
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}

Names = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it goes by, most telling first."""


@dataclass(frozen=True)
class Table:
    """Columns of trimmed text under the names asked for, and the line that each row is on.

    `unread` has the other headings as they are typed, and `others` their cells, if asked for.
    `notes` say what may have been misread.
    """

    path: Path
    lines: list[int]
    columns: dict[str, list[str]]
    unread: list[str] = field(default_factory=list)
    others: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> list[str]:
        """A column's cells: all blank for an optional column that the file lacks."""
        return self.columns[column] if column in self else [""] * len(self)

    def numbers(self, column: str) -> list[float | None]:
        """A column of finite numbers, written with decimal points or commas; None for blanks."""
        cells = self[column]
        with_comma = [row for row, cell in enumerate(cells) if "," in cell]
        decimal_comma = any(
            cells[row].rfind(",") > cells[row].rfind(".")
            and not _GROUPED[","].fullmatch(cells[row])
            for row in with_comma
        )
        if with_comma and not decimal_comma and not any("." in cell for cell in cells):
            raise self.fault(with_comma[0], column, "may be thousands or decimals; write it plain")
        return [self._number(row, column, cell, decimal_comma) for row, cell in enumerate(cells)]

    def counts(self, column: str) -> list[int | None]:
        """A column of whole numbers from zero up, with or without thousands separators."""
        counts: list[int | None] = []
        for row, cell in enumerate(self[column]):
            if not cell:  # as in most rows of a season's labels
                counts.append(None)
                continue
            if re.fullmatch(r"[1-9]\d{0,2}\.000", cell):
                raise self.fault(row, column, "may be thousands or decimals; write it plain")
            if any(grouped.fullmatch(cell) for grouped in _GROUPED.values()):
                cell = re.sub("[,.]", "", cell)
            number = self._number(row, column, cell, cell.rfind(",") > cell.rfind("."))
            if number is not None and not (0 <= number < 2**53 and number.is_integer()):
                raise self.fault(row, column, "is not a count; write a whole number")
            counts.append(None if number is None else int(number))
        return counts

    def fault(self, row: int, column: str, problem: str) -> FormatError:
        """An error to raise that names a cell's line and value."""
        cell = self[column][row][:60]
        line, said = self.lines[row], f"{column} {cell!r} {problem}."
        return CellError(f"{self.path}, line {line}: {said}", line, column, said)

    def _number(self, row: int, column: str, cell: str, decimal_comma: bool) -> float | None:
        if cell.casefold() in NO_VALUE_WORDS:
            return None
        point, group = (",", ".") if decimal_comma else (".", ",")
        whole, _, fraction = cell.replace("\N{MINUS SIGN}", "-").removesuffix("%").partition(point)
        # Spaces and apostrophes also part thousands, as in 1 000 and 1'000.
        whole = re.sub(r"[\s'\u2019](?=\d{3})", group, whole.strip())
        if _GROUPED[group].fullmatch(whole):
            whole = whole.replace(group, "")
        try:
            number = float(f"{whole}.{fraction}" if fraction else whole)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.fault(row, column, "is not a number; correct it or leave it blank")
        return number / 100 if cell.endswith("%") else number


def read_table(
    path: Path, required: Names, optional: Names | None = None, *, keep_others: bool = False
) -> Table:
    """Read the named columns of a CSV, TSV or xlsx file.

    The header is the first row that has every required column, whatever the separator, letter
    case, spaces and underscores. Titles above it, blank rows, repeated headers and a last row of
    totals are passed over.
    """
    return _read(path, required, optional or {}, keep_others, with_rows=True)


def read_headings(path: Path, required: Names, optional: Names | None = None) -> Table:
    """As `read_table`, but without the rows, to tell quickly what kind of table a file is."""
    return _read(path, required, optional or {}, keep_others=False, with_rows=False)


def _read(
    path: Path, required: Names, optional: Names, keep_others: bool, with_rows: bool
) -> Table:
    names = {**required, **optional}
    notes: list[str] = []
    tables = {}
    for sheet, rows in readings(path, notes, top_only=not with_rows):
        filled_rows = (cells for _, cells in rows if any(cells))
        for header in islice(filled_rows, MAX_TITLE_ROWS + 1):
            places = _places(header, names)
            if places.keys() >= required.keys():
                tables[sheet] = _body(
                    path, header, places, rows if with_rows else iter(()), keep_others
                )
                break
        if NO_SHEET in tables:  # The first separator that fits is the right one.
            break
    if len(tables) > 1:
        sheets = " and ".join(map(repr, tables))
        raise FormatError(f"{path} has the table on sheets {sheets}; save one sheet on its own.")
    if not tables:
        raise FormatError(
            f"{path} has no header row with the columns {', '.join(required)};"
            " add one, and save it as CSV, TSV or xlsx."
        )
    (table,) = tables.values()
    return replace(table, notes=notes)


def typed_table(
    name: str, header: Sequence[str], rows: Mapping[int, list[str]], names: Names
) -> Table:
    """The table of cells that were typed rather than saved in a file, with `rows` by their line."""
    places = _places(list(header), names)
    return _body(Path(name), list(header), places, iter(rows.items()), keep_others=True)


def named_headings(header: Sequence[str], names: Names) -> dict[int, str]:
    """By its place in `header`, the name of each column that is one of `names`."""
    return {found[0]: name for name, found in _places(list(header), names).items()}


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    on_written: OnWritten = None,
) -> None:
    """Write UTF-8 CSV, whole or not at all. None is a blank cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, or `./` in the `file`
    column, so that it is still a path. `read_table` takes both off again.
    """
    guards = ["./" if name == PATH_COLUMN else "'" for name in header]
    remaining = iter(rows)
    with (
        replacing(path, on_written) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as stream,
    ):
        stream.write(_as_csv([[_guarded(name, "'") for name in header]]))
        # One search of many rows' text is much quicker than one of each cell.
        while batch := list(islice(remaining, _ROWS_AT_ONCE)):
            text = _as_csv(batch)
            if _FORMULA_IN_CSV.search(f"\n{text}"):
                text = _as_csv(starmap(_guarded, zip(row, guards, strict=True)) for row in batch)
            stream.write(text)


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _guarded(cell: object, guard: str) -> object:
    return guard + cell if isinstance(cell, str) and FORMULA.match(cell) else cell


def heading_key(text: str) -> str:
    """What the spellings of one heading share."""
    return re.sub(r"[\W_]", "", text.casefold())


def _places(header: list[str], names: Names) -> dict[str, list[int]]:
    """Where each column stands, under the first of its headings that the row has."""
    headings = [heading_key(cell) for cell in header]
    places = {}
    for name, others in names.items():
        for wanted in map(heading_key, (name, *others)):
            if wanted in headings:
                places[name] = [at for at, heading in enumerate(headings) if heading == wanted]
                break
    return places


def _other_places(header: list[str], places: dict[str, list[int]]) -> dict[str, int]:
    """Where each heading stands that was not asked for. A repeated one gets its column's number."""
    taken = {found[0] for found in places.values()}
    others: dict[str, int] = {}
    for at, cell in enumerate(header):
        heading = _unguarded(cell.strip())
        if heading and at not in taken:
            others[f"{heading} ({at + 1})" if heading in others else heading] = at
    return others


def _unguarded(cell: str) -> str:
    guard = _PROTECTED.match(cell)
    return cell[guard.end() :] if guard else cell


def _body(
    path: Path, header: list[str], places: dict[str, list[int]], rows: Rows, keep_others: bool
) -> Table:
    for name, found in places.items():
        if len(found) > 1:
            raise FormatError(f"{path} has {len(found)} columns named {name}; keep only one.")
    other_places = _other_places(header, places)
    others: dict[str, list[str]] = {heading: [] for heading in other_places if keep_others}
    table = Table(path, [], {name: [] for name in places}, list(other_places), others)
    wanted = [(table.columns[name], found[0]) for name, found in places.items()]
    wanted += [(column, other_places[heading]) for heading, column in others.items()]
    width = len(header)
    last = header
    headings = [cell for cell in header if cell]
    for line, cells in rows:
        # The first test is only there to spare most rows the second, which is slower.
        repeats_header = headings[0] in cells and headings == [cell for cell in cells if cell]
        if repeats_header or not "".join(cells).strip():
            continue
        if "".join(cells[width:]).strip():
            raise FormatError(
                f"{path}, line {line} has more cells than the header;"
                " put quotes around text that contains the separator."
            )
        table.lines.append(line)
        last = cells
        for column, at in wanted:
            column.append(_unguarded(cells[at].strip()) if at < len(cells) else "")
    if len(table) > 1 and last[0].strip(" :").casefold() in _TOTALS:
        table.lines.pop()
        for column, _ in wanted:
            column.pop()
    return table
