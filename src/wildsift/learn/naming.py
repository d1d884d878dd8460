"""From a trained model's class probabilities to a frame's prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wildsift.errors import ModelError
from wildsift.formats.labels import class_name
from wildsift.learn.cards import Card
from wildsift.learn.caution import Threshold, decide
from wildsift.records import EMPTY_LABEL, Floats, Prediction, Verdict

PERSON_LABELS = ("person", "human", "people", "homo sapiens")
PERSON_PROBABILITY = 0.2  # well under a half: the dog may take the rest, and privacy comes first


def target_columns(classes: Sequence[str], find: Sequence[str]) -> list[int]:
    """The columns of the classes in `find`, for `Judge.targets`."""
    wanted = set(map(class_name, find))
    if unknown := wanted - set(classes):
        raise ModelError(
            f"This model has no class {', '.join(map(repr, sorted(unknown)))}; "
            f"choose --find from {', '.join(classes[:40])}."
        )
    return [column for column, name in enumerate(classes) if name in wanted]


@dataclass(frozen=True)
class Namer:
    """A model that has no class `empty` has no threshold, and keeps the label-free verdict."""

    classes: Sequence[str]
    threshold: Threshold | None

    @classmethod
    def of(cls, classes: Sequence[str], validation: Card) -> "Namer":
        """From the scores that `cards.validation` gave."""
        return cls(classes, validation["threshold"] and Threshold(**validation["threshold"]))

    def __call__(self, label_free: Prediction, probabilities: Floats, familiar: bool) -> Prediction:
        best = int(probabilities.argmax())
        person = probabilities[self._people].sum() >= PERSON_PROBABILITY
        prediction = replace(
            label_free,
            label=self.classes[best],
            label_score=float(probabilities[best]),
            has_person=bool(person) if self._people.any() else None,
            vectors={"probabilities": probabilities},
        )
        if self.threshold is None:
            if prediction.verdict is Verdict.EMPTY:
                nothing = 1 - (prediction.occupied_score or 0)
                return replace(prediction, label=EMPTY_LABEL, label_score=nothing)
            return prediction
        score = max(0.0, 1 - float(probabilities[self.classes.index(EMPTY_LABEL)]))
        verdict, reason = decide(score, familiar, self.threshold)
        return replace(prediction, verdict=verdict, reason=reason, occupied_score=score)

    @cached_property
    def _people(self) -> np.ndarray:
        return np.isin(self.classes, PERSON_LABELS)
