"""From a trained model's class probabilities to a frame's prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildsift.catalog.species import Aliases
from wildsift.errors import ModelError
from wildsift.learn.cards import Card, guesses, occupied_scores
from wildsift.learn.caution import RULINGS, Caution, Threshold, rulings
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, class_name, name_forms, species_key, subject
from wildsift.records import EMPTY_LABEL, Flags, Floats, Prediction, Verdict

# Well under a half: a walker's dog may take most of the probability, and privacy comes first.
PERSON_PROBABILITY = 0.2

_LABEL_FREE = "the verdict without labels, since the model has no class for empty frames"
_RULINGS = np.array([(verdict.value, reason) for verdict, reason in RULINGS], object)


def target_columns(
    classes: Sequence[str],
    find: Sequence[str],
    aliases: Aliases | None = None,
    *,
    strict: bool = True,
) -> list[int]:
    """The columns of the classes that `find` names. Nothing else matches names to classes.

    A name may be spelt another way, be in the plural, be a group of classes, or be one of a
    project's `aliases`. If `strict`, a name that matches no class raises a `ModelError`.
    """
    meanings = [_meanings(name, aliases or {}) for name in classes]
    columns: set[int] = set()
    unknown = set()
    for name in find:
        wanted = _meanings(name, aliases or {})
        matched = {column for column, meant in enumerate(meanings) if meant & wanted}
        matched |= _related(classes, name, or_broader=not matched)
        columns |= matched
        if not matched:
            unknown.add(class_name(name))
    if unknown and strict:
        raise ModelError(
            f"This model has no class {', '.join(map(repr, sorted(unknown)))}; "
            f"choose --find from {', '.join(classes[:40])}."
        )
    return sorted(columns)


def _related(classes: Sequence[str], name: str, or_broader: bool) -> set[int]:
    """The classes within `name`, as bobcats are lynx; or else a close group that it is within."""
    wanted, meant = meaning(name), [meaning(each) for each in classes]
    if wanted.subject not in (Subject.ANIMAL, Subject.PERSON, Subject.VEHICLE):
        return set()
    within = {column for column, each in enumerate(meant) if wanted.covers(each)}
    if within or not or_broader:
        return within
    return {at for at, each in enumerate(meant) if each.covers(wanted) and len(each.kinds) == 1}


def _meanings(name: str, aliases: Aliases) -> set[str]:
    """The keys of a name and of the listed names that it stands for, also in the singular."""
    keys = {species_key(form) for form in [name, *name_forms(name)]}
    listed = [each for key in keys for each in aliases.get(key, ())]
    return keys | {species_key(form) for each in listed for form in name_forms(each)}


def learnt_targets(classes: Sequence[str], find: Sequence[str], aliases: Aliases) -> list[str]:
    """Those of the names to `find` that a model has a class for."""
    return [name for name in find if target_columns(classes, [name], aliases, strict=False)]


def as_classes(classes: Sequence[str], find: Sequence[str], aliases: Aliases) -> list[str]:
    """`find` as a model spells it, for code that knows no project. Names that it lacks stay."""
    spelt = []
    for name in find:
        wanted = _meanings(name, aliases)
        spelt += [each for each in classes if _meanings(each, aliases) & wanted] or [name]
    return list(dict.fromkeys(spelt))


class NamedFrames(NamedTuple):
    """Fields of `Prediction`, as columns."""

    verdict: list[str]
    reason: list[str]
    occupied_score: list[float]
    label: list[str]
    label_score: list[float]
    has_person: list[bool | None]

    def prediction(self, row: int, label_free: Prediction, probabilities: Floats) -> Prediction:
        """One row, laid over its frame's prediction without labels. A person flag is never lost."""
        person, reason = self.has_person[row], self.reason[row]
        return replace(
            label_free,
            verdict=Verdict(self.verdict[row]),
            reason=label_free.reason if reason == _LABEL_FREE else reason,
            occupied_score=self.occupied_score[row],
            label=self.label[row],
            label_score=self.label_score[row],
            has_person=label_free.has_person if person is None else label_free.has_person or person,
            vectors={"probabilities": probabilities},
        )


@dataclass(frozen=True)
class Namer:
    """A model that has no class `empty` has no threshold, and keeps the label-free verdict."""

    classes: Sequence[str]
    threshold: Threshold | None

    @classmethod
    def of(cls, classes: Sequence[str], validation: Card) -> "Namer":
        """From the scores that `cards.validation` gave."""
        fields = validation["threshold"]
        return cls(classes, Threshold(**fields) if fields else None)

    def __call__(self, label_free: Prediction, probabilities: Floats, familiar: bool) -> Prediction:
        limit = self.threshold.score if self.threshold else 0
        verdicts = np.array([label_free.verdict or Verdict.UNSURE])
        scores = np.array([label_free.occupied_score or 0])
        named = self.columns(probabilities[None], np.array([familiar]), limit, verdicts, scores)
        return named.prediction(0, label_free, probabilities)

    def columns(
        self,
        probabilities: Floats,
        familiar: Flags,
        thresholds: ArrayLike,
        label_free_verdicts: NDArray[np.str_],
        label_free_scores: Floats,
    ) -> NamedFrames:
        """The same for many frames at once, each of which may have its own threshold."""
        best = guesses(probabilities, self.classes)
        labels = np.array(self.classes, object)[best]
        chances = probabilities[np.arange(len(best)), best]
        people = np.array([subject(name) is Subject.PERSON for name in self.classes])
        has_person: list[bool | None] = [None] * len(best)  # with no such class, it cannot tell
        if people.any():
            has_person = (probabilities @ people >= PERSON_PROBABILITY).tolist()
        if self.threshold is None:
            scores, verdicts = label_free_scores, label_free_verdicts
            reasons = np.full(len(best), _LABEL_FREE, object)
            blank = verdicts == Verdict.EMPTY
            labels[blank] = EMPTY_LABEL
            chances[blank] = 1 - scores[blank]
        else:
            scores = occupied_scores(probabilities, self.classes)
            # What was occupied without labels needs no familiar view for the model to agree.
            agreed = (label_free_verdicts == Verdict.OCCUPIED) & (scores >= Caution.occupied)
            verdicts, reasons = _RULINGS[rulings(scores, familiar | agreed, thresholds)].T
        return NamedFrames(
            verdict=verdicts.tolist(),
            reason=reasons.tolist(),
            occupied_score=scores.tolist(),
            label=labels.tolist(),
            label_score=chances.tolist(),
            has_person=has_person,
        )
