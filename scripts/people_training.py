"""Train the head that finds people, from frames that are only known to hold one somewhere."""

from collections.abc import Sequence

import cv2
import numpy as np
from safetensors.numpy import save

from wildsift.models.logistic import regression
from wildsift.records import Floats, Pixels

PERSON_SHARE = 0.11  # of a frame's patches, the likeliest of which are taken to show its person
HARD_NEGATIVES = 800


def shrunk_into(pixels: Pixels, scene: Pixels, seed: int) -> tuple[Pixels, Floats]:
    """A photo as if far away in another scene, and its box there. People near a lens are few."""
    random = np.random.default_rng(seed)
    sides = random.uniform(0.3, 0.55) * np.array([random.uniform(0.5, 1), 1])
    low = random.uniform(size=2) * (1 - sides)
    box = np.concatenate([low, low + sides])
    left, top, right, bottom = (box * np.tile(scene.shape[1::-1], 2)).astype(int)
    joined = scene.copy()
    joined[top:bottom, left:right] = cv2.resize(
        pixels, (right - left, bottom - top), interpolation=cv2.INTER_AREA
    )
    return joined, box


def patches(features: Floats, box: Floats | None = None) -> Floats:
    """A row for each cell of (channels, rows, columns), or for each in a box."""
    if box is not None:
        left, top, right, bottom = (box * np.tile(features.shape[:0:-1], 2)).round().astype(int)
        features = features[:, top:bottom, left:right]
    return features.reshape(len(features), -1).T.astype(np.float32)


def trained_on_people(with_people: Sequence[Floats], without: Sequence[Floats]) -> bytes:
    """The head's file. Each round takes the likeliest patches of a frame with a person as his."""
    random = np.random.default_rng(0)
    others = np.concatenate(without)
    positives = random.choice(np.concatenate(with_people), 3000)
    negatives = random.choice(others, 6000)
    for _ in range(4):
        truth = [True] * len(positives) + [False] * len(negatives)
        head = regression(0.003, class_weight="balanced", max_iter=300)
        (weight,) = head.fit(np.vstack([positives, negatives]), truth).coef_.astype(np.float32)
        ranked = (each[np.argsort(-each @ weight)] for each in with_people)
        positives = np.vstack([each[: 2 + int(PERSON_SHARE * len(each))] for each in ranked])
        negatives = np.vstack([negatives, others[np.argsort(-(others @ weight))[:HARD_NEGATIVES]]])
    return save({"weight": weight, "bias": head.intercept_.astype(np.float32)})
