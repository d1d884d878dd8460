"""A survey's animals as a map: the ground that was covered, densities and proximity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from wildsift.formats.classes import HUMAN_ACTIVITY, LIVESTOCK, WILDLIFE
from wildsift.survey.geo import proximity
from wildsift.survey.geo.detections import SurveyFrame
from wildsift.survey.geo.grid import Grid
from wildsift.survey.geo.proximity import RULES, Values
from wildsift.survey.geo.sightings import Shapes, Sightings, locate

M2_A_KM2 = 1e6


@dataclass(frozen=True)
class SurveyMap:
    """`groups` and `distances_m` have a row for each sighting; the rest, a value for each cell.

    Distances are NaN but for wildlife, and when none of the other group was found.
    """

    sightings: Sightings
    groups: NDArray[np.str_]
    distances_m: dict[str, Values]
    ground_m: shapely.Geometry  # All that undamaged frames show.
    grid: Grid
    visited: NDArray[np.bool_]  # Whether any frame or animal is known to be in the cell.

    @cached_property
    def pieces_m(self) -> Shapes:
        """The photographed part of each cell."""
        return self.grid.cut(self.ground_m)

    @cached_property
    def coverage(self) -> Values:
        return shapely.area(self.pieces_m) / self.grid.cell_m**2

    @cached_property
    def surveyed(self) -> NDArray[np.bool_]:
        return self.visited | (self.coverage > 0)

    def counts(self, rows: NDArray[np.bool_]) -> Values:
        """How many animals of those rows each cell holds."""
        return self.grid.sum(self.sightings.places_m[rows & ~self.sightings.repeat])

    def density(self, rows: NDArray[np.bool_]) -> Values:
        """Animals of those rows a square kilometre of photographed ground; NaN without any."""
        seen = self.sightings
        area_km2 = np.where(self.coverage > 0, shapely.area(self.pieces_m), np.nan) / M2_A_KM2
        return self.grid.sum(seen.places_m[rows], seen.animal_shares[rows]) / area_km2

    def statuses(self) -> NDArray[np.str_]:
        """A cell is `empty` only if nearly all of it was seen to be."""
        is_occupied = self.grid.sum(self.sightings.places_m[~self.sightings.repeat]) > 0
        return np.select(
            [is_occupied, self.coverage >= RULES.whole_cell_share, self.surveyed],
            ["occupied", "empty", "partial"],
            "unsurveyed",
        )

    @cached_property
    def nearest_m(self) -> Values:
        """From each wild animal, without repeats, to livestock or human activity."""
        return np.where(self.sightings.repeat, np.nan, np.fmin(*self.distances_m.values()))

    @cached_property
    def has_proximity(self) -> bool:
        """Whether there is wildlife, and something for it to be near."""
        return bool(np.isfinite(self.nearest_m).any())

    @cached_property
    def index(self) -> Values:
        """NaN in the cells that were not surveyed, and everywhere if there is no proximity."""
        nearness = self.grid.sum(self.sightings.places_m, proximity.proximity(self.nearest_m))
        index = nearness / self.counts(self.groups == WILDLIFE).clip(1)
        return np.where(self.surveyed & self.has_proximity, index, np.nan)


def build_map(
    frames: Sequence[SurveyFrame], group_of: Mapping[str, str], cell_m: float | None = None
) -> SurveyMap:
    """Map the frames that have a position. Damaged frames give detections, but cover no ground."""
    seen = locate(frames)
    places_m = seen.places_m
    groups = np.array([group_of[label] for label in seen.boxes.labels.tolist()], np.str_)
    wild = groups == WILDLIFE
    distances_m = {
        other: np.where(wild, proximity.nearest_m(places_m, places_m[groups == other]), np.nan)
        for other in (LIVESTOCK, HUMAN_ACTIVITY)
    }
    corners_m = shapely.get_coordinates(seen.footprints_m)
    grid = Grid.around(np.concatenate([np.zeros((1, 2)), places_m, corners_m]), cell_m)
    has_area = shapely.area(seen.footprints_m) > 0
    bare_positions_m = shapely.get_coordinates(seen.footprints_m[~has_area])
    return SurveyMap(
        sightings=seen,
        groups=groups,
        distances_m=distances_m,
        ground_m=shapely.union_all(seen.footprints_m[has_area]),
        grid=grid,
        visited=grid.sum(np.concatenate([places_m, bare_positions_m])) > 0,
    )
