"""Apply a survey detector to frames of any size."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.errors import ModelError, MosaicError
from wildsift.evaluate import overlap
from wildsift.extras import TRAIN
from wildsift.media.geotiff import is_mosaic
from wildsift.media.stills import Still
from wildsift.models.device import device
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.patch_describer import PatchDescriber, patch_engine
from wildsift.models.saved import SavedModel
from wildsift.models.weightless import Weightless
from wildsift.parallel import core_count
from wildsift.records import Boxes, Floats, Pixels
from wildsift.survey import mosaics
from wildsift.survey.detector import heatmap, patch_features, patch_head, tiling
from wildsift.survey.detector.card import DETECTOR_KIND, MIN_SCORE, Architecture, DetectorCard
from wildsift.survey.detector.chip_filter import ChipFilter
from wildsift.survey.frames import decode_at, scale_of, scaled

if TYPE_CHECKING:
    from shapely import Geometry

    from wildsift.media.mosaic import Mosaic
    from wildsift.survey.detector.networks import DetectorNetwork

TILE_PX = 1024  # Larger tiles waste less on overlap, but fall out of the processor's cache.
FILTERED_TILE_PX = 384  # Small enough that a lone animal leaves most of a frame to be skipped.
BAND_PIXELS = 50_000_000  # Of an orthomosaic at the model's scale, held at once: 150 MB.
MAX_IOU = 0.6  # A mother's and her pup's boxes overlap by up to this.
# A peak under this share of the threshold is weak. Strange terrain gives 2,000 of those in a tile,
# so only the best are kept: as many as COCO's evaluation takes from an image.
WEAK_SHARE = 0.5
WEAK_A_TILE = 100
GRAPH_NAME = "survey-centres"
_WEIGHTS = "detector."
_ONE_MOSAIC = threading.Lock()  # Its tiles fill the cores, and two would double the memory.

Find = Callable[[Pixels], heatmap.Found]


@dataclass(frozen=True)
class Sighting:
    """What was found in one file, down to `MIN_SCORE`, in pixels of the upright frame.

    With a `problem` the file is damaged, and `boxes` covers only what could be decoded.
    `outline_px` is the part of an orthomosaic that holds a picture.
    """

    boxes: Boxes
    problem: str | None = None
    outline_px: "Geometry | None" = None


def plan_tiles(
    pixels: Pixels, card: DetectorCard, tile_px: int = TILE_PX
) -> list[tiling.FrameTile]:
    height, width = pixels.shape[:2]
    return _plan((width, height), card, tile_px)


def _plan(size_wh: tuple[int, int], card: DetectorCard, tile_px: int) -> list[tiling.FrameTile]:
    if card.architecture == Architecture.PATCHES:
        return patch_features.blocks(size_wh)
    overlap_px = tiling.overlap_for(card.largest_px * card.scale)
    return tiling.plan(size_wh, max(tile_px, 3 * overlap_px), overlap_px)


def search(
    pixels: Pixels,
    tiles: list[tiling.FrameTile],
    find: Find,
    card: DetectorCard,
    mapper: Callable[..., Iterable[Boxes]] = map,
) -> Boxes:
    """Each animal in those tiles of a frame at the model's scale, once, in the same pixels."""
    found = mapper(lambda tile: _look(tile.cut(pixels), find, card), tiles)
    return _joined(tiles, list(found), pixels.shape[1::-1], card)


def _look(tile_pixels: Pixels, find: Find, card: DetectorCard) -> Boxes:
    xyxy_px, classes, scores = find(tile_pixels)
    strong = np.sum(scores >= WEAK_SHARE * card.threshold)
    best = np.argsort(-scores, kind="stable")[: strong + WEAK_A_TILE]
    xyxy_px, classes, scores = xyxy_px[best], classes[best], scores[best]
    xywh = np.hstack([xyxy_px[:, :2], overlap.sides(xyxy_px)])
    survivors = cv2.dnn.NMSBoxes(xywh, scores, score_threshold=0, nms_threshold=MAX_IOU)
    kept = np.array(survivors, np.intp)
    return Boxes(xyxy_px, np.array(card.classes)[classes], scores)[kept]


def _joined(
    tiles: list[tiling.FrameTile], found: list[Boxes], size_wh: tuple[int, ...], card: DetectorCard
) -> Boxes:
    boxes = tiling.join(tiles, found)
    if card.architecture == Architecture.PATCHES:
        boxes = patch_head.each_once(boxes)
    boxes = overlap.clipped(boxes, size_wh)
    boxes = boxes[overlap.areas(boxes.xyxy_px) > 0]
    return overlap.clipped(overlap.widened(boxes, card.widening), size_wh)


def pack(
    card: DetectorCard, weights: Mapping[str, NDArray[Any]], chip_filter: ChipFilter | None = None
) -> SavedModel:
    """A detector, and the chip filter that was trained with it, as one saved model."""
    cards: dict[str, Any] = {"detector": asdict(card)}
    tensors = {_WEIGHTS + name: tensor for name, tensor in weights.items()}
    if chip_filter:
        saved_filter = chip_filter.saved()
        cards.update(saved_filter.card)
        tensors.update(saved_filter.tensors)
    return SavedModel(DETECTOR_KIND, cards, tensors)


def card_of(model: SavedModel) -> DetectorCard:
    if model.kind != DETECTOR_KIND:
        raise ModelError(
            f"This model is a {model.kind}, not a survey detector; "
            "make one with `wildsift survey train`."
        )
    return DetectorCard(**model.card["detector"])


