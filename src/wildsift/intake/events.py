"""Group one camera's files into events and bursts."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.intake.time_lapse import is_even_run, on_timer


@dataclass(frozen=True)
class Grouping:
    event_gap_seconds: float = 300.0  # the usual rule in the field
    burst_gap_seconds: float = 10.0  # cameras shoot bursts 1-3 s apart, and light holds this long
    max_burst_frames: int = 10  # the longest burst that cameras offer; bounds memory


def group(
    seconds: NDArray[np.float64], is_video: NDArray[np.bool_], rule: Grouping
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the events and bursts of files in time order, each from 0.

    A file whose time is NaN is an event of its own, and a video is a burst of its own. So that a
    time-lapse is not one endless event, each of its bursts is one.
    """
    gaps = np.diff(seconds, prepend=np.nan)
    starts_event = ~(gaps <= rule.event_gap_seconds)  # Unlike `>`, this is true of NaN.
    triggers = np.flatnonzero(starts_event | (gaps > rule.burst_gap_seconds))
    starts_event[triggers] |= _parted_by_timer(seconds[triggers], rule.event_gap_seconds)
    follows_video = np.roll(is_video, 1)
    starts_burst = starts_event | (gaps > rule.burst_gap_seconds) | is_video | follows_video
    edges = np.append(np.flatnonzero(starts_burst), len(seconds))
    for first, length in zip(edges, np.diff(edges), strict=False):
        if length > rule.max_burst_frames:  # split evenly, so that no part is a single shot
            parts = math.ceil(length / rule.max_burst_frames)
            starts = first + np.arange(parts) * length // parts
            starts_burst[starts] = True
            starts_event[starts] |= is_even_run(seconds[first : first + length])
    return np.cumsum(starts_event) - 1, np.cumsum(starts_burst) - 1


def _parted_by_timer(seconds: NDArray[np.float64], gap_seconds: float) -> NDArray[np.bool_]:
    """Which triggers start an event because a timer's shots join nothing together.

    One that falls in the middle of an animal's visit stays in that visit.
    """
    timed = on_timer(seconds, gap_seconds)
    untimed_before = np.fmax.accumulate(np.where(timed, -np.inf, seconds))
    untimed_after = np.fmin.accumulate(np.where(timed, np.inf, seconds)[::-1])[::-1]
    in_visit = untimed_after - np.roll(untimed_before, 1) <= gap_seconds
    return (timed | np.roll(timed, 1)) & ~in_visit
