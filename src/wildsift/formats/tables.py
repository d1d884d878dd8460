"""CSV, TSV and xlsx as people save them, and CSV whose cells stay text in a spreadsheet."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from wildsift.atomic import replacing
from wildsift.errors import FormatError
from wildsift.formats.text import decode_with_doubt
from wildsift.formats.untrusted import check_unpacked
from wildsift.names import NO_VALUE_WORDS

MAX_TABLE_BYTES = 500_000_000  # A season's results.csv is about 50 MB. Unpacked size for xlsx.
MAX_LINE_CHARACTERS = 1_000_000
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit.
MAX_WORKBOOK_CELLS = 50_000_000  # Blank ones too, as one stray cell makes a row 16,384 wide.
MAX_TITLE_ROWS = 50
PATH_COLUMN = "file"

_END = "\0"  # Marks the end of the text, to tell whether an open quote has swallowed it.
_TOTALS = ("total", "totals", "grand total", "sum")
_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?\w*\s*")  # Markdown's, around a pasted table.
FORMULA = re.compile(r"'*\s*[=+\-@]")
# What `write_csv` puts before text that a spreadsheet would run as a formula.
_PROTECTED = re.compile(r"(?:'|\./)(?='*\s*[=+\-@])")
# A whole number with its thousands parted by each mark, such as 1,234,567.
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}

Names = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it goes by, most telling first."""

_Rows = Iterator[tuple[int, list[str]]]  # Each row's line number and cells.
_NO_SHEET = ""  # In place of a sheet's title, for a text file.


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
        return FormatError(f"{self.path}, line {self.lines[row]}: {column} {cell!r} {problem}.")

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
    _check_size(path)
    names = {**required, **(optional or {})}
    notes: list[str] = []
    readings = _sheets(path) if zipfile.is_zipfile(path) else _separations(path, notes)
    tables = {}
    for sheet, rows in readings:
        filled_rows = (cells for _, cells in rows if any(cells))
        for header in islice(filled_rows, MAX_TITLE_ROWS + 1):
            places = _places(header, names)
            if places.keys() >= required.keys():
                tables[sheet] = _body(path, header, places, rows, keep_others)
                break
        if _NO_SHEET in tables:  # The first separator that fits is the right one.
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


def read_rows(path: Path) -> list[list[str]]:
    """Every row of a short file that may have no header: its first sheet, if it is a workbook."""
    _check_size(path)
    if zipfile.is_zipfile(path):
        sheets = ([cells for _, cells in rows] for _, rows in _sheets(path))
        return next(filter(None, sheets), [])
    readings, fault = [], None
    for _, rows in _separations(path, []):
        try:
            readings.append([cells for _, cells in rows])
        except FormatError as error:
            fault = error
    if fault and not readings:
        raise fault
    # The right separator is the one that parts the most lines.
    return max(readings, key=lambda rows: sum(len(cells) > 1 for cells in rows))


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise FormatError(f"{path} is not a file; give the path of a CSV, TSV or xlsx table.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise FormatError(f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB; split it into parts.")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 CSV, whole or not at all. None is a blank cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, or `./` in the `file`
    column, so that it is still a path. `read_table` takes both off again.
    """
    guards = ["./" if name == PATH_COLUMN else "'" for name in header]
    risky = FORMULA.match
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow([f"'{name}" if risky(name) else name for name in header])
        writer.writerows(
            [
                guard + cell if isinstance(cell, str) and risky(cell) else cell
                for guard, cell in zip(guards, row, strict=True)
            ]
            for row in rows
        )


def _separations(path: Path, notes: list[str]) -> Iterator[tuple[str, _Rows]]:
    """The file's rows under each separator in turn. A doubt about its alphabet joins `notes`."""
    text, doubtful = decode_with_doubt(path.read_bytes())
    if doubtful:
        notes.append(
            f"Warning: {path.name} is not UTF-8, so its encoding was taken to be Western European."
            f' If {doubtful!r} is misspelt, save it as "CSV UTF-8" or xlsx and import it again.'
        )
    content = text.replace(_END, "").encode(errors="replace")  # StringIO takes 4 bytes a character
    del text

    def lines() -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        while line := stream.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise FormatError(
                    f"{path} has a line of {len(line):,} characters or more; "
                    "give a CSV, TSV or xlsx table."
                )
            yield line
        yield _END

    def rows(separator: str) -> _Rows:
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise csv.Error("a quotation runs to the end of the file")
                if not (cells and _FENCE.fullmatch(cells[0]) and not any(cells[1:])):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise FormatError(
                f"{path}, line {line}: {error}; close its quotes, or save it as CSV or xlsx."
            ) from error

    for separator in ",;\t|":
        yield _NO_SHEET, rows(separator)


def _sheets(path: Path) -> Iterator[tuple[str, _Rows]]:
    """The rows of each visible sheet of a workbook."""
    from openpyxl import load_workbook

    from wildsift.formats.merged_cells import fill_down

    cell_count = 0

    def rows(values: Iterable[Sequence[object]]) -> _Rows:
        nonlocal cell_count
        for line, cells in enumerate(values, 1):
            cell_count += len(cells)
            if line > MAX_SHEET_ROWS or cell_count > MAX_WORKBOOK_CELLS:
                raise FormatError(
                    f"{path} spans over {MAX_SHEET_ROWS:,} rows or {MAX_WORKBOOK_CELLS:,} cells; "
                    "copy its table to a new workbook, or save it as CSV."
                )
            if cells.count(None) < len(cells):
                yield line, ["" if cell is None else str(cell) for cell in cells]

    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, archive.infolist(), MAX_TABLE_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles and other unread parts
            book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs store a wrong one, which drops rows.
                    sheets[sheet.title] = list(rows(sheet.values))
                    # A read-only sheet does not list its merged cells.
                    with sheet._get_source() as xml:  # type: ignore[attr-defined]
                        fill_down(sheets[sheet.title], xml.read())
    except (FormatError, MemoryError):
        raise
    except Exception as error:  # openpyxl and zipfile raise many types on damaged content
        raise FormatError(f"{path} is not a readable workbook; save it as xlsx or CSV.") from error
    for title, cells in sheets.items():
        # A cell with no heading cannot come from a stray separator, as it can in CSV. So any row
        # that may be the header is padded to the widest, and no row has more cells than it.
        width = max((len(row) for _, row in cells), default=0)
        head = MAX_TITLE_ROWS + 1
        padded = [(line, row + [""] * (width - len(row))) for line, row in cells[:head]]
        yield title, chain(padded, cells[head:])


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
    path: Path, header: list[str], places: dict[str, list[int]], rows: _Rows, keep_others: bool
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
