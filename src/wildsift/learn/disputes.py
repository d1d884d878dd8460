"""Labels that a model, trained without their events, disagrees with."""

from dataclasses import dataclass

import numpy as np

from wildsift.learn.cards import guesses
from wildsift.learn.dataset import Dataset
from wildsift.records import Floats

MAX_LABEL_PROBABILITY = 0.2  # above this the model is in doubt rather than in disagreement
MIN_CLASS_EVENTS = 3  # with fewer, a model that has not seen the event hardly knows the class


@dataclass(frozen=True)
class Dispute:
    """`probability` is that of the `suggested` class."""

    file: str
    labels: tuple[str, ...]
    suggested: str
    probability: float


def disputes(dataset: Dataset, probabilities: Floats) -> list[Dispute]:
    """From out-of-fold probabilities, the surest first, but one from each event before more."""
    known = np.array([len(set(dataset.events[has])) >= MIN_CLASS_EVENTS for has in dataset.truth.T])
    best = guesses(probabilities, dataset.classes)
    own, other = (probabilities * dataset.truth).sum(1), probabilities[np.arange(len(best)), best]
    rows = np.flatnonzero((own < np.minimum(MAX_LABEL_PROBABILITY, other)) & dataset.truth @ known)
    rows = rows[np.argsort(own[rows] - other[rows], kind="stable")]
    firsts = np.sort(np.unique(dataset.events[rows], return_index=True)[1])
    return [
        Dispute(each.path, each.labels, dataset.classes[best[row]], float(other[row]))
        for row in [*rows[firsts], *np.delete(rows, firsts)]
        for each in [dataset.examples[row]]
    ]