class SurveyDetector:
    """A saved detector, ready to run. Threads may share one.

    With a `chip_filter`, tiles that touch no chip passed by the filter are skipped. A
    `thorough` centre detector looks four times, for fewer false alarms at a lower threshold. A
    patch detector that `keeps_features` shares them with review and training, in the cache.
    """

    def __init__(
        self,
        model: SavedModel,
        chip_filter: ChipFilter | None = None,
        *,
        thorough: bool = False,
        keeps_features: bool = False,
    ) -> None:
        self.card = card_of(model)
        self.chip_filter = chip_filter
        self._weights = {
            name.removeprefix(_WEIGHTS): tensor
            for name, tensor in model.tensors.items()
            if name.startswith(_WEIGHTS)
        }
        self._find: Find
        if self.card.architecture == Architecture.CENTRES:
            key = SavedModel(DETECTOR_KIND, {}, self._weights).digest()
            weightless = Weightless(GRAPH_NAME, lambda: self._weights)
            engine = load_engine(Recipe(key, self._network, (-1, -1, 3), weightless=weightless))

            def upright(tile: Pixels) -> Floats:
                return engine(tile[None])[0][0]

            draw = partial(heatmap.in_four_turns, upright) if thorough else upright
            self._find = lambda tile: heatmap.decode(draw(tile), MIN_SCORE)
            self._tile_threads = ThreadPoolExecutor(core_count() + 1)
        elif self.card.architecture == Architecture.PATCHES:
            describer = PatchDescriber(**model.card["inputs"]["patches"])
            patch_engine(describer)
            describe = patch_features.described if keeps_features else patch_features.describe
            head = patch_head.PatchHead(**self._weights)
            self._find = lambda tile: head.find(describe(tile, describer), MIN_SCORE)
            self._tile_threads = ThreadPoolExecutor(core_count() + 1)
        else:
            TRAIN.require("A Faster R-CNN detector")
            self._find = self._network().to(device()).find
            self._tile_threads = ThreadPoolExecutor(1)  # PyTorch spreads each over the cores.

    def _network(self) -> "DetectorNetwork":
        import torch

        from wildsift.survey.detector.networks import build

        network = build(self.card, pretrained=False)
        network.load_state_dict({name: torch.tensor(each) for name, each in self._weights.items()})
        return network.eval()

    def detect(self, data: bytes) -> Sighting:
        """Search the content of an image file. Bad content is a `problem`, and never raises."""
        still = decode_at(data, self.card.scale)
        if still.pixels is None:
            return Sighting(overlap.joined([]), still.problem)
        tiles = self._passed(still, plan_tiles(still.pixels, self.card, self._tile_px))
        boxes = search(still.pixels, tiles, self._find, self.card, self._tile_threads.map)
        return Sighting(scaled(boxes, 1 / scale_of(still)), still.problem)

    def detect_file(self, path: Path) -> Sighting:
        """Search a photo, or an orthomosaic by windows. Raises the drive's `OSError`."""
        if not is_mosaic(path):
            return self.detect(path.read_bytes())
        try:
            with _ONE_MOSAIC, mosaics.opened(path) as mosaic:
                return self._detect_mosaic(mosaic)
        except MosaicError as error:
            return Sighting(overlap.joined([]), str(error))

    def _detect_mosaic(self, mosaic: "Mosaic") -> Sighting:
        """Look at the tiles that one photo of this size would have, a band of them at a time."""
        scale = self.card.scale
        width, height = (ceil(side * scale) for side in mosaic.size_wh)
        searched: list[tiling.FrameTile] = []
        found: list[Boxes] = []
        planned = _plan((width, height), self.card, self._tile_px)
        for (left, top, right, bottom), tiles in tiling.bands(planned, BAND_PIXELS):
            pixels = mosaic.read((left, top, min(right, width), min(bottom, height)), scale)
            source_height, source_width = (round(side / scale) for side in pixels.shape[:2])
            tiles = self._passed(Still(pixels, source_width, source_height), tiles, (left, top))
            found += self._tile_threads.map(partial(self._look_in_band, pixels, (left, top)), tiles)
            searched += tiles
        boxes = scaled(_joined(searched, found, (width, height), self.card), np.array(1 / scale))
        return Sighting(overlap.clipped(boxes, mosaic.size_wh), mosaic.problem, mosaic.outline_px())

    def _look_in_band(
        self, pixels: Pixels, corner_xy: tuple[int, int], tile: tiling.FrameTile
    ) -> Boxes:
        part = tile.cut(pixels, corner_xy)
        if part.min() == part.max():  # The blank border, which can be half of an orthomosaic.
            return overlap.joined([])
        return _look(part, self._find, self.card)

    @property
    def _tile_px(self) -> int:
        return FILTERED_TILE_PX if self.chip_filter else TILE_PX

    def _passed(
        self, still: Still, tiles: list[tiling.FrameTile], corner_xy: tuple[int, int] = (0, 0)
    ) -> list[tiling.FrameTile]:
        """The tiles that touch a chip which the filter passes; `still` starts at `corner_xy`."""
        if self.chip_filter is None:
            return tiles
        chips = self.chip_filter.score_frame(still)
        passed = chips.xyxy_px[chips.scores >= self.chip_filter.card.threshold] * scale_of(still)
        cores = np.subtract([tile.core for tile in tiles], corner_xy * 2, dtype=np.float32)
        touched = np.any(overlap.iou(cores, passed), axis=1)
        return [tile for tile, occupied in zip(tiles, touched, strict=True) if occupied]
