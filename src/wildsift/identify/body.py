"""Find an animal's body in a frame, and cut out its coat at a standard size and place."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from safetensors.numpy import load_file
from scipy import ndimage

from wildsift.identify.pattern import COAT_WH, blurred, markings
from wildsift.models.feature_networks import LOCATING_NETWORK
from wildsift.records import Flags, Floats, Pixels, Values
from wildsift.sift.locator import SEARCHING, areas, locator

HEAD_FILE = Path(__file__).with_name("body.safetensors")
"""A linear head on the locating network's features, made by `scripts/make_body_head.py`."""

OFF_BODY, LIMB, TRUNK = 0, 1, 2
WHOLE_FRAME = np.array([0.0, 0.0, 1.0, 1.0])


@dataclass(frozen=True)
class Outlining:
    least_logit: float = 1.0  # at 0, the outline takes in a rim of ground
    mask_px: int = 128  # along the longer side: four times as fine as the network's cells
    close_share: float = 0.15  # a body that fills this much of a frame needs no closer look
    far_share: float = 0.08  # a box of less than this is looked at closely straight away
    least_share: float = 0.03  # of a close look: less is a speck, and no body
    least_sureness: float = 0.3  # of the locator, close up: any object has an outline, even a sign
    box_margin: float = 0.3  # of a box's sides, since boxes often cut an animal
    trunk_thickness: float = 0.55  # of the thickest part: legs, neck and tail are thinner
    trunk_spread_px: tuple[int, int] = (84, 48)  # its standard deviations in the coat's picture
    straightening: float = 0.3  # the share of slant and foreshortening that is taken out
    rim_px: int = 9  # the outline is no marking, so this is worn off it
    scenery_likeness: float = 0.7  # correlation of detail with another event's frame
    same_scene_share: float = 0.05  # crops of different places agree in specks, by chance
    scenery_frames: int = 2  # that must show the same, if there are so many


class Coat(NamedTuple):
    """A body in a picture of `COAT_WH`. `parts` has `OFF_BODY`, `LIMB` or `TRUNK` for each pixel.

    `placing` is the 2 x 3 matrix from shares of the frame to that picture's pixels. `quality`
    only serves to choose among the frames of an event.
    """

    grey: Pixels
    parts: Pixels
    placing: Values
    quality: float


Features = Callable[[Pixels], Floats]
"""The locating network's (channels, rows, columns) for a picture of any size."""


def locating_features() -> Features:
    engine, size_wh = LOCATING_NETWORK.engine(), LOCATING_NETWORK.item_shape[1::-1]

    def features(pixels: Pixels) -> Floats:
        return engine(cv2.resize(pixels, size_wh, interpolation=cv2.INTER_AREA)[None])[0][0]

    return features


def find_coat(
    frame: Pixels, box_xyxy: Values | None, features: Features, scenes: Sequence[Pixels] = ()
) -> Coat | None:
    """The coat of the animal in the box, or else of the plainest one. None if there is no body.

    What `scenes`, the camera's frames of other events, show in the same place is never coat.
    """
    if box_xyxy is None or areas(box_xyxy) >= Outlining.far_share:
        cells = features(frame)
        body = outline(cells, frame.shape[:2])
        if body.mean() >= Outlining.close_share:
            return cut_out(frame, WHOLE_FRAME, body, scenes)
        if box_xyxy is None:
            box_xyxy = locator(SEARCHING)(cells, None).xyxy_shares[0].astype(float)
    margins = Outlining.box_margin * (box_xyxy[2:] - box_xyxy[:2])
    size = np.tile(frame.shape[1::-1], 2)
    corners = np.round((box_xyxy + np.r_[-margins, margins]).clip(0, 1) * size).astype(int)
    close = frame[corners[1] : corners[3], corners[0] : corners[2]]
    if not close.size:
        return None
    cells = features(close)
    body, sureness = outline(cells, close.shape[:2]), locator(SEARCHING)(cells, None).scores[0]
    if body.mean() < Outlining.least_share or sureness < Outlining.least_sureness:
        return None
    return cut_out(frame, corners / size, body, scenes)


@functools.cache
def _head() -> dict[str, Floats]:
    return load_file(HEAD_FILE)


def outline(cells: Floats, shape: tuple[int, ...]) -> Flags:
    """The largest body in a picture of that `shape`, as a small mask of the same proportions."""
    logits = np.tensordot(_head()["weight"], cells, 1) + _head()["bias"]
    # The network uses a few cells as scratch space, which would leave holes in the body.
    logits = np.maximum(logits, ndimage.median_filter(logits, 3))
    height, width = (max(round(Outlining.mask_px * side / max(shape)), 1) for side in shape)
    fine = cv2.resize(logits, (width, height), interpolation=cv2.INTER_CUBIC)
    return _largest(fine > Outlining.least_logit)


