"""A second network's opinion of the audit's detections, so that fewer rocks pass for animals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.evaluate import overlap
from wildsift.evaluate.audit import unlabelled
from wildsift.progress import Progress
from wildsift.records import Boxes, Floats
from wildsift.survey import splits
from wildsift.survey.card import Card, Unit
from wildsift.survey.chip_filter import describe, feature_engine
from wildsift.survey.chip_training import fit_probe
from wildsift.survey.examples import Example, Loaded, each_loaded
from wildsift.survey.frames import scaled


@dataclass(frozen=True)
class Look:
    """How detections are looked at again."""

    least_score: float = 0.5  # Of the threshold: a weaker detection would not be lifted past it.
    context: float = 1.3  # A crop is this many times as wide as its animal.
    zoom: float = 2.0  # Of the detector's scale, up to the frame's own: crops are not enlarged.
    input_px: int = 96  # The chip filter's, so that one compiled network serves both.
    logits_an_e_fold: float = 6.0  # Of the score. On one seal flight, 6 to 10 ranked best.
    folds: int = 5
    min_crops: int = 20  # Of each kind, to learn from. A detector with fewer errors needs no help.
    max_crops: int = 4000  # To learn from: a probe gains little from more.


_LOOK = Look()


def rescored(
    examples: Sequence[Example],
    found: Mapping[str, Boxes],
    card: Card,
    threshold: float,
    progress: Progress,
) -> dict[str, Boxes]:
    """The detections, scored up or down by how much they look like the labelled ones.

    A probe learns to tell detections that have a label from those that have none. It judges only
    the frames that it did not learn from, so an unlabelled animal cannot vouch against itself.
    """
    result = dict(found)
    rows = {
        file: np.flatnonzero(boxes.scores >= _LOOK.least_score * threshold)
        for file, boxes in found.items()
    }
    examples = [example for example in examples if len(rows.get(example.file, ()))]
    radius_px = card.animal_px if card.from_points else None
    scale = min(1.0, _LOOK.zoom * card.scale)
    feature_engine(_LOOK.input_px)

    def work(example: Example, frame: Loaded) -> NDArray[np.float16]:
        boxes = scaled(found[example.file][rows[example.file]], np.array(scale))
        return _describe(frame, boxes.xyxy_px, card.animal_px * scale).astype(np.float16)

    features, labelled, files = [], [], []
    described = zip(examples, each_loaded(examples, scale, work), strict=True)
    for done, (example, crops) in enumerate(described, 1):
        progress("Looking again", done, len(examples))
        if crops is not None:
            features += list(crops)
            boxes = found[example.file][rows[example.file]]
            labelled += list(~unlabelled(example.boxes, boxes, radius_px))
            files += [example.file] * len(crops)
    logits = _out_of_fold(np.array(features), np.array(labelled, bool), files)
    for file in dict.fromkeys(files):
        own, logits = np.split(logits, [len(rows[file])])
        scores = found[file].scores.copy()
        scores[rows[file]] *= np.exp(own / _LOOK.logits_an_e_fold)
        result[file] = Boxes(found[file].xyxy_px, found[file].labels, scores.clip(max=1))
    return result


def _describe(frame: Loaded, xyxy_px: Floats, animal_px: float) -> Floats:
    """Features of a square around each box, black where it passes the frame's edge."""
    halves = _LOOK.context / 2 * overlap.sides(xyxy_px).max(1, keepdims=True).clip(animal_px)
    margin = int(np.ceil(halves.max()))
    centres = overlap.centres(xyxy_px) + margin
    padded = np.pad(frame.pixels, [(margin, margin), (margin, margin), (0, 0)])
    return describe(padded, np.hstack([centres - halves, centres + halves]), _LOOK.input_px)


def _out_of_fold(
    features: NDArray[np.float16], labelled: NDArray[np.bool_], files: Sequence[str]
) -> Floats:
    """Each crop's log odds of being like the labelled ones; zero where too few can teach that."""
    logits = np.zeros(len(files), np.float32)
    fold = splits.folds(files, _LOOK.folds, Unit.FRAME)
    for number in np.unique(fold):
        rest = np.random.default_rng(0).permutation(np.flatnonzero(fold != number))
        rest = rest[: _LOOK.max_crops]
        if np.bincount(labelled[rest], minlength=2).min() >= _LOOK.min_crops:
            weights = fit_probe(features[rest].astype(np.float32), labelled[rest])
            logits[fold == number] = features[fold == number] @ weights[:-1] + weights[-1]
    return logits
