"""A list of species: one name on each line, or a column of a sheet."""

import re
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.tables import MAX_TITLE_ROWS, heading_key, read_rows
from wildsift.names import NO_VALUE_WORDS

_HEADINGS = (  # the most telling first
    *("species", "species name", "label", "common name", "english name", "vernacular name"),
    *("name", "scientific name", "latin name", "taxon"),
)
_TOTALS = {"total", "totals", "grandtotal", "sum"}


def read_species(path: Path) -> list[str]:
    """The names under a heading such as `species`, or else the first on each line."""
    rows = [[" ".join(cell.split()) for cell in row] for row in read_rows(path)]
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    if header := _header(rows):
        at, column = header
        names = [row[column] for row in rows[at + 1 :] if len(row) > column and row != rows[at]]
    elif len(rows) == 1:
        names = rows[0]
    else:
        names = [next(filter(_is_name, row), "") for row in rows]
    names = [name for name in names if _is_name(name) and heading_key(name) not in _TOTALS]
    if not names:
        raise FormatError(f"{path} lists no species; write one on each line.")
    return list(dict.fromkeys(names))


def _header(rows: list[list[str]]) -> tuple[int, int] | None:
    """The row and the column of the heading, which may have titles above it."""
    for at, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        keys = list(map(heading_key, row))
        for heading in map(heading_key, _HEADINGS):
            if heading in keys:
                return at, keys.index(heading)
    return None


def _is_name(cell: str) -> bool:
    return cell.casefold() not in NO_VALUE_WORDS and bool(re.search(r"[^\W\d_]", cell))
