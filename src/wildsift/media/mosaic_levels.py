"""Which values of a deep orthomosaic are black and white: one choice for the whole of it."""

from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

BRIGHTEST_SHARE = 1e-4  # Of the pixels: glints and hot pixels, which may be cut off.
COLDEST_SHARE = 1e-3
MAX_REFLECTANCE = 1.5  # Sunlit snow passes 1.
# White lies this many standard deviations of the ground above its middle. The least keeps ground
# without animals grey; the most keeps a fire from flattening all else.
MIN_WHITE_SIGMAS, MAX_WHITE_SIGMAS = 6.0, 30.0


@dataclass(frozen=True)
class Levels:
    black: float = 0.0
    white: float = 255.0

    def apply(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        """Values from 0 to 255. What is not a number is black."""
        if values.dtype == np.uint8 and self == Levels():
            return values
        with np.errstate(over="ignore", invalid="ignore"):
            shades = np.subtract(values, self.black, dtype=np.float32)
            shades *= 255 / (self.white - self.black)
        return np.fmin(np.fmax(shades, 0), 255).round().astype(np.uint8)


def colour_levels(sample: NDArray[Any]) -> Levels:
    """The range that the sensor fills: 0 to 1, or 8, 10, 12 and so on to 32 bits."""
    peak = float(np.quantile(sample, 1 - BRIGHTEST_SHARE))
    if sample.dtype.kind == "f" and 0 < peak <= MAX_REFLECTANCE:
        return Levels(0, min(4.0 ** ceil(log(peak, 4)), 1))
    return Levels(0, max(4.0 ** ceil(log(max(peak, 0) + 1, 4)), 256) - 1)


def thermal_levels(sample: NDArray[Any]) -> Levels:
    """Grey ground and white warmth, the same in degrees, centikelvin or a sensor's own units."""
    shares = [COLDEST_SHARE, 0.16, 0.5, 0.84, 1 - BRIGHTEST_SHARE]
    coldest, cool, middle, warm, warmest = np.quantile(sample.astype(np.float64), shares)
    sigma = (warm - cool) / 2 or (warmest - coldest) / MIN_WHITE_SIGMAS or 1.0
    white = np.clip(warmest, middle + MIN_WHITE_SIGMAS * sigma, middle + MAX_WHITE_SIGMAS * sigma)
    return Levels(float(max(coldest, middle - MIN_WHITE_SIGMAS * sigma)), float(white))
