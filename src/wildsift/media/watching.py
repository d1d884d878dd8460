"""Notice what passes between a video's sampled frames, as an animal does in a time-lapse."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Floats

TIME_LAPSE_SUFFIXES = frozenset({"tls", "tlv"})  # Browning's and Day 6's names for an AVI


class Watch(Enum):
    """In which videos every frame is decoded. One with sound was most likely shot in real time."""

    NONE = auto()
    TIME_LAPSE = auto()
    SILENT = auto()
    ALL = auto()

    def covers(self, suffix: str, has_sound: bool, frame_rate: float | None) -> bool:
        if self is Watch.NONE:
            return False
        if self is Watch.ALL or suffix in TIME_LAPSE_SUFFIXES:
            return True
        is_slow = (frame_rate or 0) < Watching.least_real_time_rate
        return not has_sound and (self is Watch.SILENT or is_slow)


@dataclass(frozen=True)
class Watching:
    least_real_time_rate: float = 15.0  # the slowest that trail cameras film at
    side_px: int = 96  # an animal of 0.25% of the frame is still 4 px across
    dark_level: float = 10.0  # added before the logarithm, so that noise in shadows stays small
    change: float = 0.07  # of log brightness: the least that a burst's frames count as movement


class Watcher:
    """Is shown every frame in turn, and says which to look at besides the sampled ones.

    Those are the first that differs from each sampled frame, and each in which something appears,
    leaves or leaps. Steady movement changes only thin edges from one frame to the next, so an
    ordinary video gives few.
    """

    def __init__(self) -> None:
        self._sampled: Floats | None = None
        self._previous: Floats | None = None

    def wants(self, grey: NDArray[np.uint8], is_sampled: bool) -> bool:
        """`grey` is the frame at `Watching.side_px` square."""
        now = np.log(grey + np.float32(Watching.dark_level))
        previous, self._previous = self._previous, now
        if is_sampled or previous is None:
            self._sampled = now
            return True
        if self._sampled is not None and _changed(now, self._sampled).any():
            self._sampled = None
            return True
        changed = _changed(now, previous)
        in_pairs = changed[1:] & changed[:-1]
        return bool((in_pairs[:, 1:] & in_pairs[:, :-1]).any())


def _changed(one: Floats, other: Floats) -> NDArray[np.bool_]:
    return np.abs(one - other) >= Watching.change
