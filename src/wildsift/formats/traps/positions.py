"""The positions in a deployments sheet: degrees as a GPS shows them, UTM, or another grid."""

import functools
import math
import re
from collections.abc import Callable

import numpy as np

from wildsift.errors import FormatError
from wildsift.formats.tables import Table
from wildsift.names import NO_VALUE_WORDS
from wildsift.records import Values

Position = tuple[float, float]
"""Latitude and longitude, in WGS84 degrees."""

# A hemisphere or minus sign, degrees, perhaps minutes and seconds, and perhaps a hemisphere.
_ANGLE = re.compile(
    r"([NSEW-]?) ?(\d+(?:\.\d+)?) ?[°º]?"
    r"(?:(?<=[ °º]) ?([0-5]?\d(?:\.\d+)?) ?['\u2032\u2019]?"
    r"(?:(?<=[ '\u2032\u2019]) ?([0-5]?\d(?:\.\d+)?) ?(?:[\"\u2033\u201d]|'')?)?)? ?([NSEW]?)"
)
_UTM = re.compile(r"(?:WGS ?84 ?/? ?)?(?:UTM ?)?(?:ZONE ?)?(\d\d?) ?(NORTH|SOUTH|[C-HJ-NP-X])?")
_EPSG = re.compile(r"(?:EPSG[ :]*)?(\d{4,5})")
_BAND_S_NORTHINGS = 3_540_000, 4_435_000  # 32 to 40 degrees north
_UTM_EASTINGS = 100_000, 900_000
_HOW = "write it like 33 north, 33T or EPSG:32633"
_DEGREES = ("", "dd", "deg", "degrees", "decimal", "decimal degrees", "wgs84")


def _headings(names: tuple[str, ...], units: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name} {unit}" for unit in units for name in names)


def _grid_headings(word: str, *letters: str) -> tuple[str, ...]:
    marked = [each for name in (word, *letters) for each in (f"utm {name}", f"{name} utm")]
    plain = word, f"{letters[0]} coord", f"{letters[0]} coordinate", letters[0]
    return _headings((*marked, *plain), ("", "m"))


COLUMNS = {
    "latitude": ("decimal latitude", *_headings(("latitude", "lat"), _DEGREES)),
    "longitude": ("decimal longitude", *_headings(("longitude", "lon", "long", "lng"), _DEGREES)),
    "easting": _grid_headings("easting", "x", "e", "east"),
    "northing": _grid_headings("northing", "y", "n", "north"),
    "utm zone": ("epsg", "epsg code", "crs", "grid zone", "zone utm"),
    "hemisphere": (),
}
LOOSE_ZONE = "zone"
"""A heading that means the UTM zone only beside eastings."""


def read_positions(table: Table, crs: str | None) -> tuple[list[Position | None], list[str]]:
    """Each row's position, and notes. `crs` is the grid of the rows that name none."""
    positions = _pairs(table, _degrees(table, "latitude", "NS"), _degrees(table, "longitude", "EW"))
    if all(positions) or not ("easting" in table or "northing" in table):
        return positions, []
    northings, eastings = _grid_numbers(table)
    grid = _pairs(table, northings, eastings, "northing", "easting")
    unplaced = 0
    for row, point in enumerate(grid):
        if point is None or positions[row]:
            continue
        northing, easting = point
        zone = table["utm zone"][row]
        if zone.casefold() not in NO_VALUE_WORDS:
            side = {"n": " north", "s": " south"}.get(table["hemisphere"][row][:1].lower(), "")
            try:
                positions[row] = _converted(
                    zone + side if zone.isdigit() else zone, easting, northing
                )
            except ValueError as error:
                raise table.fault(row, "utm zone", str(error)) from error
        elif crs:
            try:
                positions[row] = _converted(crs, easting, northing)
            except ValueError as error:
                line = table.lines[row]
                raise FormatError(f"{table.path}, line {line}: --crs {crs} {error}.") from error
        elif abs(northing) <= 90 and abs(easting) <= 180:
            positions[row] = point
        else:
            unplaced += 1
    note = (
        f"Warning: {unplaced:,} rows have an easting and a northing but no zone, so they have no"
        " position; add a column `utm zone`, or give --crs such as 33T or EPSG:32633."
    )
    return positions, [note] if unplaced else []