def _largest(mask: Flags) -> Flags:
    blobs, count = ndimage.label(mask)
    return blobs == 1 + np.bincount(blobs.ravel())[1:].argmax() if count else mask


def cut_out(frame: Pixels, window: Values, body: Flags, scenes: Sequence[Pixels]) -> Coat | None:
    """`body` is a mask of that `window` of the frame, which is given as shares."""
    depth = ndimage.distance_transform_edt(np.pad(body, 1))[1:-1, 1:-1]
    radius = Outlining.trunk_thickness * depth.max()
    trunk = body & (ndimage.distance_transform_edt(~_largest(depth > radius)) <= radius)
    if min(trunk.any(axis=0).sum(), trunk.any(axis=1).sum()) < 4:
        return None
    frame_wh, window_wh = np.array(frame.shape[1::-1]), window[2:] - window[:2]
    shares = window[:2] + (np.argwhere(trunk)[:, ::-1] + 0.5) / body.shape[::-1] * window_wh
    placing = _standard_place(shares * frame_wh) * [*frame_wh, 1]
    mask_placing = placing @ np.vstack([np.c_[np.diag(window_wh), window[:2]], [0, 0, 1]])
    is_body, is_trunk = (
        placed(255 * mask.astype(np.uint8), mask_placing) > 127 for mask in (body, trunk)
    )
    in_frame = placed(np.full((512, 512), 255, np.uint8), placing) == 255
    rim = np.ones((Outlining.rim_px,) * 2, np.uint8)
    inner = cv2.erode((is_body & in_frame).astype(np.uint8), rim) > 0
    grey = _grey(frame, placing)
    inner &= ~_scenery(grey, [_grey(scene, placing) for scene in scenes])
    parts = (inner * np.where(is_trunk, TRUNK, LIMB)).astype(np.uint8)
    if (parts == TRUNK).sum() < is_trunk.sum() / 4:
        return None
    # A small, blurred or half-hidden animal has little fine detail at the standard size.
    detail = np.abs(markings(grey))[parts == TRUNK].sum()
    return Coat(np.where(is_body, grey, 0).astype(np.uint8), parts, placing, float(detail))


def _standard_place(trunk_xy: Values) -> Values:
    """The matrix that gives a trunk the standard middle and area, and keeps upright things so."""
    (across, both), (_, down) = np.cov(trunk_xy.T)
    slant = both / across
    zooms = Outlining.trunk_spread_px / np.sqrt([across, down - slant * both])
    zoom = np.sqrt(zooms.prod())
    zooms = zoom * (zooms / zoom) ** Outlining.straightening
    linear = np.diag(zooms) @ [[1, 0], [-slant * Outlining.straightening, 1]]
    return np.c_[linear, np.array(COAT_WH) / 2 - linear @ trunk_xy.mean(axis=0)]


def placed(pixels: Pixels, placing: Values, size_wh: tuple[int, int] = COAT_WH) -> Pixels:
    """A picture moved by a matrix from its shares to pixels. What lies beyond it is black."""
    zoom = np.sqrt(abs(np.linalg.det(placing[:, :2])) / np.prod(pixels.shape[:2]))
    if zoom < 0.7:  # warping alone would skip pixels
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    matrix = placing / [*pixels.shape[1::-1], 1]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's middle
    return cv2.warpAffine(pixels, matrix, size_wh, flags=cv2.INTER_CUBIC)


def _grey(frame: Pixels, placing: Values) -> Pixels:
    return placed(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), placing)


def _scenery(grey: Pixels, scenes: Sequence[Pixels]) -> Flags:
    """Where enough other frames have the very same detail, whatever their light."""
    own, votes = markings(grey), np.zeros(grey.shape, np.uint8)
    own_strength = blurred(own * own, 6)
    for other in map(markings, scenes):
        strength = np.sqrt(own_strength * blurred(other * other, 6)) + 1e-6
        is_alike = blurred(own * other, 6) > Outlining.scenery_likeness * strength
        if is_alike.mean() >= Outlining.same_scene_share:
            votes += is_alike
    is_same = (votes >= np.clip(len(scenes), 1, Outlining.scenery_frames)).astype(np.uint8)
    return cv2.dilate(is_same, np.ones((Outlining.rim_px,) * 2, np.uint8)) > 0
