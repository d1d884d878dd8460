"""Cut a frame into overlapping tiles, and join what is found in them. Knows no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wildsift.evaluate import overlap
from wildsift.records import Boxes, Pixels

GRID_PX = 32  # Tiles start on the networks' coarsest stride, so all see an animal alike.
SLACK_PX = 8  # How far two tiles may disagree on where one animal's centre is.
SAME_ANIMAL_IOU = 0.4  # Two tiles' boxes of one animal overlap far more than this.


@dataclass(frozen=True)
class FrameTile:
    """A `window` to look at, and the `core` within it that this tile answers for.

    Both are left, top, right, bottom in the frame. The cores cover the frame without overlap.
    """

    window: tuple[int, int, int, int]
    core: tuple[int, int, int, int]

    def cut(self, pixels: Pixels, corner_xy: tuple[int, int] = (0, 0)) -> Pixels:
        """The window's part of `pixels`, which start at `corner_xy`; black past their edge."""
        left, top, right, bottom = np.subtract(self.window, corner_xy * 2)
        part = pixels[top:bottom, left:right]
        lacking = (0, bottom - top - part.shape[0]), (0, right - left - part.shape[1]), (0, 0)
        return np.pad(part, lacking)


def on_grid(length_px: float) -> int:
    """Round up to a whole number of the networks' coarsest cells."""
    return GRID_PX * ceil(length_px / GRID_PX)


def overlap_for(largest_px: float) -> int:
    """The overlap at which an animal centred in a core, give or take the slack, is seen whole."""
    return on_grid(max(largest_px + 2 * SLACK_PX, 2 * GRID_PX))


class _Span(NamedTuple):
    """A tile's window and core along one axis."""

    start: int
    end: int
    core_start: int
    core_end: int


def _spans(length_px: int, max_tile_px: int, overlap_px: int) -> list[_Span]:
    count = max(1, ceil((length_px - overlap_px) / (max_tile_px - overlap_px)))
    step = on_grid((length_px - overlap_px) / count)
    starts = [step * index for index in range(count)]
    seams = [0, *(start + overlap_px // 2 for start in starts[1:]), length_px]
    return [
        _Span(start, start + step + overlap_px, core_start, core_end)
        for start, (core_start, core_end) in zip(starts, pairwise(seams), strict=True)
    ]


def plan(size_wh: tuple[int, int], max_tile_px: int, overlap_px: int) -> list[FrameTile]:
    """The fewest tiles of one size that cover a frame. Both lengths are multiples of `GRID_PX`."""
    across, down = (_spans(length, max_tile_px, overlap_px) for length in size_wh)
    return [
        FrameTile(
            window=(x.start, y.start, x.end, y.end),
            core=(x.core_start, y.core_start, x.core_end, y.core_end),
        )
        for y, x in product(down, across)
    ]


def bands(
    tiles: Sequence[FrameTile], max_pixels: int
) -> Iterator[tuple[tuple[int, int, int, int], list[FrameTile]]]:
    """Runs of tiles side by side, each with the window of about `max_pixels` that holds them."""
    for (top, bottom), in_row in groupby(tiles, key=lambda tile: tile.window[1::2]):
        row = list(in_row)
        count = max(1, max_pixels // ((bottom - top) * (row[0].window[2] - row[0].window[0])))
        for start in range(0, len(row), count):
            run = row[start : start + count]
            yield (run[0].window[0], top, run[-1].window[2], bottom), run


def join(tiles: Sequence[FrameTile], found: Sequence[Boxes]) -> Boxes:
    """Each animal once, in the frame's pixels, best first, from each tile's boxes in its own.

    A tile keeps the boxes centred in its core, which drops the animals that its edge cuts. Those
    on a seam are kept by both sides, then paired one to one, so neighbours are never merged.
    """
    inner, on_seams = [], []
    sources = [np.zeros(0, np.intp)]  # The number of the tile that each box on a seam came from.
    for number, (tile, boxes) in enumerate(zip(tiles, found, strict=True)):
        left, top = tile.window[:2]
        origin = np.array([left, top, left, top], np.float32)
        boxes = Boxes(boxes.xyxy_px + origin, boxes.labels, boxes.scores)
        centres = overlap.centres(boxes.xyxy_px)
        depth = np.minimum(centres - tile.core[:2], np.subtract(tile.core[2:], centres)).min(1)
        inner.append(boxes[depth > 2 * SLACK_PX])
        on_seams.append(boxes[(depth >= -SLACK_PX) & (depth <= 2 * SLACK_PX)])
        sources.append(np.full(len(on_seams[-1]), number))
    boxes = overlap.joined([*inner, _once(overlap.joined(on_seams), np.concatenate(sources))])
    return boxes[np.argsort(-boxes.scores, kind="stable")]


def _once(boxes: Boxes, tile_numbers: NDArray[np.intp]) -> Boxes:
    """Let each box, best first, absorb its closest likeness in each other tile."""
    waiting = np.ones(len(boxes), bool)
    kept = np.zeros(len(boxes), bool)
    centres = overlap.centres(boxes.xyxy_px)
    tree = KDTree(centres)  # An orthomosaic has too many boxes to compare each with all.
    reaches_px = 2 * overlap.sides(boxes.xyxy_px).max(1)
    for row in np.argsort(-boxes.scores, kind="stable"):
        if not waiting[row]:
            continue
        kept[row], waiting[row] = True, False
        near = np.array(tree.query_ball_point(centres[row], reaches_px[row]), np.intp)
        near = np.sort(near[waiting[near] & (tile_numbers[near] != tile_numbers[row])])
        likeness = overlap.iou(boxes.xyxy_px[row, None], boxes.xyxy_px[near])[0]
        alike = likeness >= SAME_ANIMAL_IOU
        for number in np.unique(tile_numbers[near[alike]]):
            candidates = alike & (tile_numbers[near] == number)
            waiting[near[np.where(candidates, likeness, 0).argmax()]] = False
    return boxes[kept]
