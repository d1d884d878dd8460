"""A survey on a flat map in metres: the ground that each frame shows, and each animal on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Proj

from wildsift.errors import ProjectError
from wildsift.evaluate import overlap
from wildsift.records import Boxes, Floats
from wildsift.survey.geo import proximity
from wildsift.survey.geo.detections import SurveyFrame
from wildsift.survey.geo.ground import Places, Placing
from wildsift.survey.geo.proximity import RULES, Values

Shapes = NDArray[Any]
"""An array of Shapely's geometries."""


@dataclass(frozen=True)
class FlatMap:
    """Metres east and north of a point. Areas are true, and lengths within 0.1% for 500 km."""

    projection: Proj

    @classmethod
    def around(cls, lon_lat: Sequence[tuple[float, float]]) -> "FlatMap":
        longitude, latitude = sorted(lon_lat)[len(lon_lat) // 2]
        return cls(Proj(proj="laea", lon_0=longitude, lat_0=latitude, ellps="WGS84"))

    def metres(self, lon_lat: Places) -> Places:
        return np.stack(self.projection(lon_lat[..., 0], lon_lat[..., 1]), axis=-1)

    def lon_lat(self, places_m: Places) -> Places:
        return np.stack(self.projection(places_m[..., 0], places_m[..., 1], inverse=True), axis=-1)


@dataclass(frozen=True)
class Sightings:
    """The `frames` that have a position, in time order, and columns with a row for each box.

    A frame's footprint is a point if only its position is known, and empty if it is damaged.
    Of the rows that share an `animal` number, all but the most confident are a `repeat`.
    """

    flat: FlatMap
    frames: list[SurveyFrame]
    footprints_m: Shapes
    seconds: Values  # When each frame was taken; NaN if unknown.
    frame_numbers: NDArray[np.intp]
    boxes: Boxes
    places_m: Places
    placings: NDArray[np.str_]
    animal: NDArray[np.intp]
    repeat: NDArray[np.bool_]

    @cached_property
    def files(self) -> NDArray[np.str_]:
        return np.array([frame.file for frame in self.frames])[self.frame_numbers]

    @cached_property
    def on_known_ground(self) -> NDArray[np.bool_]:
        """The rows that can go into a density: placed, in a frame whose ground is known."""
        has_ground = shapely.area(self.footprints_m) > 0
        return has_ground[self.frame_numbers] & (self.placings == Placing.PROJECTED)

    @cached_property
    def animal_shares(self) -> Values:
        """What each row adds to a density: 1 for an animal, 0 for its repeats.

        Ground flown again later has its animals counted anew, so they share it between them.
        """
        rows, frames = self._looks
        order = np.lexsort((self.seconds[frames], rows))
        rows, seconds = rows[order], self.seconds[frames[order]]
        returned = (np.diff(rows) == 0) & (np.diff(seconds) > RULES.same_animal_seconds)
        visits = 1 + np.bincount(rows[1:][returned], minlength=len(self.boxes))
        return (self.on_known_ground & ~self.repeat) / visits

    @cached_property
    def look_shares(self) -> Values:
        """One over the frames that show each row's spot. They sum to what one look would find."""
        rows, _ = self._looks
        return self.on_known_ground / np.bincount(rows, minlength=len(self.boxes))

    @cached_property
    def _looks(self) -> NDArray[np.intp]:
        """Rows, and beneath them each frame that shows the row's spot, its own among them."""
        tree = shapely.STRtree(shapely.points(self.places_m))
        frames, rows = tree.query(self.footprints_m, "contains")
        own = [np.arange(len(self.boxes)), self.frame_numbers]
        return np.unique(np.hstack([[rows, frames], own]), axis=1)


def locate(frames: Sequence[SurveyFrame]) -> Sightings:
    """Place every frame that has a position, and find the animals that several of them show."""
    footprints = {frame.file: frame.footprint() for frame in frames}
    placed = [frame for frame in frames if not footprints[frame.file].is_empty]
    if not placed:
        raise ProjectError("No frame has a GPS position; give a flight log (--flight-log).")
    placed.sort(key=lambda frame: (frame.taken_at or datetime.min, _in_counting_order(frame.file)))
    outlines = np.array([footprints[frame.file] for frame in placed])
    flat = FlatMap.around([_position(frame, footprints[frame.file]) for frame in placed])
    footprints_m = shapely.make_valid(shapely.transform(outlines, flat.metres))

    seen, placings = [], []
    for frame, footprint_m in zip(placed, footprints_m, strict=True):
        lon_lat, how = frame.places()
        height_m = frame.pose.height_m or 0
        seen.append(
            proximity.FrameSightings(
                places_m=flat.metres(lon_lat),
                labels=frame.boxes.labels,
                projected=how == Placing.PROJECTED,
                seconds=_seconds(frame),
                tolerance_m=max(RULES.same_animal_m, RULES.same_animal_height_share * height_m),
                exact_ground_m=_reach_m(frame, footprint_m) if frame.georeference else None,
            )
        )
        placings.append(how)
    boxes = overlap.joined([frame.boxes for frame in placed])
    animal = np.concatenate(proximity.number_animals(seen))
    is_damaged = [bool(frame.problem) for frame in placed]
    return Sightings(
        flat=flat,
        frames=placed,
        footprints_m=np.where(is_damaged, shapely.Polygon(), footprints_m),
        seconds=np.array([each.seconds for each in seen]),
        frame_numbers=np.repeat(np.arange(len(placed)), [len(frame.boxes) for frame in placed]),
        boxes=boxes,
        places_m=np.concatenate([each.places_m for each in seen]),
        placings=np.concatenate(placings),
        animal=animal,
        repeat=_repeats(animal, boxes.scores),
    )


def _in_counting_order(file: str) -> str:
    """A key that puts `frame2` before `frame10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file)


def _position(frame: SurveyFrame, footprint: shapely.Geometry) -> tuple[float, float]:
    longitude, latitude = frame.pose.longitude, frame.pose.latitude
    if frame.georeference or longitude is None or latitude is None:
        longitude, latitude = shapely.get_coordinates(footprint)[0].tolist()
    return longitude, latitude


def _seconds(frame: SurveyFrame) -> float:
    """An orthomosaic's date is that of its making, not of the flight."""
    if frame.taken_at is None or frame.georeference:
        return np.nan
    return (frame.taken_at - datetime.min).total_seconds()


def _reach_m(frame: SurveyFrame, footprint_m: shapely.Geometry) -> shapely.Geometry:
    """An orthomosaic's ground, widened by half an animal for those that its edge cuts."""
    assert frame.outline_px is not None
    if not len(frame.boxes):
        return footprint_m
    pixel_m = np.sqrt(footprint_m.area / frame.outline_px.area)
    length_px = np.median(overlap.sides(frame.boxes.xyxy_px).max(1))
    return footprint_m.buffer(pixel_m * length_px / 2)


def _repeats(animal: NDArray[np.intp], scores: Floats) -> NDArray[np.bool_]:
    """Every sighting but the most confident of each animal."""
    best_first = np.argsort(-scores, kind="stable")
    firsts = np.unique(animal[best_first], return_index=True)[1]
    repeat = np.ones(len(animal), bool)
    repeat[best_first[firsts]] = False
    return repeat
