"""How the values of a deep orthomosaic become 8 bits: one choice for the whole of it."""

from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift.media.levels import warmth

BRIGHTEST_SHARE = 1e-4  # Of the pixels: glints and hot pixels, which may be cut off.
MAX_REFLECTANCE = 1.5  # Sunlit snow passes 1.


@dataclass(frozen=True)
class Brightness:
    white: float = 255.0

    def apply(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        if values.dtype == np.uint8:
            return values
        return _bytes(np.multiply(values, 255 / self.white, dtype=np.float32))


@dataclass(frozen=True)
class Warmth:
    """Against the ground's own, so the same in degrees, centikelvin or a sensor's counts.

    `spread` is the range of the middle four fifths of the values, which animals barely move.
    """

    middle: float
    spread: float

    def apply(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        return _bytes(warmth(values, self.middle, self.spread))


Levels = Brightness | Warmth


def levels_of(sample: NDArray[Any]) -> Levels:
    """`sample` has a row for each band. Grey is taken for temperature.

    Colour keeps the range that its sensor fills: 0 to 1, or 8, 10, 12 and so on to 32 bits.
    """
    if not sample.size:
        return Brightness()
    if (sample == sample[0]).all():
        values = sample[0].astype(np.float64)
        cool, middle, warm = np.quantile(values, [0.1, 0.5, 0.9]).tolist()
        return Warmth(middle, warm - cool or float(values.std()) or 1.0)
    peak = float(np.quantile(sample, 1 - BRIGHTEST_SHARE))
    if sample.dtype.kind == "f" and 0 < peak <= MAX_REFLECTANCE:
        return Brightness(min(4.0 ** ceil(log(peak, 4)), 1))
    return Brightness(max(4.0 ** ceil(log(max(peak, 0) + 1, 4)), 256) - 1)


def _bytes(shades: NDArray[np.floating]) -> NDArray[np.uint8]:
    """What is not a number is black."""
    return np.fmin(np.fmax(shades, 0), 255).round().astype(np.uint8)
