"""Write a sheet of xlsx: openpyxl makes an empty workbook, and the rows' XML is put into it here.

Both libraries are too slow for a season's rows: openpyxl needs minutes, and with XlsxWriter the
export takes three times as long.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import escape

from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from wildsift.atomic import OnWritten, replacing
from wildsift.errors import FormatError
from wildsift.formats.sheet_rows import MAX_SHEET_ROWS

_SHEET = "xl/worksheets/sheet1.xml"
# Excel writes what XML cannot hold as `_x0001_`, so text that looks like that is escaped as well.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NEEDS_CARE = re.compile("[\x00-\x1f\ufffe\uffff&<>]|_x")  # A quick test that most cells fail.


def write_xlsx(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    title: str = "results",
    on_written: OnWritten = None,
) -> None:
    """Write whole or not at all. Text stays text, even if it looks like a formula."""
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = title
    sheet.freeze_panes = "A2"
    letters = [get_column_letter(column + 1) for column in range(len(header))]
    for letter in letters:
        sheet.column_dimensions[letter].width = 44 if letter == "A" else 20
    shell = io.BytesIO()
    book.save(shell)
    with (
        replacing(path, on_written) as scratch,
        zipfile.ZipFile(shell) as empty,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in empty.namelist():
            if name != _SHEET:
                archive.writestr(name, empty.read(name))
        xml = re.sub("<dimension [^>]*>", "", empty.read(_SHEET).decode())
        head, tail = re.split("<sheetData ?/>|<sheetData></sheetData>", xml)
        with io.TextIOWrapper(archive.open(_SHEET, "w"), "utf-8", newline="") as stream:
            stream.write(f"{head}<sheetData>")
            for number, row in enumerate(chain([header], rows), 1):
                if number > MAX_SHEET_ROWS:
                    raise FormatError(f"Excel holds only {MAX_SHEET_ROWS:,} rows; export as csv.")
                cells = [
                    f'<c r="{letter}{number}"{_content(cell)}</c>'
                    for letter, cell in zip(letters, row, strict=True)
                    if cell is not None
                ]
                stream.write(f'<row r="{number}">{"".join(cells)}</row>')
            stream.write(f"</sheetData>{tail}")


def _content(cell: object) -> str:
    """What stands between a cell's `<c r="A1"` and its `</c>`."""
    if not isinstance(cell, str):
        return f"><v>{cell}</v>"
    if _NEEDS_CARE.search(cell):
        cell = escape(_NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell))
    space = ' xml:space="preserve"' if cell != cell.strip() else ""
    return f' t="inlineStr"><is><t{space}>{cell}</t></is>'
