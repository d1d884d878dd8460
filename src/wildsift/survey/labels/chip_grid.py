"""How a frame is divided into the chips that a person checks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import ceil
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import WildsiftError
from wildsift.evaluate.overlap import centres
from wildsift.records import Floats

# The largest chip, which a laptop shows at full resolution. Checked chips are stored by number,
# so a change to this would move them.
CHIP_PX = 640
MARGIN_PX = 96  # shown around a chip, so that an animal on its edge is seen whole

Window = tuple[int, int, int, int]


@dataclass(frozen=True)
class ChipGrid:
    """The equal chips of one frame. They are numbered in rows, from 0."""

    width_px: int
    height_px: int

    @classmethod
    def of(cls, file: Row) -> "ChipGrid":
        return cls(file["width_px"] or 0, file["height_px"] or 0)

    @property
    def across(self) -> int:
        return ceil(self.width_px / CHIP_PX)

    @property
    def down(self) -> int:
        return ceil(self.height_px / CHIP_PX)

    def __len__(self) -> int:
        return self.across * self.down

    def numbers(self, xyxy_px: Floats | NDArray[np.float64]) -> NDArray[np.intp]:
        """For each box, the chip that holds its centre, or the nearest."""
        counts = np.array([self.across, self.down])
        cells = centres(xyxy_px.astype(np.float32)) * counts / (self.width_px, self.height_px)
        columns, rows = cells.astype(np.intp).clip(0, counts - 1).T
        return rows * self.across + columns

    def number(self, xyxy_px: Sequence[float]) -> int:
        return int(self.numbers(np.array([xyxy_px], np.float32))[0])

    def holds(self, numbers: Collection[int], xyxy_px: Floats) -> NDArray[np.bool_]:
        """For each box, whether it belongs to one of those chips."""
        return np.isin(self.numbers(xyxy_px), list(numbers))

    def window(self, number: int, margin: bool = False) -> Window:
        if not 0 <= number < len(self):
            raise WildsiftError("That frame has no such chip; reload the page.")
        row, column = divmod(number, self.across)
        more = MARGIN_PX if margin else 0
        return (
            max(column * self.width_px // self.across - more, 0),
            max(row * self.height_px // self.down - more, 0),
            min((column + 1) * self.width_px // self.across + more, self.width_px),
            min((row + 1) * self.height_px // self.down + more, self.height_px),
        )
