"""A linear head that tells an animal's patch from the ground's, learnt from a few examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wildsift.evaluate import overlap
from wildsift.models.logistic import regression, sigmoid
from wildsift.models.patch_describer import PATCH_PX, WIDTH
from wildsift.records import Boxes, Floats
from wildsift.survey.detector.heatmap import Found
from wildsift.survey.detector.patch_features import BLOCK_PX, Features

THRESHOLD = 0.5
_ROWS_AT_ONCE = 256  # As 32-bit numbers, this many patches stay in the processor's cache.


@dataclass(frozen=True)
class HeadRules:
    """Chosen on two of the elephant frames and half of a third; see docs/figures.md."""

    usual_feature: float = 19.0  # The spread of the 8-bit features, which they are divided by.
    looseness: float = 0.002  # scikit-learn's C. From 0.0005 to 0.03, the ranking is as good.
    class_looseness: float = 0.1  # Classes are told apart among few examples, all of them animals.
    animal_weight: float = 300.0  # Of all animals together, so that 3 set the same scale as 100.
    random_ground: int = 2000
    hard_ground: int = 600  # The patches most like an animal, added in each round.
    rounds: int = 2


RULES = HeadRules()


@dataclass(frozen=True)
class Lesson:
    """What one part of a frame teaches, as rows of features.

    Only `ground` is known to hold no animal. `unchecked` ground seldom does, so it is sampled at
    random, but never searched for what looks like one.
    """

    animals: Features
    labels: NDArray[np.str_]
    ground: Features
    unchecked: Features


@dataclass(frozen=True)
class PatchHead:
    """Each row of `weights` ends with its bias. The first finds animals; the others name them.

    `sides_px` has the usual side of each class, at the network's scale.
    """

    weights: Floats
    sides_px: Floats

    def find(self, features: Features, min_score: float) -> Found:
        """A square on each peak of a block's scores, in the block's pixels."""
        rows = features.reshape(-1, WIDTH)
        scores = sigmoid(logits(rows, self.weights[0])).reshape(features.shape[:2])
        down, across = np.nonzero((scores >= min_score) & (scores == cv2.dilate(scores, None)))
        peaks = features[down, across]
        pictured = peaks.any(1)
        down, across, peaks = down[pictured], across[pictured], peaks[pictured]
        classes = (peaks @ self.weights[1:, :-1].T + self.weights[1:, -1]).argmax(1)
        # An animal lies towards the neighbouring patches that score well too.
        steps = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
        pulls = np.pad(scores, 1)[down + 1 + steps[0], across + 1 + steps[1]] ** 2
        y, x = np.stack([down, across]) + 0.5 + (pulls * steps).sum(1) / pulls.sum(0)
        halves = self.sides_px[classes, None] / 2 * np.array([-1, -1, 1, 1])
        xyxy_px = np.column_stack([x, y, x, y]) * PATCH_PX + halves
        return xyxy_px.astype(np.float32), classes, scores[down, across]


def logits(rows: Features, weights: Floats) -> Floats:
    found = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        found[part] = rows[part].astype(np.float32) @ weights[:-1]
    return found + weights[-1]


def each_once(boxes: Boxes) -> Boxes:
    """Drop the lesser peaks on one large animal, or on one that the edge of a block cuts in two.

    The boxes are in the pixels of the frame at the network's scale. They come back best first.
    """
    boxes = boxes[np.argsort(-boxes.scores, kind="stable")]
    centres = overlap.centres(boxes.xyxy_px)
    halves_px = overlap.sides(boxes.xyxy_px).max(1) / 2
    cut_px = 2 * PATCH_PX  # Peaks on neighbouring patches lie less than this apart on each axis.
    reach_px = max(cut_px, halves_px.max(initial=0))
    pairs = KDTree(centres).query_pairs(reach_px, p=np.inf, output_type="ndarray")
    first, second = pairs[np.argsort(pairs[:, 0], kind="stable")].T
    apart_px = np.abs(centres[first] - centres[second]).max(1)
    is_cut = (centres[first] // BLOCK_PX != centres[second] // BLOCK_PX).any(1)
    same = (apart_px < halves_px[first]) | (is_cut & (apart_px < cut_px))
    kept = np.ones(len(boxes), bool)
    for better, lesser in zip(first[same], second[same], strict=True):
        kept[lesser] &= not kept[better]
    return boxes[kept]


def fit_head(lessons: Sequence[Lesson], sides_px: dict[str, float]) -> PatchHead | None:
    """A head for the classes of `sides_px`, or None while there is no animal or no ground."""
    animals = _stacked([lesson.animals for lesson in lessons])
    ground = _stacked([lesson.ground for lesson in lessons])
    random = np.random.default_rng(0)
    usual = _stacked(
        [
            sample(ground, RULES.random_ground, random),
            sample(_stacked([each.unchecked for each in lessons]), RULES.random_ground, random),
        ]
    )
    usual = sample(usual, RULES.random_ground, random)
    if not len(animals) or not len(usual):
        return None
    finding = _separating(animals, usual)
    hard = np.zeros(0, np.intp)
    for _ in range(RULES.rounds if len(ground) else 0):
        hard = np.union1d(hard, np.argsort(-logits(ground, finding))[: RULES.hard_ground])
        finding = _separating(animals, _stacked([usual, ground[hard]]))
    labels = np.concatenate([lesson.labels for lesson in lessons])
    weights = np.vstack([finding, _naming(animals, labels, list(sides_px))])
    return PatchHead(weights.astype(np.float32), np.array(list(sides_px.values()), np.float32))


def sample(rows: Features, most: int, random: np.random.Generator) -> Features:
    return rows[random.choice(len(rows), most, replace=False)] if len(rows) > most else rows


def _stacked(parts: Sequence[Features]) -> Features:
    return np.concatenate([np.zeros((0, WIDTH), np.int8), *parts])


def _separating(animals: Features, ground: Features) -> Floats:
    is_animal = np.arange(len(animals) + len(ground)) < len(animals)
    class_weight = {False: 1.0, True: RULES.animal_weight / len(animals)}
    return _logistic(_stacked([animals, ground]), is_animal, RULES.looseness, class_weight)[0]


def _naming(animals: Features, labels: NDArray[np.str_], classes: list[str]) -> Floats:
    """A row for each class. One with no example is never chosen."""
    weights = np.zeros((len(classes), WIDTH + 1), np.float32)
    numbers = np.array([classes.index(label) for label in labels.tolist()])
    seen = np.unique(numbers)
    weights[:, -1] = np.where(np.isin(np.arange(len(classes)), seen), 0, -1e9)
    if len(seen) > 1:
        fitted = _logistic(animals, numbers, RULES.class_looseness, None)
        weights[seen[-len(fitted) :]] = fitted  # Two classes get one row, which is the second's.
    return weights


def _logistic(
    rows: Features, truth: NDArray, looseness: float, class_weight: dict[bool, float] | None
) -> Floats:
    model = regression(looseness, class_weight=class_weight, max_iter=500)
    model.fit(rows / np.float32(RULES.usual_feature), truth)
    weights = np.column_stack([model.coef_ / RULES.usual_feature, model.intercept_])
    return weights.astype(np.float32)
