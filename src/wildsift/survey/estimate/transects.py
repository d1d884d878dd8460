"""A survey's transects within each stratum: the ground really photographed, and its animals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wildsift.errors import FormatError
from wildsift.formats.geojson import read_polygons
from wildsift.formats.tables import heading_key
from wildsift.formats.units import ONE_STRATUM, Stratum
from wildsift.survey.estimate.flight_lines import flight_lines
from wildsift.survey.geo.mapping import M2_A_KM2
from wildsift.survey.geo.proximity import Values
from wildsift.survey.geo.sightings import FlatMap, Shapes, Sightings

STRATUM_PROPERTIES = ("stratum", "strata", "stratum_name", "name")
MOST_SHARED = 0.01  # Of a stratum: borders that were drawn by hand overlap by slivers.
LEAST_FRAME_SHARE = 0.01  # Of a frame's ground: less, across a border, makes no transect.
WHOLE_SHARE = 0.999  # A stratum of which this much was photographed was counted, not sampled.
TOUCHING_M = 1.0  # The tiles of one orthomosaic.


@dataclass(frozen=True)
class Flown:
    """One stratum's transects. `rows` are the sightings on them, and `on` says on which."""

    name: str
    area_m2: float
    numbers: NDArray[np.intp]
    grounds_m: Shapes
    rows: NDArray[np.intp]
    on: NDArray[np.intp]

    def tallied(self, seen: Sightings, shares: Values, classes: Sequence[str]) -> Stratum:
        """With areas in square kilometres, and each sighting counted as its share."""
        counts = np.zeros((len(self.numbers), len(classes)))
        columns = np.array([classes.index(name) for name in seen.boxes.labels[self.rows]], np.intp)
        np.add.at(counts, (self.on, columns), shares[self.rows])
        areas_m2 = shapely.area(self.grounds_m)
        share = areas_m2.sum() / self.area_m2
        return Stratum(
            name=self.name,
            area=(self.area_m2 if share < WHOLE_SHARE else areas_m2.sum()) / M2_A_KM2,
            units_in_all=len(areas_m2) / share if share < WHOLE_SHARE else len(areas_m2),
            units=[str(number) for number in self.numbers],
            unit_areas=areas_m2 / M2_A_KM2,
            counts=counts,
        )


def read_strata(path: Path, flat: FlatMap) -> tuple[dict[str, shapely.Geometry], list[str]]:
    """Each stratum's ground in metres, and notes. Polygons of one name are one stratum."""
    features = read_polygons(path)
    stated = [
        {heading_key(key): value for key, value in properties.items() if value not in (None, "")}
        for _, properties in features
    ]
    keys = [key for key in map(heading_key, STRATUM_PROPERTIES) if any(key in s for s in stated)]
    if keys and not all(keys[0] in each for each in stated):
        raise FormatError(f"In {path}, only some polygons have a `{keys[0]}`; give each one.")
    names = [" ".join(str(each[keys[0]]).split()) if keys else ONE_STRATUM for each in stated]
    shapes_m = shapely.transform(np.array([shape for shape, _ in features]), flat.metres)
    if not np.isfinite(shapely.get_coordinates(shapes_m)).all():
        raise FormatError(f"{path} lies on the other side of the Earth; give the survey's area.")
    strata: dict[str, shapely.Geometry] = {}
    for name in dict.fromkeys(names):
        ground_m = shapely.union_all(shapely.make_valid(shapes_m[np.array(names) == name]))
        for other, other_m in strata.items():
            if (ground_m & other_m).area > MOST_SHARED * min(ground_m.area, other_m.area):
                raise FormatError(
                    f"In {path}, the strata {other} and {name} overlap; cut one out of the other."
                )
            ground_m -= other_m
        strata[name] = ground_m
    if len(features) > 1 and not keys:
        return strata, [f"The polygons of {path.name} have no `stratum`, so they are taken as one."]
    return strata, []


def transects(
    seen: Sightings, strata: Mapping[str, shapely.Geometry]
) -> tuple[list[Flown], list[str]]:
    """The strata that were flown, and notes. Ground that two transects show goes to the first."""
    numbers, notes = _transect_numbers(seen)
    strips_m = np.array(
        [shapely.union_all(seen.footprints_m[numbers == each]) for each in range(numbers.max() + 1)]
    )
    tree = shapely.STRtree(strips_m)
    own_m = np.array(
        [
            strip - shapely.union_all(strips_m[[i for i in tree.query(strip) if i < number]])
            for number, strip in enumerate(strips_m)
        ]
    )
    least_m2 = LEAST_FRAME_SHARE * np.min(shapely.area(seen.footprints_m))
    points_m = shapely.points(seen.places_m)
    waiting = seen.on_known_ground.copy()
    flown = []
    for name, stratum_m in strata.items():
        grounds_m = shapely.intersection(own_m, stratum_m)
        kept = np.flatnonzero(shapely.area(grounds_m) > min(least_m2, stratum_m.area / 100))
        if not len(kept):
            continue
        shapely.prepare(stratum_m)
        rows = np.flatnonzero(waiting & shapely.intersects(stratum_m, points_m))
        waiting[rows] = False
        on = _holding(grounds_m[kept], points_m[rows])
        flown.append(Flown(name, stratum_m.area, kept + 1, grounds_m[kept], rows, on))
    if outside := int(np.sum(waiting & ~seen.repeat)):
        notes.append(f"Animals outside the area, left out: {outside:,}.")
    return flown, notes


def _holding(grounds_m: Shapes, points_m: Shapes) -> NDArray[np.intp]:
    """For each point, the ground that holds it; or the nearest, for one on an edge."""
    found = np.full(len(points_m), -1, np.intp)
    grounds, points = shapely.STRtree(points_m).query(grounds_m, "intersects")
    found[points] = grounds
    found[found < 0] = shapely.STRtree(grounds_m).nearest(points_m[found < 0])
    return found


def _transect_numbers(seen: Sightings) -> tuple[NDArray[np.intp], list[str]]:
    """Each frame's transect, numbered from 0 in the order flown.

    Orthomosaics, and photos that lie on no lines, are plots: those that touch are one.
    """
    footprints_m = seen.footprints_m
    numbers = np.full(len(footprints_m), -1, np.intp)
    notes = []
    photos = np.flatnonzero([frame.georeference is None for frame in seen.frames])
    if len(photos):
        poses = [seen.frames[row].pose for row in photos]
        lines = flight_lines(
            seen.flat.metres(np.array([(pose.longitude, pose.latitude) for pose in poses])),
            np.array([str(PurePosixPath(seen.frames[row].file).parent) for row in photos]),
            float(np.median(shapely.area(footprints_m[photos])) ** 0.5),
        )
        if lines is None:
            notes.append("The frames follow no flight lines, so each patch of them is one unit.")
        else:
            numbers[photos] = lines
    if len(plots := np.flatnonzero(numbers < 0)):
        pairs = shapely.STRtree(footprints_m[plots]).query(
            footprints_m[plots], "dwithin", TOUCHING_M
        )
        graph = coo_array((np.ones(pairs.shape[1]), pairs.astype(np.int32)), (len(plots),) * 2)
        numbers[plots] = numbers.max() + 1 + connected_components(graph)[1]
    _, firsts, places = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places], notes
