"""The rows of a CSV, TSV or xlsx file as people save them, before any is taken for a header."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.text import decode_with_doubt
from wildsift.formats.untrusted import check_unpacked

MAX_TABLE_BYTES = 500_000_000  # A season's results.csv is about 50 MB. Unpacked size for xlsx.
MAX_LINE_CHARACTERS = 1_000_000
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit.
MAX_WORKBOOK_CELLS = 50_000_000  # Blank ones too, as one stray cell makes a row 16,384 wide.
MAX_TITLE_ROWS = 50

Rows = Iterator[tuple[int, list[str]]]
"""Each row's line number and cells."""

NO_SHEET = ""
"""In place of a sheet's title, for a text file."""

_END = "\0"  # Marks the end of the text, to tell whether an open quote has swallowed it.
_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?\w*\s*")  # Markdown's, around a pasted table.


def readings(path: Path, notes: list[str], *, top_only: bool = False) -> Iterator[tuple[str, Rows]]:
    """A workbook's rows by sheet, or a text's under each separator in turn.

    With `top_only`, a workbook is read only as far as its header can lie.
    """
    _check_size(path)
    if zipfile.is_zipfile(path):
        return _sheets(path, MAX_TITLE_ROWS + 1 if top_only else None)
    return _separations(path, notes)


def read_rows(path: Path) -> list[list[str]]:
    """Every row of a short file that may have no header: its first sheet, if it is a workbook."""
    _check_size(path)
    if zipfile.is_zipfile(path):
        sheets = ([cells for _, cells in rows] for _, rows in _sheets(path))
        return next(filter(None, sheets), [])
    parted, fault = [], None
    for _, rows in _separations(path, []):
        try:
            parted.append([cells for _, cells in rows])
        except FormatError as error:
            fault = error
    if fault and not parted:
        raise fault
    # The right separator is the one that parts the most lines.
    return max(parted, key=lambda rows: sum(len(cells) > 1 for cells in rows))


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise FormatError(f"{path} is not a file; give the path of a CSV, TSV or xlsx table.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise FormatError(f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB; split it into parts.")


def _separations(path: Path, notes: list[str]) -> Iterator[tuple[str, Rows]]:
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

    def rows(separator: str) -> Rows:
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
        yield NO_SHEET, rows(separator)


def _sheets(path: Path, most_rows: int | None = None) -> Iterator[tuple[str, Rows]]:
    """The rows of each visible sheet of a workbook."""
    from openpyxl import load_workbook

    from wildsift.formats.merged_cells import fill_down

    cell_count = 0

    def rows(values: Iterable[Sequence[object]]) -> Rows:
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
                    sheets[sheet.title] = list(islice(rows(sheet.values), most_rows))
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
