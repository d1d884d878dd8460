"""A sheet of sampling units, such as transects: each one's count and area, and its stratum's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import FormatError
from wildsift.formats.tables import Table, read_table, write_csv
from wildsift.names import class_key

ANY_CLASS = "animal"
ONE_STRATUM = "whole area"
MOST = 1e15  # More than the Earth's square metres.
ROUNDING_SHARE = 0.005  # By which units' rounded areas may add up to more than their stratum's.

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SUM = re.compile(r"\b(sub-?)?totals?:?$|^sum:?$", re.IGNORECASE)
_REQUIRED = {
    "unit": ("transect", "unit_id", "transect_id", "plot", "block"),
    "count": (),
    "area": ("area_km2", "unit_area"),
    "stratum_area": ("stratum_area_km2",),
    "stratum_units": (),
}
_OPTIONAL = {"stratum": ("strata",), "class": ("species", "label")}


@dataclass(frozen=True)
class Stratum:
    """`units` were drawn from `units_in_all`, which cover its `area`. Areas share one measure.

    `counts` has a row for each unit and a column for each class.
    """

    name: str
    area: float
    units_in_all: float
    units: list[str]
    unit_areas: NDArray[np.float64]
    counts: NDArray[np.float64]


def read_units(path: Path) -> tuple[list[Stratum], list[str], list[str]]:
    """The strata, the classes and notes. A class that a unit does not list has none there."""
    table = read_table(path, _REQUIRED, _OPTIONAL)
    if not len(table):
        raise FormatError(f"{path} lists no unit; add a row for each transect that was flown.")
    classes = _names(table, "class", ANY_CLASS)
    strata = _names(table, "stratum", ONE_STRATUM)
    units = _names(table, "unit", "")
    numbers = {name: table.numbers(name) for name in _REQUIRED if name != "unit"}
    for row, cell in enumerate(table["count"]):  # A count may be a mean, and so have decimals.
        if _MAYBE_THOUSANDS.fullmatch(cell):
            raise table.fault(row, "count", "may be thousands or decimals; write it plain")

    counts: dict[str, dict[str, dict[str, float]]] = {}
    facts: dict[tuple[str, ...], float] = {}
    for row, (stratum, unit, name) in enumerate(zip(strata, units, classes, strict=True)):
        if _SUM.search(unit):
            raise table.fault(row, "unit", "adds up other rows; remove it")
        count = numbers["count"][row]
        if count is None or not 0 <= count < MOST:
            raise table.fault(row, "count", "is no count; write 0, or remove a unit not flown")
        for column, value in ((each, numbers[each][row]) for each in numbers if each != "count"):
            whose = (column, stratum, unit) if column == "area" else (column, stratum)
            if value is None and whose in facts:  # People write it once, on the first row.
                continue
            if value is None or not 1 / MOST < value < MOST:
                raise table.fault(row, column, "must be a number above 0; correct it")
            if facts.setdefault(whose, value) != value:
                raise table.fault(row, column, f"differs from an earlier row of {whose[-1]}")
        by_class = counts.setdefault(stratum, {}).setdefault(unit, {})
        if name in by_class:
            raise table.fault(row, "unit", "is listed twice; add its counts up in one row")
        by_class[name] = count

    names = list(dict.fromkeys(classes))
    result = [
        Stratum(
            name=stratum,
            area=facts["stratum_area", stratum],
            units_in_all=facts["stratum_units", stratum],
            units=list(by_unit),
            unit_areas=np.array([facts["area", stratum, unit] for unit in by_unit]),
            counts=np.array([[each.get(name, 0.0) for name in names] for each in by_unit.values()]),
        )
        for stratum, by_unit in counts.items()
    ]
    for each in result:
        _check(path, each)
    return result, names, table.notes


def write_units(path: Path, strata: Sequence[Stratum], classes: Sequence[str]) -> None:
    """Write a sheet that `read_units` takes."""
    rows = [
        [
            each.name,
            unit,
            f"{count:.8g}",
            f"{area:.8g}",
            f"{each.area:.8g}",
            f"{each.units_in_all:.8g}",
            name,
        ]
        for each in strata
        for unit, area, counts in zip(each.units, each.unit_areas, each.counts, strict=True)
        for name, count in zip(classes, counts, strict=True)
    ]
    write_csv(path, ["stratum", *_REQUIRED, "class"], rows)


def _names(table: Table, column: str, default: str) -> list[str]:
    """A column of names, each in the first of its spellings."""
    if column not in table:
        return [default] * len(table)
    spellings: dict[str, str] = {}
    for row, name in enumerate(table[column]):
        if not name:
            raise table.fault(row, column, "is blank; fill it in on every row")
    return [spellings.setdefault(class_key(name), name) for name in table[column]]


def _check(path: Path, stratum: Stratum) -> None:
    if len(stratum.units) > stratum.units_in_all:
        raise FormatError(
            f"{path} lists {len(stratum.units):,} units of {stratum.name}, but stratum_units is "
            f"{stratum.units_in_all:g}; give the number that would cover the whole stratum."
        )
    if stratum.unit_areas.sum() > stratum.area * (1 + ROUNDING_SHARE):
        raise FormatError(
            f"In {path}, the units of {stratum.name} cover {stratum.unit_areas.sum():g}, more than "
            f"its stratum_area of {stratum.area:g}; give both in one measure, such as km2."
        )
