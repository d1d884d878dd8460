"""Tell the photos that a timer took from those that an animal set off."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Flags, Values


@dataclass(frozen=True)
class Timer:
    """An animal that stays in view also fires a camera at even intervals, but not for long."""

    jitter_seconds: float = 2.0  # clocks record whole seconds, and cameras take one or two to wake
    least_intervals: int = 10
    least_span_seconds: float = 1800.0
    most_periods: int = 5  # how many of a camera's commonest intervals are tried


def on_timer(seconds: Values, longest_seconds: float) -> Flags:
    """Which times, in order, belong to a long series with one interval of at most that length.

    Other times may lie among them, as when a camera also fires on movement.
    """
    gaps = np.diff(seconds)
    gaps = gaps[(gaps > Timer.jitter_seconds) & (gaps <= longest_seconds + Timer.jitter_seconds)]
    periods, counts = np.unique(gaps.round(), return_counts=True)
    timed = np.zeros(len(seconds), bool)
    for at in np.argsort(-counts, kind="stable")[: Timer.most_periods]:
        if counts[at] > 1:
            timed |= _in_long_series(seconds, periods[at])
    return timed


def _in_long_series(seconds: Values, period: float) -> Flags:
    earlier = np.searchsorted(seconds, seconds - period - Timer.jitter_seconds)
    follows = seconds[earlier] <= seconds - period + Timer.jitter_seconds
    series: NDArray[np.intp] = np.arange(len(seconds))  # each is known by its first row
    for row in np.flatnonzero(follows):
        series[row] = series[earlier[row]]
    intervals = np.bincount(series)[series] - 1
    ends = np.zeros(len(seconds))
    np.maximum.at(ends, series, np.nan_to_num(seconds))
    spans = ends[series] - seconds[series]
    return (intervals >= Timer.least_intervals) & (spans >= Timer.least_span_seconds)


def is_even_run(seconds: Values) -> bool:
    """Whether photos that are too close together to be separate triggers came from a timer."""
    is_long = seconds[-1] - seconds[0] >= Timer.least_span_seconds
    return bool(is_long and np.ptp(np.diff(seconds)) <= Timer.jitter_seconds)
