"""The season that is analysed, and its occasions at each station."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wildsift.ecology import independence
from wildsift.ecology.independence import DAY_SECONDS, Seconds, Spans

_SLACK_DAYS = 1e-3  # a camera fetched at 23:59 worked the whole day


class Start(StrEnum):
    """Whose first day the first occasion starts on."""

    STUDY = "study"
    STATION = "station"


@dataclass(frozen=True)
class Season:
    """From the start of its `first` day to the end of its `last`. Either may be open."""

    first: date | None = None
    last: date | None = None

    def holds(self, moment: str) -> bool:
        """Whether an ISO time falls in it."""
        first, last = self._days
        return first <= moment[:10] <= last

    @cached_property
    def _days(self) -> tuple[str, str]:
        return (self.first or date.min).isoformat(), (self.last or date.max).isoformat()

    @property
    def bounds(self) -> Seconds:
        return np.array(self._days, "datetime64[s]").astype(float) + np.array([0, DAY_SECONDS])

    def __str__(self) -> str:
        ends = ("from", self.first), ("to", self.last)
        return " ".join(f"{word} {day}" for word, day in ends if day)


WHOLE_STUDY = Season()


def occasion_edges(
    times: Mapping[str, Seconds], days: int, start: Start, season: Season
) -> dict[str, Seconds]:
    """Each station's bounds of equally many occasions, which hold all its `times`.

    Occasions start at midnight. Common ones are in step with the season's first day.
    """
    known = {station: each // DAY_SECONDS for station, each in times.items() if len(each)}
    if not known:
        return {station: np.zeros(1) for station in times}
    first = min(each.min() for each in known.values())
    if season.first and start is Start.STUDY:
        first -= (first - season.bounds[0] // DAY_SECONDS) % days
    firsts = dict.fromkeys(times, first)
    if start is Start.STATION:
        firsts |= {station: each.min() for station, each in known.items()}
    count = max((each.max() - firsts[station]) // days for station, each in known.items()) + 1
    steps = days * np.arange(count + 1)
    return {station: (day + steps) * DAY_SECONDS for station, day in firsts.items()}


def moments_of(spans: Spans) -> Seconds:
    """The first and last moment of each. One that ends at midnight has none of the next day."""
    return (spans - [0, 1e-3]).ravel()


def dates_of(edges: Seconds) -> list[str]:
    """The day on which each occasion starts."""
    return np.datetime_as_string(edges[:-1].astype("datetime64[s]"), "D").tolist()


def default_least_effort(occasion_days: int) -> float:
    """A day, so that the morning on which a camera was fetched is no occasion of its own."""
    return min(1.0, occasion_days / 2)


def history(
    seconds: Seconds, effort_days: NDArray[np.float64], edges: Seconds, least_days: float | None
) -> NDArray[np.float64]:
    """1, 0 or NaN for each occasion. One with under `least_days` of effort is NaN.

    With None, no detection is lost, and only a 0 needs the default effort.
    """
    cells = independence.detection_history(seconds, effort_days, edges)
    if least_days is not None:
        return np.where(effort_days + _SLACK_DAYS < least_days, np.nan, cells)
    if len(cells):
        least_days = default_least_effort(round((edges[1] - edges[0]) / DAY_SECONDS))
        cells[(effort_days + _SLACK_DAYS < least_days) & (cells == 0)] = np.nan
    return cells
