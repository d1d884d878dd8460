"""Repeat sightings, and distances between groups. All lengths are metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from wildsift.survey.geo.ground import Places

Values = NDArray[np.float64]


@dataclass(frozen=True)
class MapRules:
    """The distances and times that a map rests on."""

    same_animal_m: float = 5.0  # A drone's GPS and compass put one spot about this far apart.
    # From higher up, errors of angle matter more. This share of the height is six degrees.
    same_animal_height_share: float = 0.1
    same_animal_seconds: float = 300.0  # The next pass of a drone's grid; later, animals moved.
    index_halves_m: float = 1000.0  # A convention, near the hour's walk of a grazing herd.
    cells_across: int = 40  # For the default cell: fine enough to read, coarse enough to fill.
    max_cells: int = 250_000  # 60 MB of GeoJSON.
    least_cell_m: float = 10.0  # Twice the error of a position.
    whole_cell_share: float = 0.95  # Leaves room for slivers between frames.


RULES = MapRules()


@dataclass(frozen=True)
class FrameSightings:
    """One frame's detections. Only those that are `projected` can be recognised again.

    `seconds` is NaN if unknown. An orthomosaic is placed so exactly that it shares no animal
    beyond its `exact_ground_m`.
    """

    places_m: Places
    labels: NDArray[np.str_]
    projected: NDArray[np.bool_]
    seconds: float
    tolerance_m: float
    exact_ground_m: shapely.Geometry | None = None


def number_animals(frames: Sequence[FrameSightings]) -> list[NDArray[np.intp]]:
    """Number each frame's detections so that one animal has one number. Frames are in time order.

    Each frame is paired one to one with earlier animals of the same class, so that neighbours in
    one frame are never merged.
    """
    total = sum(len(frame.labels) for frame in frames)
    # What is known of each animal so far, by its number: where and when it was last seen.
    places = np.full((total, 2), np.nan)
    seen_at = np.full(total, np.nan)
    labels = np.zeros(total, object)
    grounds = np.full(total, None)
    count = 0
    numbered = []
    for frame in frames:
        numbers = np.full(len(frame.labels), -1, np.intp)
        rows = np.flatnonzero(frame.projected)
        reach = frame.tolerance_m
        if len(rows):
            here = frame.places_m[rows]
            near = (places[:count] >= here.min(0) - reach) & (places[:count] <= here.max(0) + reach)
            stale = np.abs(frame.seconds - seen_at[:count]) > RULES.same_animal_seconds
            known = np.flatnonzero(near.all(1) & ~stale)
            pairs = KDTree(here).sparse_distance_matrix(
                KDTree(places[known]), reach, output_type="ndarray"
            )
            ours, theirs = rows[pairs["i"]], known[pairs["j"]]
            possible = (
                (frame.labels[ours] == labels[theirs])
                & _may_show(frame.exact_ground_m, places[theirs])
                & _may_show(grounds[theirs], frame.places_m[ours])
            )
            ours, theirs = _paired(ours[possible], theirs[possible], pairs["v"][possible] / reach)
            numbers[ours] = theirs
        new = numbers < 0
        numbers[new] = count + np.arange(new.sum())
        count += int(new.sum())
        places[numbers[rows]] = frame.places_m[rows]
        labels[numbers[rows]] = frame.labels[rows]
        seen_at[numbers] = frame.seconds
        grounds[numbers] = frame.exact_ground_m
        numbered.append(numbers)
    return numbered


def _may_show(exact_grounds_m: Any, places_m: Places) -> NDArray[np.bool_]:
    shapely.prepare(exact_grounds_m)
    return shapely.is_missing(exact_grounds_m) | shapely.intersects_xy(exact_grounds_m, places_m)


def _paired(
    ours: NDArray[np.intp], theirs: NDArray[np.intp], apart: Values
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The best one-to-one choice among possible pairs, which are `apart` by 0 to 1.

    Only those pairs are held, as a colony in an orthomosaic has too many animals for a table.
    """
    if not len(ours):
        return ours, theirs
    our_names, rows = np.unique(ours, return_inverse=True)
    their_names, columns = np.unique(theirs, return_inverse=True)
    own = np.arange(len(our_names))  # Each also gets a column of its own, for staying unpaired.
    # Squared distances keep a herd's pattern when the whole frame is shifted. Whole numbers from
    # 1 up, because SciPy's solver takes 0 for no pair and can circle on fractions.
    costs = 1 + (1e4 * np.concatenate([apart, np.full(len(own), 10)]) ** 2).round()
    cells = np.concatenate([rows, own]), np.concatenate([columns, len(their_names) + own])
    graph = coo_array((costs, np.array(cells, np.int32))).tocsr()
    rows, columns = min_weight_full_bipartite_matching(graph)
    is_paired = columns < len(their_names)
    return our_names[rows[is_paired]], their_names[columns[is_paired]]


def nearest_m(places_m: Places, others_m: Places) -> Values:
    """The distance from each place to the nearest of the others; NaN if there are none."""
    if not len(others_m):
        return np.full(len(places_m), np.nan)
    return KDTree(others_m).query(places_m)[0]


def proximity(distance_m: Values) -> Values:
    """One beside livestock or people, halving with each `index_halves_m`; zero if none was seen."""
    return np.nan_to_num(0.5 ** (distance_m / RULES.index_halves_m))
