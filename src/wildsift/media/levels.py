"""Grey pictures of 16 or 32 bits as 8 bits, whether they hold brightness or temperature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Floats


@dataclass(frozen=True)
class Thermal:
    """The scene's spread is the range of its middle four fifths, which an animal barely moves."""

    most_spread_degrees: float = 64.0  # no ground spans more; a photo from 0 to 255 does
    least_offset_spreads: float = 4.0  # kelvin and raw counts lie far above zero; shadows do not
    scene_grey: float = 90.0  # leaves more room for what is warmer than the ground
    greys_per_spread: float = 40.0


def warmth(levels: NDArray[Any], middle: float, spread: float) -> NDArray[Any]:
    """Greys against the scene's own temperature, so the same in degrees, kelvin or raw counts."""
    spreads = np.subtract(levels, middle, dtype=np.float32) / spread
    return Thermal.scene_grey + Thermal.greys_per_spread * np.arcsinh(spreads)


def to_grey(levels: Floats, is_float: bool) -> NDArray[np.uint8]:
    """Brightness keeps its scale. Temperature, in any unit, is shown against the scene's own."""
    is_known = np.abs(levels) < 1e30  # Mapping programs mark gaps with NaN or the largest number.
    known = levels[is_known]
    if not known.size:
        return np.zeros(levels.shape, np.uint8)
    peak = max(float(known.max()), 0)
    low, middle, high = map(float, np.percentile(known[:: known.size // 10**6 + 1], [10, 50, 90]))
    spread = high - low
    is_fraction = is_float and peak <= 1 and low >= 0
    is_degrees = is_float and (low < 0 or spread < Thermal.most_spread_degrees)
    is_offset = low > Thermal.least_offset_spreads * spread and peak > 255
    spread = spread or float(known.std(dtype=np.float64))
    if spread and not is_fraction and (is_degrees or is_offset):
        grey = warmth(np.where(is_known, levels, middle), middle, spread)
    else:  # Sensors fill only 10 to 14 of the 16 bits, and Pillow would clip at 255.
        white = 1 if is_fraction else 2 ** max(int(peak).bit_length(), 8) - 1
        grey = np.where(is_known, levels, 0) * (255 / white)
    return grey.clip(0, 255).round().astype(np.uint8)
