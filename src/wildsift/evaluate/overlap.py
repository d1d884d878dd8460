"""Geometry of boxes given as rows of left, top, right, bottom."""

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Boxes, Floats


def centres(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sides(xyxy: Floats) -> Floats:
    """Width and height, negative for a box that is inside out."""
    return xyxy[:, 2:] - xyxy[:, :2]


def areas(xyxy: Floats) -> NDArray[np.float64]:
    return np.prod(sides(xyxy).clip(0), axis=1, dtype=np.float64)


def is_point(xyxy: Floats) -> NDArray[np.bool_]:
    return np.all(sides(xyxy) == 0, axis=1)


def squares_around_points(boxes: Boxes, side_px: float | Floats) -> Boxes:
    """The same boxes, with each point grown into a square. A column gives each its own side."""
    growth = np.array([-1, -1, 1, 1], np.float32) * np.asarray(side_px / 2, np.float32)
    grown = boxes.xyxy_px + growth * is_point(boxes.xyxy_px)[:, None]
    return Boxes(grown, boxes.labels, boxes.scores)


def widened(boxes: Boxes, factor: float) -> Boxes:
    """The same boxes with an even margin, as people leave; a square grows by `factor`."""
    margins = np.sqrt(areas(boxes.xyxy_px))[:, None] * (factor - 1) / 2
    xyxy_px = boxes.xyxy_px + margins * np.array([-1, -1, 1, 1])
    return Boxes(xyxy_px.astype(np.float32), boxes.labels, boxes.scores)


def clipped(boxes: Boxes, size_wh: tuple[int, ...]) -> Boxes:
    """The same boxes, cut to an image."""
    xyxy_px = boxes.xyxy_px.clip(0, np.array(size_wh * 2, np.float32))
    return Boxes(xyxy_px, boxes.labels, boxes.scores)


def shared_areas(first: Floats, second: Floats) -> NDArray[np.float64]:
    """Of boxes that NumPy's broadcasting pairs, such as many with one."""
    start = np.maximum(first[..., :2], second[..., :2])
    end = np.minimum(first[..., 2:], second[..., 2:])
    return np.prod((end - start).clip(0), axis=-1, dtype=np.float64)


def iou(first: Floats, second: Floats) -> NDArray[np.float64]:
    """Intersection over union, for every pair."""
    shared = shared_areas(first[:, None], second)
    return shared / (areas(first)[:, None] + areas(second) - shared).clip(1e-12)


def share_inside(first: Floats, second: Floats) -> NDArray[np.float64]:
    """How much of each box of `first` lies in each box of `second`."""
    return shared_areas(first[:, None], second) / areas(first)[:, None].clip(1e-12)


def closeness(first: Floats, second: Floats, radius_px: float) -> NDArray[np.float64]:
    """What stands in for IoU between points: 1 at the same centre, 0.5 at `radius_px` apart."""
    apart_px = np.linalg.norm(centres(first)[:, None] - centres(second), axis=2).astype(np.float64)
    return (1 - apart_px / (2 * radius_px)).clip(0)


def joined(parts: list[Boxes]) -> Boxes:
    """All the boxes in one, in order."""
    return Boxes(
        np.concatenate([np.zeros((0, 4), np.float32), *(part.xyxy_px for part in parts)]),
        np.concatenate([np.zeros(0, np.str_), *(part.labels for part in parts)]),
        np.concatenate([np.zeros(0, np.float32), *(part.scores for part in parts)]),
    )


def bounds(xyxy: Floats) -> Floats:
    """The one box that holds them all, whichever way round their corners are."""
    corners = xyxy.reshape(-1, 2)
    return np.concatenate([corners.min(0), corners.max(0)])
