"""What a trained model says of itself, as the JSON card of its file."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift import __version__
from wildsift.evaluate.metrics import Counts, Ranking, defined
from wildsift.learn.caution import DEFAULT_RECALL, Caution, choose_threshold
from wildsift.learn.dataset import Dataset
from wildsift.learn.splits import Unit
from wildsift.records import EMPTY_LABEL, Flags, Floats

Card = dict[str, Any]


def occupied_scores(probabilities: Floats, classes: Sequence[str]) -> Floats:
    """The probability that a frame is not `empty`."""
    return np.maximum(1 - probabilities @ (np.array(classes) == EMPTY_LABEL).astype(np.float32), 0)


def guesses(probabilities: Floats, classes: Sequence[str]) -> NDArray[np.intp]:
    """The likeliest class of each row, where `empty` must beat all the others together."""
    doubted = (np.array(classes) == EMPTY_LABEL) & (probabilities <= 1 - Caution.occupied)
    return np.where(doubted, -1, probabilities).argmax(1)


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
    guessed = guesses(probabilities, dataset.classes)[:, None] == np.arange(truth.shape[1])
    confusion = (truth.T.astype(np.float32) @ guessed).astype(int)
    right = (guessed & truth).any(1)
    # In a frame with two species, naming either of them is not counted as missing the other.
    guessed |= truth & right[:, None]
    classes = {
        name: _scores(truth[:, column], guessed[:, column])
        | {"events": len(set(events[truth[:, column]]))}
        for column, name in enumerate(dataset.classes)
    }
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


def caveats(dataset: Dataset, card: Card) -> list[str]:
    """What the scores on a card do not show, as sentences."""
    notes = []
    threshold = card["validation"]["threshold"]
    if card["split"] == Unit.EVENT:
        notes.append("No camera could be held out, so expect lower scores on other cameras.")
    events = (len(set(dataset.events[has])) for has in dataset.truth.T)
    if lone := [name for name, count in zip(dataset.classes, events, strict=True) if count < 2]:
        notes.append(f"One event cannot both teach and test a class: {', '.join(lone)}.")
    if threshold and not threshold["score"]:
        notes.append(
            f"Nothing will be called empty until {Caution.fewest_events} occupied events are "
            f"validated; there are {threshold['events']}."
        )
    return notes


def _scores(truth: Flags, hits: Flags) -> Card:
    counts = Counts.of(truth, hits)
    return {
        "examples": int(truth.sum()),
        "precision": defined(counts.metric("ppv")),
        "recall": defined(counts.metric("tpr")),
        "f1": defined(counts.metric("f1")),
    }
