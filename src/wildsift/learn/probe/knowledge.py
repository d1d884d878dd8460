"""What the default model knows, which a probe starts from and keeps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildsift.learn.dataset import Dataset
from wildsift.learn.probe.embedding import Examined
from wildsift.models.animal_names import meaning
from wildsift.models.animal_odds import Choice, class_chances
from wildsift.models.logistic import sigmoid, softmax
from wildsift.models.vectors import unit_rows
from wildsift.names import SOMETHING_ELSE, Subject, class_key
from wildsift.records import Flags, Floats
from wildsift.sift.examining import Examining
from wildsift.sift.naming import Name, Namer
from wildsift.sift.presence import Presence

_ANY_OTHER = re.compile(r"\b(others?|not|non|no|rest|misc|negatives?)\b")


@dataclass(frozen=True)
class Trust:
    """Fitted on the night cameras, by hiding some species from a probe."""

    hint_weight: float = 0.4  # of the default model's log probabilities, beside what was learnt
    least_hint: float = -8.0
    # The logit that an animal is one of those taught, from the default model's logit for them.
    slope: float = 0.75
    intercept: float = 2.3
    likeness: float = 3.0  # added for a crop as near to a class's centre as its own examples are
    likeness_span: float = 0.15  # and less so, to nothing at a cosine this much lower
    doubted_share: float = 0.05  # at most this share of the labelled frames may seem untaught
    # With more labels, fewer species are missing. So the odds of being taught are multiplied by the
    # number of labelled events over the first of these, up to the second.
    events_for_each_time: int = 40
    most_times: float = 6.0


class Hints(NamedTuple):
    """`logits` has a column for each class. `taught` is the chance of a frame's being any."""

    logits: Floats
    taught: Floats


