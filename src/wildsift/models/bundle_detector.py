"""Run a Sparrow detector as its manifest says."""

from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np
import xxhash
from PIL import Image

from wildsift.errors import ModelError
from wildsift.evaluate.overlap import areas, joined, sides
from wildsift.media.header import hash_file
from wildsift.models.bundles import NORMALISATIONS, Bundle, understood
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.preprocessing import MAX_SIDE_PX, UNSMOOTHED
from wildsift.parallel import once
from wildsift.records import Boxes, Floats, Pixels

LEAST_SCORE = 0.01
MAX_CANDIDATES = 2000
SEAM_IOU = 0.3  # two tiles place one animal within a few pixels, and its neighbour further off
FULL_SIZE_WH = (2**15, 2**15)

_Found = tuple[Floats, Floats, Any]
"""Corners in pixels of the network's input, scores, and class numbers."""


class BundleDetector:
    """`threshold` is the confidence that its makers report boxes from."""

    def __init__(self, bundle: Bundle) -> None:
        self.name, self.class_names = bundle.name, bundle.labels
        if bundle.is_classifier:
            raise ModelError(f"{self.name} is a classifier; give it to `run` as --model.")
        with understood(self.name):
            steps, after = bundle.manifest["preprocessing"], bundle.manifest["postprocessing"]
            self._read_preprocessing(steps)
            self._read_postprocessing(after)
            tiling = bundle.manifest["inference"]
            self._read_tiling(tiling)
        width, height = self._size_wh
        facts = f"{hash_file(bundle.graph)} {steps} {after} {tiling} {bundle.labels}"
        self.version = xxhash.xxh3_64_hexdigest(facts.encode())
        longest = max(width, height)
        whole = (longest, longest // 2) if self._letterbox else (width, height)
        self.min_size_wh = FULL_SIZE_WH if self._tile_wh else whole
        recipe = Recipe(f"detector {self.version}", bundle.graph, (3, height, width), "float32")
        self._engine = once(lambda: load_engine(recipe))

    def _read_preprocessing(self, steps: Mapping[str, Any]) -> None:
        width, height = map(int, steps["input_size"])
        self._size_wh = width, height
        self._letterbox = {"letterbox": True, "resize": False}[steps["method"]]
        self._pad = float(steps.get("pad_value", 0))
        self._mean, self._std = 255 * np.array(NORMALISATIONS[steps["normalization"]], "f4")
        self._channel_step = {"rgb": 1, "bgr": -1}[steps.get("channel_order", "rgb")]
        method = steps.get("interpolation", "bilinear")
        self._filter = None if method == UNSMOOTHED else Image.Resampling[method.upper()]

    def _read_postprocessing(self, steps: Mapping[str, Any]) -> None:
        decoders: dict[str, Callable[..., _Found]] = {
            "yolo_e2e": self._corners,
            "rtdetr_topk": self._centres,
            "megadet_v5a": self._anchors,
            "heatmap_peaks": self._peaks,
        }
        self._decode = decoders[steps["method"]]
        self._max_iou = float(steps.get("iou_threshold", 0.45))
        self._half_px = float(steps.get("point_to_box_half_size", 10))
        self.threshold = float(steps.get("confidence_threshold", steps.get("peak_threshold", 0.2)))

    def _read_tiling(self, tiling: Mapping[str, Any]) -> None:
        self._tile_wh = tiling["tile_size"] if tiling["strategy"] == "tiled" else None
        self._overlap_px = int(tiling.get("tile_overlap", 0))
        least_tile_px = min(self._tile_wh or self._size_wh)
        too_large = max(*self._size_wh, least_tile_px) > MAX_SIDE_PX
        if too_large or not 0 <= self._overlap_px < least_tile_px:
            raise ValueError("its input or tile size is impossible")

    def __call__(self, pixels: Pixels) -> Boxes:
        if self._tile_wh is None:
            return self._detect(pixels)
        width, height = self._tile_wh
        found = []
        for y in range(0, max(len(pixels) - self._overlap_px, 1), height - self._overlap_px):
            for x in range(0, max(pixels.shape[1] - self._overlap_px, 1), width - self._overlap_px):
                part = pixels[y : y + height, x : x + width]
                tile = np.pad(part, [(0, height - len(part)), (0, width - part.shape[1]), (0, 0)])
                boxes = self._detect(tile)
                corners = boxes.xyxy_px.clip(0, part.shape[1::-1] * 2) + np.array([x, y, x, y])
                found.append(Boxes(corners.astype(np.float32), boxes.labels, boxes.scores))
        boxes = joined(found)
        return _suppressed(boxes[areas(boxes.xyxy_px) > 0], SEAM_IOU)

    def _detect(self, pixels: Pixels) -> Boxes:
        own_wh, input_wh = np.array(pixels.shape[1::-1]), np.array(self._size_wh)
        scaled_wh = own_wh * (input_wh / own_wh).min() if self._letterbox else input_wh
        width, height = scaled_wh.round().clip(1).astype(int).tolist()
        if self._filter is None:
            scaled = cv2.resize(pixels, (width, height))
        else:
            scaled = np.asarray(Image.fromarray(pixels).resize((width, height), self._filter))
        left, top = (input_wh[0] - width) // 2, (input_wh[1] - height + 1) // 2
        canvas = np.full((*input_wh[::-1], 3), self._pad, np.float32)
        canvas[top : top + height, left : left + width] = (scaled - self._mean) / self._std
        outputs = self._engine()(canvas[None, :, :, :: self._channel_step].transpose(0, 3, 1, 2))
        with understood(self.name):
            if not all(np.isfinite(output).all() for output in outputs):
                raise ValueError("its output is not finite")
            corners, scores, classes = self._decode(*outputs)
            kept = np.argsort(-scores)[: min((scores >= LEAST_SCORE).sum(), MAX_CANDIDATES)]
            labels = np.array(self.class_names)[classes[kept].astype(int)]
        shares = ((corners[kept] - [left, top] * 2) / ([width, height] * 2)).clip(0, 1)
        xyxy_px = (shares * np.tile(own_wh, 2)).astype(np.float32)
        boxes = Boxes(xyxy_px, labels, scores[kept].clip(0, 1).astype(np.float32))
        return _suppressed(boxes, self._max_iou) if self._decode == self._anchors else boxes

    def _corners(self, output: Floats) -> _Found:
        *corners, scores, classes = _columns(output, 6)
        return np.column_stack(corners), scores, classes

    def _centres(self, output: Floats) -> _Found:
        *shares, scores, classes = _columns(output, 6)
        return corners_of(np.column_stack(shares)) * np.array(self._size_wh * 2), scores, classes

    def _anchors(self, output: Floats, *_: Floats) -> _Found:
        rows = _columns(output, 5 + len(self.class_names)).T
        return corners_of(rows[:, :4]), rows[:, 4] * rows[:, 5:].max(1), rows[:, 5:].argmax(1)

    def _peaks(self, output: Floats, class_maps: Floats | None = None) -> _Found:
        heat = output[0, 0].astype(np.float32)
        y, x = np.nonzero((heat >= LEAST_SCORE) & (heat == cv2.dilate(heat, np.ones((3, 3), "u1"))))
        shares = np.column_stack([x, y]) / heat.shape[::-1]
        centres = np.tile(shares * self._size_wh, 2)
        corners = centres + self._half_px * np.array([-1, -1, 1, 1])
        if class_maps is None:
            return corners, heat[y, x], np.full(len(x), len(self.class_names) - 1)
        map_rows, map_columns = class_maps.shape[2:]
        column, row = (shares * (map_columns, map_rows)).astype(int).T
        classes = class_maps[0][:, row, column]
        return corners, heat[y, x] * classes.max(0), classes.argmax(0)


def corners_of(centred: Floats) -> Floats:
    """Rows of centre, width and height as rows of corners."""
    return np.hstack([centred[:, :2] + half * centred[:, 2:] for half in (-0.5, 0.5)])


def _columns(output: Floats, count: int) -> Floats:
    if output.shape[-1] != count:
        raise ValueError(f"its output has {output.shape[-1]} columns, not {count}")
    return output.reshape(-1, count).T


def _suppressed(boxes: Boxes, max_iou: float) -> Boxes:
    """Best first, without the boxes that overlap a better one of their class by `max_iou`."""
    boxes = boxes[np.argsort(-boxes.scores, stable=True)]
    # A box with no area overlaps nothing, but OpenCV takes any two of them for the same box.
    kept = areas(boxes.xyxy_px) == 0
    rows = np.flatnonzero(~kept)
    xyxy_px = boxes.xyxy_px[rows]
    survivors = cv2.dnn.NMSBoxesBatched(
        np.hstack([xyxy_px[:, :2], sides(xyxy_px)]),
        boxes.scores[rows],
        class_ids=np.unique(boxes.labels[rows], return_inverse=True)[1],
        score_threshold=0,
        nms_threshold=max(0, max_iou - 1e-7),  # OpenCV keeps a box that is exactly at its limit.
    )
    kept[rows[np.array(survivors, np.intp)]] = True
    return boxes[kept]
