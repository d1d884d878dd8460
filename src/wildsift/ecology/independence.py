"""Independent events, effort and detection histories, as camtrapR defines them."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
Spans = NDArray[np.float64]
"""Rows of start and end, in seconds."""

DAY_SECONDS = 86_400


class Since(StrEnum):
    """What the gap before an independent record is measured from."""

    LAST_RECORD = "last-record"
    LAST_INDEPENDENT = "last-independent"


def independent(seconds: Seconds, gap_seconds: float, since: Since) -> NDArray[np.bool_]:
    """Which of one station's records of one species, in time order, start an event.

    A gap equal to `gap_seconds` is enough. Records of the same second are always one event.
    """
    gap_seconds = max(gap_seconds, 1e-3)
    if since is Since.LAST_RECORD:
        return np.diff(seconds, prepend=-np.inf) >= gap_seconds
    starts = np.zeros(len(seconds), bool)
    # For each record, the first one that is at least the gap later.
    following = np.searchsorted(seconds, seconds + gap_seconds).tolist()
    at = 0
    while at < len(seconds):
        starts[at] = True
        at = following[at]
    return starts


def merged(spans: Spans) -> Spans:
    """The time that any of `spans` covers, as spans in order that do not touch."""
    spans = spans[spans[:, 1] > spans[:, 0]]
    spans = spans[spans[:, 0].argsort()]
    reach = np.maximum.accumulate(spans[:, 1])
    # A span opens a run if it starts after all the earlier ones end.
    opens_run = spans[:, 0] > np.append(-np.inf, reach)[:-1]
    closes_run = np.roll(opens_run, -1)
    return np.column_stack([spans[opens_run, 0], reach[closes_run]])


def days(spans: Spans) -> float:
    """The days that `spans` cover, with any overlap counted once."""
    return float(np.diff(merged(spans)).sum()) / DAY_SECONDS


def effort_by_occasion(spans: Spans, edges: Seconds) -> NDArray[np.float64]:
    """The days of `spans` between each edge and the next."""
    clipped = merged(spans)[:, :, None].clip(edges[:-1], edges[1:])
    return (clipped[:, 1] - clipped[:, 0]).sum(axis=0) / DAY_SECONDS


def detection_history(
    seconds: Seconds, effort_days: NDArray[np.float64], edges: Seconds
) -> NDArray[np.float64]:
    """For each occasion, 1 with a record, 0 without, and NaN where no camera was working."""
    detected = np.diff(np.searchsorted(np.sort(seconds), edges)) > 0
    return np.where(detected, 1.0, np.where(effort_days > 0, 0.0, np.nan))
