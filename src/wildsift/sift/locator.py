"""Where animals and people are in a frame, from a network's features of it and what changed.

A locator is a small head on those features. `scripts/make_locators.py` trains the three that ship.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import xxhash
from safetensors.numpy import load

from wildsift.evaluate.overlap import shared_areas
from wildsift.models.logistic import sigmoid
from wildsift.names import Subject
from wildsift.records import Floats, RelativeBoxes
from wildsift.sift.regions import changed_region

FOLDER = Path(__file__).with_name("locators")
GLANCING, SEARCHING = "glancing", "searching"
"""The heads on the cheap pass's features, which are there anyway, and on the locating network's."""
PEOPLE = "people"


@dataclass(frozen=True)
class Locating:
    change_gain: float = 4.0  # brings a clear change to about 1, like the features
    shift: float = 0.1  # of the frame, for each unit by which a cell points to its box's middle
    log_half_side: float = -2.5  # a box starts from a sixth of the frame
    same_overlap: float = 0.3  # the boxes of cells that overlap this much are averaged
    covered: float = 0.4  # a box with this share inside a better one is the same animal
    least_further_score: float = 0.3  # for any box but the best
    most_boxes: int = 12
    person_edge: float = 3.5  # a person's box holds the cells within this of the highest logit


class Locator:
    def __init__(self, content: bytes) -> None:
        self.digest = xxhash.xxh3_64_hexdigest(content)
        self._weights = {name: each.astype(np.float32) for name, each in load(content).items()}

    def __call__(self, features: Floats, change: Floats | None) -> RelativeBoxes:
        """Boxes, best first, from (channels, rows, columns). The best is given however poor."""
        inputs = np.concatenate([features, change_plane(change, *features.shape[1:])])
        hidden = np.maximum(self._convolved("reading", np.moveaxis(inputs, 0, -1)), 0)
        hidden += np.maximum(self._convolved("near", hidden), 0)
        hidden += np.maximum(self._convolved("far", hidden, spacing=2), 0)
        outputs = self._convolved("boxes", hidden)
        shifts, log_half_sides = outputs[..., 1:3], np.minimum(outputs[..., 3:], 3)
        middles = cell_middles(*features.shape[1:]) + Locating.shift * shifts
        halves = np.exp(log_half_sides + Locating.log_half_side)
        boxes = np.concatenate([middles - halves, middles + halves], axis=-1).clip(0, 1)
        return _merged(boxes.reshape(-1, 4), sigmoid(outputs[..., 0]).ravel())

    def _convolved(self, layer: str, cells: Floats, spacing: int = 1) -> Floats:
        """Weights are (side, side, inputs, outputs), and cells (rows, columns, inputs)."""
        weights, (rows, columns, _) = self._weights[f"{layer}.weight"], cells.shape
        reach = spacing * (len(weights) // 2)
        padded = np.zeros((rows + 2 * reach, columns + 2 * reach, cells.shape[2]), cells.dtype)
        padded[reach : reach + rows, reach : reach + columns] = cells  # np.pad is far slower
        steps = range(0, 2 * reach + 1, spacing)
        around = np.dstack([padded[y : y + rows, x : x + columns] for y in steps for x in steps])
        outputs = around.reshape(rows * columns, -1) @ weights.reshape(-1, weights.shape[-1])
        return outputs.reshape(rows, columns, -1) + self._weights[f"{layer}.bias"]


class PeopleLocator:
    """A linear head on the locating network's features."""

    def __init__(self, content: bytes) -> None:
        self.digest = xxhash.xxh3_64_hexdigest(content)
        self._weights = load(content)

    def __call__(self, features: Floats) -> tuple[float, Floats]:
        """The logit of the place most like a person, and the box around it."""
        logits = np.tensordot(self._weights["weight"], features, 1) + self._weights["bias"]
        peak = float(cv2.blur(logits, (2, 2)).max())
        near_peak = np.maximum(logits - peak + Locating.person_edge, 0)
        return peak, np.array(changed_region(near_peak), np.float32)


@functools.cache
def people_locator() -> PeopleLocator:
    return PeopleLocator((FOLDER / f"{PEOPLE}.safetensors").read_bytes())


@functools.cache
def locator(name: str) -> Locator:
    return Locator((FOLDER / f"{name}.safetensors").read_bytes())


def change_plane(change: Floats | None, rows: int, columns: int) -> Floats:
    """A look's change map as one more channel of features."""
    if change is None:
        return np.zeros((1, rows, columns), np.float32)
    cells = cv2.resize(change, (columns, rows), interpolation=cv2.INTER_AREA)
    return np.log1p(Locating.change_gain * cells)[None]


@functools.cache
def cell_middles(rows: int, columns: int) -> Floats:
    """The x and y of each cell, as shares of the frame."""
    across, down = (np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows
    return np.dstack(np.meshgrid(across, down)).astype(np.float32)


def areas(xyxy: Any) -> Any:
    """For NumPy's arrays and, in training, PyTorch's."""
    return (xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1])


def _merged(boxes: Floats, scores: Floats) -> RelativeBoxes:
    """One box for each animal, from the box and score of each cell."""
    found: list[Floats] = []
    peaks: list[float] = []
    while len(scores) and len(found) < Locating.most_boxes:
        best = scores.argmax()
        if found and scores[best] < Locating.least_further_score:
            break
        shared = shared_areas(boxes, boxes[best])
        same = shared >= Locating.same_overlap * (areas(boxes) + areas(boxes[best]) - shared)
        found.append(np.average(boxes[same], axis=0, weights=scores[same] ** 2 + 1e-12))
        peaks.append(scores[best])
        smaller = np.minimum(areas(boxes), areas(found[-1]))
        apart = ~same & (shared_areas(boxes, found[-1]) < Locating.covered * smaller)
        boxes, scores = boxes[apart], scores[apart]
    labels = np.full(len(found), Subject.ANIMAL.value)
    return RelativeBoxes(np.array(found, np.float32), labels, np.array(peaks, np.float32))