def _grid_numbers(table: Table) -> tuple[list[float | None], list[float | None]]:
    """Northings and eastings. One of millions shows whether a mark parts their thousands."""
    columns = {name: table[name] for name in ("northing", "easting")}
    for mark in ",.":
        if any(cell.count(mark) > 1 for cell in columns["northing"]):
            columns = {name: [c.replace(mark, "") for c in own] for name, own in columns.items()}
    plain = Table(table.path, table.lines, columns)
    return plain.numbers("northing"), plain.numbers("easting")


def _pairs(
    table: Table,
    firsts: list[float | None],
    seconds: list[float | None],
    first_name: str = "latitude",
    second_name: str = "longitude",
) -> list[Position | None]:
    pairs: list[Position | None] = []
    for row, (first, second) in enumerate(zip(firsts, seconds, strict=True)):
        if (first is None) != (second is None):
            lacking = first_name if first is None else second_name
            raise table.fault(row, lacking, "is no position; give both coordinates or neither")
        pairs.append(None if first is None or second is None else (first, second))
    return pairs


def _converted(grid: str, easting: float, northing: float) -> Position:
    """Raises ValueError with what is wrong with `grid`."""
    text = " ".join(grid.upper().split())
    if utm := _UTM.fullmatch(text):
        code = _utm_code(int(utm[1]), utm[2], northing)
        if not (_UTM_EASTINGS[0] <= easting <= _UTM_EASTINGS[1] and 0 <= northing <= 10_000_000):
            raise ValueError("cannot hold that point; check that its columns are not swapped")
    elif epsg := _EPSG.match(text):
        code = int(epsg[1])
    else:
        raise ValueError(f"is no grid; {_HOW}")
    longitude, latitude = _to_degrees(code)(easting, northing)
    if not (math.isfinite(longitude) and abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ValueError("cannot hold that point; check the easting and northing")
    return round(latitude, 6), round(longitude, 6)


def in_metres(positions: Values) -> tuple[Values, str]:
    """Rows of latitude and longitude as x and y in the UTM zone of their middle, and its name."""
    from pyproj import Transformer

    latitudes, longitudes = positions.T
    middle = np.angle(np.exp(1j * np.radians(longitudes)).sum(), deg=True)  # also across 180
    side = "SOUTH" if latitudes.mean() < 0 else "NORTH"
    code = _utm_code(int((middle + 180) // 6) % 60 + 1, side, 0)
    to_grid = Transformer.from_crs(4326, code, always_xy=True)
    return np.column_stack(to_grid.transform(longitudes, latitudes)), f"EPSG:{code}"


def _utm_code(zone: int, side: str | None, northing: float) -> int:
    """A GPS shows a band of latitude, from C to X, so its S lies north of the equator."""
    if not 1 <= zone <= 60:
        raise ValueError(f"is no grid; {_HOW}")
    if side is None or (side == "S" and _BAND_S_NORTHINGS[0] < northing < _BAND_S_NORTHINGS[1]):
        raise ValueError(f"may be either side of the equator; write {zone} north or {zone} south")
    is_south = side in ("S", "SOUTH") or side < "N"
    return (32700 if is_south else 32600) + zone


@functools.cache
def _to_degrees(epsg: int) -> Callable[[float, float], tuple[float, float]]:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(epsg, 4326, always_xy=True).transform
    except ProjError as error:
        raise ValueError(f"is no known grid; {_HOW}") from error


def _degrees(table: Table, column: str, sides: str) -> list[float | None]:
    # No coordinate has thousands, so a comma in one is decimal.
    cells = [_decimal(cell.replace(",", "."), sides) for cell in table[column]]
    values = Table(table.path, table.lines, {column: cells}).numbers(column)
    limit = 90 if sides == "NS" else 180
    for row, value in enumerate(values):
        if value is not None and abs(value) > limit:
            remedy = "give WGS84 decimal degrees, or head the columns easting and northing"
            raise table.fault(row, column, f"is out of range; {remedy}")
    return values


def _decimal(text: str, sides: str) -> str:
    """An angle as a GPS shows it, such as `45°07'24"S`, in decimal degrees; other text as it is."""
    match = _ANGLE.fullmatch(" ".join(text.upper().split()))
    if not match or (side := match[1] + match[5]) not in ("", "-", *sides):
        return text
    parts = [part for part in match.group(2, 3, 4) if part]
    if any("." in part for part in parts[:-1]):
        return text
    degrees = sum(float(part) / 60**at for at, part in enumerate(parts))
    return str(-degrees if side in ("-", sides[1]) else degrees)
