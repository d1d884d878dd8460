"""What a trained model says of itself, as the JSON card of its file."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from wildsift import __version__
from wildsift.evaluate.metrics import Counts, Flags, Ranking, defined
from wildsift.learn.caution import DEFAULT_RECALL, Caution, choose_threshold
from wildsift.learn.dataset import Dataset
from wildsift.learn.splits import Unit
from wildsift.records import EMPTY_LABEL, Floats

Card = dict[str, Any]


def occupied_scores(probabilities: Floats, classes: Sequence[str]) -> Floats:
    """The probability of every class but `empty`."""
    return np.minimum(probabilities @ (np.array(classes) != EMPTY_LABEL).astype(np.float32), 1)


def validation(
    dataset: Dataset,
    probabilities: Floats,
    held: Flags | None = None,
    recall: float = DEFAULT_RECALL,
) -> Card:
    """Score held-out `probabilities`: a row for each example in `held`, a column for each class.

    `threshold` holds the fields of a `Threshold`. It and `occupied` are None without empties.
    """
    held = np.ones(len(dataset), bool) if held is None else held
    truth, occupied, events = dataset.truth[held], dataset.occupied[held], dataset.events[held]
    guessed = probabilities.argmax(1)[:, None] == np.arange(truth.shape[1])
    right = (guessed & truth).any(1)
    guessed |= truth & right[:, None]  # naming one of two species is no miss of the other
    classes = {
        name: _scores(truth[:, column], guessed[:, column])
        | {"events": len(set(events[truth[:, column]]))}
        for column, name in enumerate(dataset.classes)
    }
    confusion = truth.T.astype(int) @ np.eye(truth.shape[1], dtype=int)[probabilities.argmax(1)]
    scores: Card = {
        "examples": len(truth),
        "events": len(set(events)),
        "accuracy": float(right.mean()),
        "macro_f1": float(np.mean([each["f1"] for each in classes.values() if each["examples"]])),
        "classes": classes,
        "confusion": confusion.tolist(),
        "occupied": None,
        "threshold": None,
    }
    if EMPTY_LABEL in dataset.classes:
        chance = occupied_scores(probabilities, dataset.classes)
        auc = defined(Ranking.of(occupied, chance).roc_auc())
        scores["occupied"] = _scores(occupied, chance >= Caution.occupied) | {"roc_auc": auc}
        scores["threshold"] = asdict(choose_threshold(chance, occupied, events, recall))
    return scores


def card(dataset: Dataset, unit: Unit, scores: Card, backbone: str, licence: str) -> Card:
    """The fields that every method's card has. A method adds its own beside them."""
    return {
        "classes": dataset.classes,
        "counts": dataset.counts,
        "events": len(set(dataset.events)),
        "cameras": len({each.camera for each in dataset.examples}),
        "split": str(unit),
        "validation": scores,
        "backbone": backbone,
        "licence": licence,
        "wildsift_version": __version__,
    }


def _scores(truth: Flags, hits: Flags) -> Card:
    counts = Counts.of(truth, hits)
    names = {"precision": "ppv", "recall": "tpr", "f1": "f1"}
    scores = {name: defined(counts.metric(metric)) for name, metric in names.items()}
    return {"examples": int(truth.sum()), **scores}
