"""A list of species: one name on each line, or a column of a sheet."""

import re
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.sheet_rows import MAX_TITLE_ROWS, read_rows
from wildsift.formats.tables import heading_key
from wildsift.names import NO_VALUE_WORDS

_HEADINGS = (  # the most telling first
    *("species", "species name", "label", "common name", "english name", "vernacular name"),
    *("name", "scientific name", "latin name", "taxon"),
)
_SCIENTIFIC_HEADINGS = ("scientific name", "latin name", "scientific", "latin", "taxon")
_SCIENTIFIC = re.compile(r"[A-Z][a-z]+( [a-z]{2,}){0,2}(?![\w.])")  # before any author
_TOTALS = {"total", "totals", "grandtotal", "sum"}


def read_species(path: Path) -> list[str]:
    """The names under a heading such as `species`, or else the first on each line."""
    rows = _rows(path)
    if (pairs := _headed(rows)) is not None:
        names = [name if _is_name(name) else scientific for name, scientific in pairs]
    elif len(rows) == 1:
        names = rows[0]
    else:
        names = [next(filter(_is_name, row), "") for row in rows]
    names = [name for name in names if _is_name(name) and heading_key(name) not in _TOTALS]
    if not names:
        raise FormatError(f"{path} lists no species; write one on each line.")
    return list(dict.fromkeys(names))


def read_scientific_names(path: Path) -> dict[str, str]:
    """For those of `read_species` that have one in a column such as `scientific name`."""
    pairs = _headed(_rows(path)) or []
    return {name: scientific for name, scientific in pairs if scientific and _is_name(name)}


def _rows(path: Path) -> list[list[str]]:
    rows = [[" ".join(cell.split()) for cell in row] for row in read_rows(path)]
    return [row for row in rows if any(row) and not row[0].startswith("#")]


def _headed(rows: list[list[str]]) -> list[tuple[str, str]] | None:
    """Each row's name and scientific name, if the rows have a heading."""
    if not (header := _header(rows)):
        return None
    at, column = header
    keys = list(map(heading_key, rows[at]))
    other = next((keys.index(k) for k in map(heading_key, _SCIENTIFIC_HEADINGS) if k in keys), None)
    filled = [row + [""] * len(keys) for row in rows[at + 1 :] if row != rows[at]]
    return [(row[column], "" if other is None else _scientific(row[other])) for row in filled]


def _scientific(cell: str) -> str:
    """Without its author, in the usual letter case. Blank for an abbreviation."""
    if cell.islower() or cell.isupper() or cell.istitle():
        cell = cell.capitalize()
    found = _SCIENTIFIC.match(re.sub(r" spp?\b.*", "", cell))
    return found.group() if found and _is_name(cell) else ""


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
