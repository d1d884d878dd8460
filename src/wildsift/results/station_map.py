"""Lay stations out on a map that needs no network, and shows no coordinates."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wildsift.formats.traps.stations import METRES_PER_DEGREE, Station

WIDTH_PX, TALLEST_PX = 900, 520
_MARGIN_PX = 60
_LEAST_SPAN_M = 500
_RADII_PX = 4, 14
_LETTER_PX, _LINE_PX = 7, 13


class Dot(NamedTuple):
    """`value` is what its area shows. One whose name would cover another's is not `is_named`."""

    station: str
    x: float
    y: float
    radius: float
    value: float
    is_named: bool


class StationMap(NamedTuple):
    """For the macro `station_map` in `templates/station_map.html`. North is up."""

    dots: list[Dot]
    unplaced: list[str]
    width: int
    height: int
    scale_px: float
    scale_text: str


def station_map(stations: Iterable[Station], values: Mapping[str, float]) -> StationMap | None:
    """A dot for each station that has a position, sized by its value; None if none has."""
    stations = list(stations)
    degrees = {
        each.name: (each.longitude, each.latitude)
        for each in stations
        if each.latitude is not None and each.longitude is not None
    }
    if not degrees:
        return None
    points = _in_metres(degrees)
    easts, norths = zip(*points.values(), strict=True)
    wide_m, tall_m = (max(max(side) - min(side), _LEAST_SPAN_M) for side in (easts, norths))
    px_per_m = min((WIDTH_PX - 4 * _MARGIN_PX) / wide_m, (TALLEST_PX - 2 * _MARGIN_PX) / tall_m)
    height = round(tall_m * px_per_m) + 2 * _MARGIN_PX
    middle_east, middle_north = ((max(side) + min(side)) / 2 for side in (easts, norths))
    most = max(values.values(), default=0) or 1
    dots: list[Dot] = []
    for name, (east, north) in points.items():
        x = round(WIDTH_PX / 2 + (east - middle_east) * px_per_m, 1)
        y = round(height / 2 - (north - middle_north) * px_per_m, 1)
        value = values.get(name, 0)
        radius = round(max(_RADII_PX[1] * math.sqrt(value / most), _RADII_PX[0]), 1)
        is_clear = not any(_covers(dot, name, x, y) for dot in dots if dot.is_named)
        dots.append(Dot(name, x, y, radius, value, is_clear))
    scale_m = _round_length(WIDTH_PX / 5 / px_per_m)
    text = f"{scale_m / 1000:,g} km" if scale_m >= 1000 else f"{scale_m:g} m"
    unplaced = [each.name for each in stations if each.name not in degrees]
    return StationMap(dots, unplaced, WIDTH_PX, height, round(scale_m * px_per_m, 1), text)


def _in_metres(degrees: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """East and north of the first, also across the antimeridian."""
    first_longitude, _ = next(iter(degrees.values()))
    middle = sum(latitude for _, latitude in degrees.values()) / len(degrees)
    east_m = METRES_PER_DEGREE * math.cos(math.radians(middle))
    return {
        name: (((longitude - first_longitude + 180) % 360 - 180) * east_m, lat * METRES_PER_DEGREE)
        for name, (longitude, lat) in degrees.items()
    }


def _covers(dot: Dot, name: str, x: float, y: float) -> bool:
    reach = _LETTER_PX * (len(name) + len(dot.station)) / 2
    return abs(dot.y - y) < _LINE_PX + _RADII_PX[1] and abs(dot.x - x) < reach


def _round_length(longest_m: float) -> float:
    power = 10 ** math.floor(math.log10(longest_m))
    return max(step * power for step in (1, 2, 5) if step * power <= longest_m)
