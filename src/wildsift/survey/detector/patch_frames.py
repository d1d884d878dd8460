"""The blocks of frames on disk: their pixels, their features, and what their labels teach."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from wildsift.evaluate import overlap
from wildsift.models.patch_describer import PATCH_PX, SIDE_PX, WIDTH, PatchDescriber
from wildsift.records import Boxes, Floats
from wildsift.survey.detector import patch_features
from wildsift.survey.detector.examples import LabelledImage, is_within
from wildsift.survey.detector.patch_features import Features
from wildsift.survey.detector.patch_head import Lesson, PatchHead, sample
from wildsift.survey.detector.tiling import FrameTile
from wildsift.survey.detector.windows import WindowReader
from wildsift.versions import version_key

UNCHECKED_A_BLOCK = 256  # Eight blocks then give all the random ground that a head takes.
MAX_ZOOM = 1.25  # Of a turned view, either way: a calf is smaller than the adult that was marked.


@dataclass(frozen=True)
class Block:
    """A `tile` of the frame at `path`, once that is multiplied by `scale`."""

    path: Path
    scale: float
    tile: FrameTile

    @property
    def core_px(self) -> Floats:
        """In the pixels of the source frame, as one row."""
        return np.array([self.tile.core], np.float32) / np.float32(self.scale)

    @property
    def size_wh(self) -> tuple[int, int]:
        left, top, right, bottom = self.tile.window
        return right - left, bottom - top

    def holds(self, xyxy_px: Floats) -> NDArray[np.bool_]:
        """For each box of the source frame, whether its centre is here."""
        return is_within(overlap.centres(xyxy_px), self.core_px)


def blocks_of(path: Path, size_wh: tuple[int, int], scale: float) -> list[Block]:
    width, height = (ceil(side * scale) for side in size_wh)
    return [Block(path, scale, tile) for tile in patch_features.blocks((width, height))]


class BlockReader:
    """For one thread, which `mapper` may help. Raises `SourceError` for a damaged frame."""

    def __init__(
        self, describer: PatchDescriber, mapper: Callable[..., Iterable[Features]] = map
    ) -> None:
        self._describer, self._mapper = describer, mapper
        self._windows = WindowReader()

    def known_key(self, block: Block) -> str | None:
        """The key of a block's features if they are on disk. This decodes nothing."""
        with suppress(OSError, ValueError):
            key = patch_features.path_of(self.name_of(block)).read_text("ascii")
            if key.isalnum() and patch_features.path_of(key).exists():
                return key
        return None

    def read(self, block: Block) -> tuple[str, Features]:
        """A block's features, and the key that they are kept under."""
        if (key := self.known_key(block)) and (features := patch_features.kept(key)) is not None:
            return key, features
        pixels = self._windows.read(block.path, block.tile.window, block.scale)
        features = patch_features.described(pixels, self._describer, self._mapper)
        key = patch_features.key_of(pixels, self._describer)
        patch_features.keep(self.name_of(block), key.encode())
        return key, features

    def turned_views(
        self, block: Block, xy_px: Floats, count: int, random: np.random.Generator
    ) -> Features:
        """The features at a place of the source frame, each time turned, mirrored and zoomed."""
        left, top = np.maximum(np.round(xy_px * block.scale).astype(int) - SIDE_PX, 0).tolist()
        window = left, top, left + 2 * SIDE_PX, top + 2 * SIDE_PX
        around = self._windows.read(block.path, window, block.scale)
        views, patches = [], random.integers(3, SIDE_PX // PATCH_PX - 3, (count, 2))
        for patch_xy in patches:
            zoom = MAX_ZOOM ** random.uniform(-1, 1)
            linear = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), zoom)[:, :2]
            linear[:, 1] *= random.choice([-1, 1])
            to_xy = (patch_xy + 0.5 + random.uniform(-0.3, 0.3, 2)) * PATCH_PX
            matrix = np.column_stack([linear, to_xy - linear @ (xy_px * block.scale - (left, top))])
            size_wh = SIDE_PX, SIDE_PX
            views.append(cv2.warpAffine(around, matrix, size_wh, borderMode=cv2.BORDER_REFLECT))
        features = patch_features.described(np.vstack(views), self._describer, self._mapper)
        return features[patches[:, 1] + np.arange(count) * (SIDE_PX // PATCH_PX), patches[:, 0]]

    def name_of(self, block: Block) -> str:
        """The file of the cache that holds the key of a block's features."""
        facts = block.path.stat()
        file = str(block.path.absolute()), facts.st_size, facts.st_mtime_ns
        place = block.scale, block.tile.window
        return version_key(file=file, place=place, describer=self._describer) + ".key"


def found_in(
    block: Block, features: Features, head: PatchHead, classes: list[str], min_score: float
) -> Boxes:
    """What `head` finds in a block, in the pixels of the frame at the network's scale."""
    xyxy_px, numbers, scores = head.find(features, min_score)
    corner = np.array(block.tile.window[:2] * 2, np.float32)
    boxes = Boxes(xyxy_px + corner, np.array(classes)[numbers], scores)
    return boxes[block.holds(boxes.xyxy_px / block.scale)]


def lesson_of(block: Block, features: Features, frame: LabelledImage) -> Lesson:
    """The animals of `frame` that are in this block, and the ground that is clear of any."""
    own = frame.boxes[block.holds(frame.boxes.xyxy_px)]
    corner_xy = np.array(block.tile.window[:2])
    places = (overlap.centres(own.xyxy_px) * block.scale - corner_xy) / PATCH_PX - 0.5
    animals = np.zeros((len(own), WIDTH), np.int8)
    for row, (x, y) in enumerate(places):  # between the four patches around each
        at = np.stack([np.full(WIDTH, y), np.full(WIDTH, x), np.arange(WIDTH)])
        animals[row] = map_coordinates(features, at, order=1, mode="nearest")

    down, across = np.indices(features.shape[:2]).reshape(2, -1)
    centres = ((np.column_stack([across, down]) + 0.5) * PATCH_PX + corner_xy) / block.scale
    centres = centres.astype(np.float32)
    rows = features.reshape(-1, WIDTH)
    # The patches beside an animal show part of it, or its shadow.
    margin_px = np.array([-1, -1, 1, 1], np.float32) * np.float32(PATCH_PX / block.scale)
    avoided = np.concatenate([frame.boxes.xyxy_px, frame.crowds.xyxy_px]) + margin_px
    avoided = avoided[overlap.iou(avoided, block.core_px)[:, 0] > 0]
    clear = rows.any(1) & is_within(centres, block.core_px) & ~is_within(centres, avoided)
    is_known = frame.is_known(centres)
    unchecked = sample(rows[clear & ~is_known], UNCHECKED_A_BLOCK, np.random.default_rng(0))
    return Lesson(animals, own.labels, rows[clear & is_known], unchecked)