@dataclass(frozen=True)
class Knowledge:
    """What tells a taught animal from another, besides the default model's name for it.

    `lookalikes` has how far each untaught kind of animal is what the default model takes a taught
    class for, by name. `leniency` is added to the logit of being taught. `centres` has a row for
    each class: its mean description, as a unit vector, and then its examples' usual cosine with it.
    """

    classes: Sequence[str]
    lookalikes: Mapping[str, float]
    leniency: float
    centres: Floats

    @classmethod
    def fit(cls, dataset: Dataset, examined: Examined) -> "Knowledge":
        rows = examined.descriptions.any(1) & dataset.occupied
        rows &= ~np.any(list(_other_subjects(examined).values()), axis=0)
        members = [rows & has for has in dataset.truth.T if (rows & has).any()]
        units = unit_rows(examined.descriptions)
        centres = np.zeros((len(members), 1 + units.shape[1]), np.float32)
        for centre, own in zip(centres, members, strict=True):
            centre[:-1] = unit_rows(units[own].mean(0))
            centre[-1] = np.median(units[own] @ centre[:-1])
        known = cls(dataset.classes, {}, 0, centres)

        odds = known._odds(examined)
        rest = odds[:, len(known._animals) :]
        # A kind counts fully as a lookalike if the default model takes half of some class's frames
        # for it. The square keeps one odd frame from counting at all.
        usual = np.zeros(rest.shape[1], np.float32)
        for own in members:
            usual = np.maximum(usual, rest[own].mean(0))
        weights = (np.minimum(2 * usual, 1) ** 2).astype(float).round(3).tolist()
        pairs = zip(known._choice.rest, weights, strict=True)
        known = replace(known, lookalikes={kind.name: weight for kind, weight in pairs if weight})

        # The leniency is enough for nearly all the labelled frames to pass as taught.
        logits = known._logit_of_taught(odds, examined)[rows]
        lowest = np.quantile(logits, Trust.doubted_share, method="higher") if rows.any() else 0
        times = np.clip(len(set(dataset.events)) / Trust.events_for_each_time, 1, Trust.most_times)
        return replace(known, leniency=float(max(np.log(times), -lowest)))

    def __call__(self, examined: Examined) -> Hints:
        odds, has_crop = self._odds(examined), examined.descriptions.any(1)
        logits = np.zeros((len(odds), len(self.classes)), np.float32)
        if self._animals:
            known = np.log(odds[:, : len(self._animals)] + np.exp(Trust.least_hint))
            logits[:, self._animals] = known - known.mean(1, keepdims=True)
        taught = np.where(has_crop, sigmoid(self._logit_of_taught(odds, examined)), 1)
        for subject, shown in _other_subjects(examined).items():
            columns = [meaning(name).subject in _AKIN[subject] for name in self.classes]
            logits[np.ix_(shown, np.array(columns))] -= Trust.least_hint
            taught[shown] = any(columns)
        if any(_ANY_OTHER.search(class_key(name)) for name in self.classes):
            taught[:] = 1  # it has been taught what to call everything else
        return Hints(Trust.hint_weight * logits, taught.astype(np.float32))

    def own_names(self, examined: Examined) -> list[Name]:
        """What the default model calls each frame, unless that is too vague or is a class here."""
        namer, (distinct, places) = Namer(), _distinct(examined.descriptions)
        names = [self._untaught(namer.name(odds)) for odds in namer.odds(distinct)]
        found = [names[place] for place in places]
        for subject, shown in _other_subjects(examined).items():
            for row in np.flatnonzero(shown):
                found[row] = Name(subject.value, Presence.flagged)
        return found

    def _untaught(self, name: Name) -> Name:
        is_taught = any(meaning(name.label).covers(meaning(each)) for each in self.classes)
        is_taught |= any(meaning(each).covers(meaning(name.label)) for each in self.classes)
        return Name(SOMETHING_ELSE, 1.0) if is_taught or name.label == "mammal" else name

    def _odds(self, examined: Examined) -> Floats:
        """Of each taught animal that the tree knows, and then of each other kind."""
        distinct, places = _distinct(examined.descriptions)
        odds = softmax(self._choice.evidence(class_chances(distinct)))
        odds[~distinct.any(1)] = 1 / odds.shape[1]
        return odds[places]

    def _logit_of_taught(self, odds: Floats, examined: Examined) -> Floats:
        weights = [self.lookalikes.get(kind.name, 0) for kind in self._choice.rest]
        counted = np.array([1] * len(self._animals) + weights, np.float32)
        share = np.clip(odds @ counted, 1e-4, 1 - 1e-4)
        cosines = unit_rows(examined.descriptions) @ self.centres[:, :-1].T
        short = (self.centres[:, -1] - cosines).min(1, initial=1)
        likeness = Trust.likeness * np.clip(1 - short / Trust.likeness_span, 0, 1)
        named = Trust.slope * np.log(share / (1 - share)) + Trust.intercept
        return named + likeness + self.leniency

    @cached_property
    def _animals(self) -> list[int]:
        return [column for column, name in enumerate(self.classes) if meaning(name).classes]

    @cached_property
    def _choice(self) -> Choice:
        return Choice([meaning(self.classes[column]) for column in self._animals])


_AKIN = {Subject.VEHICLE: {Subject.VEHICLE}, Subject.PERSON: {Subject.PERSON, Subject.SET_UP}}


def untaught_target(examined: Examined, namer: Namer) -> Floats:
    """The default model's chance that each frame's subject is one of a `namer`'s targets."""
    distinct, places = _distinct(examined.descriptions)
    chances = (namer.odds(distinct)[:, -1] * distinct.any(1))[places]
    for subject, shown in _other_subjects(examined).items():
        chances[shown] = subject in namer.wanted_subjects
    return chances


def _shows_an_animal(examined: Examined) -> Flags:
    return examined.animal_share >= Examining.recognised


def _other_subjects(examined: Examined) -> dict[Subject, Flags]:
    """The frames that show a vehicle or a person, and no animal."""
    person, no_animal = examined.has_person > 0, ~_shows_an_animal(examined)
    vehicle = (examined.has_vehicle > 0) & ~person
    return {Subject.VEHICLE: vehicle & no_animal, Subject.PERSON: person & no_animal}


def _distinct(descriptions: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """The different descriptions, and each frame's place among them.

    This saves work, since the frames of a burst share one, and empty frames share a blank one.
    """
    # Their first eight numbers tell them apart, and sort far faster than whole rows.
    keys = np.ascontiguousarray(descriptions[:, :8]).view("V32")[:, 0]
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return descriptions[firsts], places
