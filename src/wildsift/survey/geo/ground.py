"""From pixels to places on level ground."""

from enum import StrEnum

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Geod

from wildsift.media.pose import Pose, full_frame_side_mm
from wildsift.records import Floats

MIN_DEPRESSION_DEG = 10.0  # Nearer the horizon, a degree of error moves a point by over a tenth.

Places = NDArray[np.float64]
"""Rows of longitude and latitude, or of metres east and north."""

_EARTH = Geod(ellps="WGS84")
_STEPS_AN_EDGE = 16


class Placing(StrEnum):
    """How a position was arrived at."""

    PROJECTED = "projected"
    FRAME = "frame position"
    UNKNOWN = "unknown"


def lacking(pose: Pose) -> list[str]:
    """What a pose lacks for projecting. Without pitch and roll the camera looks straight down."""
    known = {
        "position": pose.latitude is not None and pose.longitude is not None,
        "height above ground": (pose.height_m or 0) > 0,
        "heading": pose.yaw_deg is not None,
        "focal length": (pose.focal_35mm or 0) > 0,
    }
    return [name for name, there in known.items() if not there]


def _rays(pose: Pose, size_wh: tuple[int, int], points_xy: Floats) -> NDArray[np.float64]:
    """The line of sight through each pixel: north, east and down."""
    assert pose.focal_35mm and pose.yaw_deg is not None
    focal_px = pose.focal_35mm / full_frame_side_mm(size_wh) * max(size_wh)
    right, down = ((points_xy - np.array(size_wh) / 2) / focal_px).T
    pitch_deg = -90 if pose.pitch_deg is None else pose.pitch_deg
    yaw, pitch, roll = np.radians([pose.yaw_deg, pitch_deg, pose.roll_deg or 0])

    def turned(first: NDArray[np.float64], second: NDArray[np.float64], angle: float) -> Places:
        cos, sin = np.cos(angle), np.sin(angle)
        return np.array([first * cos - second * sin, first * sin + second * cos])

    right, down = turned(right, down, roll)
    down, forward = turned(down, np.ones(len(down)), pitch)
    north, east = turned(forward, right, yaw)
    return np.column_stack([north, east, down])


def _on_ground(pose: Pose, rays: NDArray[np.float64]) -> tuple[Places, NDArray[np.bool_]]:
    """Where rays land, pulled in to the furthest usable range, and which needed no pulling."""
    assert pose.height_m
    north, east, down = rays.T
    level = np.hypot(north, east)
    least_down = level * np.tan(np.radians(MIN_DEPRESSION_DEG))
    range_m = pose.height_m * level / np.maximum(down, least_down).clip(1e-9)
    longitude, latitude, _ = _EARTH.fwd(
        lons=np.full(len(rays), pose.longitude),
        lats=np.full(len(rays), pose.latitude),
        az=np.degrees(np.arctan2(east, north)),
        dist=range_m,
    )
    return np.column_stack([longitude, latitude]), down > least_down


def place(
    pose: Pose, size_wh: tuple[int, int], points_xy: Floats
) -> tuple[Places, NDArray[np.str_]]:
    """The longitude and latitude of each pixel, NaN where unknown, and the `Placing` of each."""
    count = len(points_xy)
    missing = lacking(pose)
    if "position" in missing:
        return np.full((count, 2), np.nan), np.full(count, Placing.UNKNOWN.value)
    camera = np.tile(np.array([pose.longitude, pose.latitude]), (count, 1))
    if missing or not count:
        return camera, np.full(count, Placing.FRAME.value)
    places, landed = _on_ground(pose, _rays(pose, size_wh, points_xy))
    how = np.where(landed, Placing.PROJECTED.value, Placing.FRAME.value)
    return np.where(landed[:, None], places, camera), how


def footprint(pose: Pose, size_wh: tuple[int, int]) -> shapely.Geometry:
    """The ground in which pixels can be placed: or only the camera's place, or nothing."""
    missing = lacking(pose)
    if "position" in missing:
        return shapely.Polygon()
    if not missing:
        frame = shapely.box(0, 0, *size_wh)
        # Towards the horizon the usable ground ends in an arc, which four corners would cut off.
        for edge in frame, shapely.segmentize(frame, max(size_wh) / _STEPS_AN_EDGE):
            places, landed = _on_ground(pose, _rays(pose, size_wh, shapely.get_coordinates(edge)))
            if landed.all():
                break
        if landed.any():
            return shapely.Polygon(places)
    return shapely.Point(pose.longitude, pose.latitude)
