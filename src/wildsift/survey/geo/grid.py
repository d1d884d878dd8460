"""The square cells of a survey's map. All lengths are metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from wildsift.errors import WildsiftError
from wildsift.survey.geo.ground import Places
from wildsift.survey.geo.proximity import RULES, Values
from wildsift.survey.geo.sightings import Shapes


def round_lengths() -> Values:
    """1, 2, 5, 10, 20 and so on."""
    return np.outer(10.0 ** np.arange(8), [1, 2, 5]).ravel()


@dataclass(frozen=True)
class Grid:
    """Square cells, with row 0 in the south."""

    corner_m: Values
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, places_m: Places, cell_m: float | None = None) -> "Grid":
        """The grid that holds every place. The default cell is 1, 2 or 5 times a power of ten."""
        low, high = places_m.min(0), places_m.max(0)
        if cell_m is None:
            least_m = max((high - low).max() / RULES.cells_across, RULES.least_cell_m)
            cell_m = float(round_lengths()[round_lengths() >= least_m][0])
        corner = np.floor(low / cell_m) * cell_m
        columns, rows = (high - corner) // cell_m + 1
        if rows * columns > RULES.max_cells:
            raise WildsiftError(
                f"Cells of {cell_m:g} m would make a grid of {rows * columns:,.0f}, over the limit "
                f"of {RULES.max_cells:,}; choose a larger --cell-m."
            )
        return cls(corner, cell_m, (int(rows), int(columns)))

    def sum(self, places_m: Places, weights: Values | None = None) -> Values:
        """The number of places in each cell, or the sum of their weights."""
        columns, rows = ((places_m - self.corner_m) // self.cell_m).astype(int).T
        cells = np.ravel_multi_index((rows, columns), self.shape, mode="clip")
        return np.bincount(cells, weights, np.prod(self.shape)).reshape(self.shape).astype(float)

    @cached_property
    def cells_m(self) -> Shapes:
        rows, columns = np.indices(self.shape)
        west, south = (
            self.corner_m[0] + columns * self.cell_m,
            self.corner_m[1] + rows * self.cell_m,
        )
        return shapely.box(west, south, west + self.cell_m, south + self.cell_m)

    def cut(self, ground_m: shapely.Geometry) -> Shapes:
        """The part of some ground that lies in each cell."""
        # A row at a time, so that each cell meets only a little of a long outline.
        return np.array(
            [
                shapely.intersection(row, ground_m & shapely.box(*shapely.total_bounds(row)))
                for row in self.cells_m
            ]
        )
