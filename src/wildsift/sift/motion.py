"""Pixel change within a burst."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from wildsift.records import Floats, Pixels


@dataclass(frozen=True)
class Motion:
    side_px: int = 128  # an animal of 0.25% of the frame is still 6 px across
    dark_level: float = 10.0  # added before the logarithm, so that noise in shadows stays small
    blur_px: float = 1.0  # keeps small animals, and averages out single noisy pixels


def log_brightness(frames: Sequence[Pixels]) -> Floats:
    """Small maps in which a change of exposure is an offset, by day and night alike."""
    size = (Motion.side_px, Motion.side_px)
    grey = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32) for frame in frames]
    small = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in grey])
    return np.log(small + np.float32(Motion.dark_level))


def motion_maps(brightness: Floats) -> Floats:
    """How far each frame of a burst is from the burst's median, at each place.

    With an even count a frame must agree with both middle values, since either may be the animal.
    """
    count = len(brightness)
    sample = brightness[:, ::4, ::4].reshape(count, -1)
    exposure = np.median(sample - np.median(sample, axis=0), axis=1)
    levelled = brightness - exposure[:, None, None]
    ordered = np.sort(levelled, axis=0)
    change = np.maximum(levelled - ordered[(count - 1) // 2], ordered[count // 2] - levelled)
    return np.stack([cv2.GaussianBlur(each, (0, 0), Motion.blur_px) for each in change])
