"""Find the part of a frame that changed, and cut it out."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from wildsift.records import Floats, Pixels

Region = tuple[float, float, float, float]
"""x_min, y_min, x_max, y_max, as shares of the frame's width and height."""


@dataclass(frozen=True)
class Cropping:
    edge_level: float = 0.4  # of the peak change: lower joins shadows, higher cuts legs off
    margin: float = 1.3  # ImageNet's subjects fill about three quarters of their pictures
    min_side: float = 0.3  # of the frame's shorter side: smaller crops have too few pixels


def resized(pixels: Pixels, side_px: int) -> Pixels:
    """`pixels` squeezed or stretched into a square, so that nothing at the edges is lost."""
    if side_px >= 4 * max(pixels.shape[:2]):  # Linear enlargement by this much looks blocky.
        return cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_CUBIC)
    # Area averaging is quick only at whole ratios, so first interpolate to a multiple of the side.
    # That step shrinks by at most half, so it skips no pixel.
    factor = math.ceil(max(pixels.shape[:2]) / (2 * side_px))
    pixels = cv2.resize(pixels, (factor * side_px,) * 2, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_AREA)


def changed_region(change: Floats) -> Region:
    """The box around the strongest connected blob of a change map."""
    above = change >= Cropping.edge_level * change.max()
    _, blobs, boxes, _ = cv2.connectedComponentsWithStats(above.view(np.uint8))
    strengths = np.bincount(blobs.ravel(), weights=np.square(change).ravel())
    strongest = 1 + strengths[1:].argmax()  # Blob 0 is everything below the level.
    x, y, width, height = boxes[strongest, :4].tolist()
    rows, columns = change.shape
    return x / columns, y / rows, (x + width) / columns, (y + height) / rows


def crop(pixels: Pixels, region: Region | None, min_side: float = Cropping.min_side) -> Pixels:
    """The region with a margin, as square as the frame allows; without a region, the frame."""
    if region is None:
        return pixels
    size = np.array(pixels.shape[1::-1])
    low, high = size * region[:2], size * region[2:]
    side = max(Cropping.margin * (high - low).max(), min_side * size.min())
    extent = np.clip(side, 1, size).astype(int)
    x, y = np.clip((low + high - extent) / 2, 0, size - extent).astype(int)
    return pixels[y : y + extent[1], x : x + extent[0]]
