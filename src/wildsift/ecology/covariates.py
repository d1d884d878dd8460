"""Stations' covariates, as typed in a sheet, become columns that a model can take."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.names import NO_VALUE_WORDS, class_key

Floats = NDArray[np.float64]

MAX_LEVELS = 8
MIN_STATIONS_PER_LEVEL = 2

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class UnusableCovariate(ValueError):
    """Its text completes the sentence "It is not fitted, because ..."."""


@dataclass(frozen=True)
class Covariate:
    """`columns` has a row for each station, with NaN where it has no value.

    A number is one column: less `centre`, over `scale`. Categories have a column for each but the
    first. `examples` are the rows at which psi is worth giving, by name.
    """

    name: str
    terms: list[str]
    columns: Floats
    examples: dict[str, Floats]
    centre: float = 0.0
    scale: float = 1.0

    @property
    def is_known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.columns[:, 0])


def covariate(name: str, cells: Sequence[str]) -> Covariate:
    """From a cell for each station. Raises `UnusableCovariate`."""
    texts = ["" if cell.strip().casefold() in NO_VALUE_WORDS else cell.strip() for cell in cells]
    numbers = np.array([_number(text) for text in texts])
    # A station whose deployments differ has several values, and so no one number.
    single = [at for at, text in enumerate(texts) if text and "; " not in text]
    if single and not np.isnan(numbers[single]).any():
        commas = [text for text in texts if "," in text]
        if commas and all(map(_THOUSANDS.fullmatch, commas)):
            raise UnusableCovariate(f"the comma in '{commas[0]}' may mark thousands or decimals")
        if len(np.unique(numbers[single])) > 2:
            return _measured(name, numbers)
        texts = ["" if math.isnan(number) else f"{number:g}" for number in numbers]
    elif len(np.unique(numbers[~np.isnan(numbers)])) > MAX_LEVELS:
        stray = next(texts[at] for at in single if math.isnan(numbers[at]))
        raise UnusableCovariate(f"it has numbers, and also '{stray}'")
    return _categorical(name, texts)


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number if abs(number) < 1e100 else math.nan


def _measured(name: str, numbers: Floats) -> Covariate:
    centre, scale = float(np.nanmean(numbers)), float(np.nanstd(numbers)) or 1.0
    rounded_mean = round(centre, 1 - math.floor(math.log10(scale)))
    values = np.nanmin(numbers), rounded_mean, np.nanmax(numbers)
    examples = {f"{value:g}": np.array([(value - centre) / scale]) for value in values}
    return Covariate(name, [name], ((numbers - centre) / scale)[:, None], examples, centre, scale)


def _categorical(name: str, texts: Sequence[str]) -> Covariate:
    keys = [class_key(text) or text for text in texts]
    levels = sorted(set(keys) - {""})
    if len(levels) < 2:
        raise UnusableCovariate("it does not differ between stations")
    if len(levels) > min(MAX_LEVELS, sum(map(bool, keys)) / MIN_STATIONS_PER_LEVEL):
        raise UnusableCovariate(f"it has {len(levels):,} categories, too many for the stations")
    spellings = [texts[keys.index(level)] for level in levels]
    rows = np.eye(len(levels))[:, 1:]
    unknown = np.full(len(levels) - 1, np.nan)
    columns = np.array([rows[levels.index(key)] if key else unknown for key in keys])
    terms = [f"{name} = {spelling}" for spelling in spellings[1:]]
    return Covariate(name, terms, columns, dict(zip(spellings, rows, strict=True)))
