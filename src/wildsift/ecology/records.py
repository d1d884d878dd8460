"""What an event holds, and on whose authority. Every table, page and export asks `decide`."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from wildsift.catalog.results import Result
from wildsift.errors import WildsiftError
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, species_key, subject
from wildsift.records import EMPTY_LABEL, PEOPLES_SOURCES, Verdict

VERIFIED = "verified"
"""The rule under which a model is believed where an audit has shown it to be precise."""
PEOPLE = "people"
"""The rule under which no model is believed. The only other rule is a fixed score."""


class Standing(StrEnum):
    PERSON = "person"
    MODEL = "model"
    UNVERIFIED = "unverified"
    EMPTY = "empty"  # on the model's word


@dataclass(slots=True)
class Evidence:
    """All that people and the model say of one event. `guesses` has each name's best score."""

    file_count: int = 0
    files_labelled_empty: int = 0
    named: frozenset[str] = frozenset()
    is_disputed: bool = False
    is_kept: bool = False
    guesses: dict[str, float] = field(default_factory=dict)
    target_score: float = 0.0

    def add(self, result: Result, likenesses: bool) -> None:
        """With `likenesses`, the model's labels only say what a frame resembles."""
        self.file_count += 1
        if result.label_source in PEOPLES_SOURCES:
            if result.label == EMPTY_LABEL:
                self.files_labelled_empty += 1
            elif result.verdict == Verdict.UNSURE:
                self.is_disputed = self.is_kept = True
            else:
                self.named |= names_in(result.label)
            return
        if result.target_score and result.target_score > self.target_score:
            self.target_score = result.target_score
        if result.verdict != Verdict.EMPTY:
            self.is_kept = True
            # A flag has no score, and nor has a name in a file that the model is unsure of.
            is_sure = result.verdict == Verdict.OCCUPIED and not likenesses
            scored = names_in(result.label) if is_sure else ()
            for name in guessed_names(result, likenesses):
                score = (result.label_score or 0) if name in scored else 0
                if score >= self.guesses.get(name, 0):
                    self.guesses[name] = score

    @property
    def is_settled(self) -> bool:
        """Whether people named an animal in it, or called all its files empty, and agree."""
        all_empty = 0 < self.files_labelled_empty == self.file_count
        return (bool(self.named) or all_empty) and not self.is_disputed

    @property
    def has_label(self) -> bool:
        return bool(self.named or self.files_labelled_empty or self.is_disputed)

    @property
    def best_guess(self) -> tuple[str | None, float | None]:
        return max(sorted(self.guesses.items()), key=lambda each: each[1], default=(None, None))


def evidence_of(results: Iterable[Result], likenesses: bool) -> dict[str, Evidence]:
    """By event."""
    found: dict[str, Evidence] = defaultdict(Evidence)
    for result in results:
        if result.verdict and result.event:
            found[result.event].add(result, likenesses)
    return dict(found)


@functools.lru_cache(maxsize=4096)
def names_in(label: str | None) -> frozenset[str]:
    return frozenset(label.split("; ") if label else ()) - {EMPTY_LABEL}


def guessed_names(result: Result, likenesses: bool) -> frozenset[str]:
    """The model's names for a file, with those that its flags add."""
    return _with_flags(None if likenesses else result.label, result.has_person, result.has_vehicle)


@functools.lru_cache(maxsize=4096)
def _with_flags(
    label: str | None, has_person: bool | None, has_vehicle: bool | None
) -> frozenset[str]:
    names = names_in(label)
    kinds = set(map(subject, names))
    flags = (Subject.PERSON, has_person), (Subject.VEHICLE, has_vehicle)
    return names | {kind.value for kind, is_on in flags if is_on and kind not in kinds}


def is_a_name(guess: str) -> bool:
    """Whether it says more than that something is there."""
    return guess != Subject.ANIMAL and subject(guess) is not Subject.UNKNOWN


class Precision(NamedTuple):
    """How the model's guesses of a species fared in an audit.

    From `least_score` up they are records; it is None if no score has been shown precise enough.
    The rest is of the guesses from that score up, or else of all. `precision` allows for how often
    each was drawn, and `low` is its one-sided lower bound.
    """

    species: str
    least_score: float | None
    checked: int
    right: int
    precision: float
    low: float


@dataclass(frozen=True)
class Trust:
    """How far a project believes its model. The `rule` is `VERIFIED`, `PEOPLE` or a score.

    `species` has people's name for each guess that means one of theirs. `study_names` has the
    `species_key` of each name that people have given or listed.
    """

    rule: str | float = VERIFIED
    precisions: Mapping[str, Precision] = field(default_factory=dict)
    species: Mapping[str, str] = field(default_factory=dict)
    checked_events: int = 0
    study_names: frozenset[str] = frozenset()

    @property
    def believes_any(self) -> bool:
        """Whether any guess could be a record."""
        if self.rule == VERIFIED:
            return any(each.least_score is not None for each in self.precisions.values())
        return self.rule != PEOPLE

    def record_for(self, guess: str, score: float) -> str | None:
        """The species that a guess is a record of, if any."""
        if self.rule == PEOPLE or not is_a_name(guess):
            return None
        if not isinstance(self.rule, str):
            is_vague = meaning(guess).is_wide and not self._is_the_studys(guess)
            return guess if score >= self.rule and not is_vague else None
        shown = self.precisions.get(self.species.get(guess, guess))
        if shown and shown.least_score is not None and score >= shown.least_score:
            return shown.species
        return None

    def is_repeated(self, guess: str, records: Iterable[str]) -> bool:
        """Whether it is only a doubtful frame's name for another record, as `pig` for `wild boar`.

        A guess that was shown to be precise, or that is one of the study's names, stands alone.
        """
        if isinstance(self.rule, str) or self._is_the_studys(guess):
            return False
        group = meaning(guess)
        return any(group.covers(each) and not each.covers(group) for each in map(meaning, records))

    def _is_the_studys(self, name: str) -> bool:
        return species_key(name) in self.study_names


def checked_rule(rule: str | float) -> str | float:
    """A rule as a person typed it."""
    if (text := str(rule).strip().lower()) in (VERIFIED, PEOPLE):
        return text
    try:
        if 0 <= (score := float(text.replace(",", "."))) <= 1:
            return score
    except ValueError:
        pass
    raise WildsiftError(
        f"'{rule}' is no rule; give --records {VERIFIED}, {PEOPLE}, or a score from 0 to 1."
    )


class Holding(NamedTuple):
    """`records` has the species that each name in the event's files is a record of."""

    standing: Standing
    records: Mapping[str, str]


def decide(evidence: Evidence, trust: Trust) -> Holding:
    """People's word on an event replaces the model's. What neither settles is unverified."""
    if evidence.named or evidence.is_settled:
        names = (name for name in evidence.named if subject(name) is not Subject.SET_UP)
        return Holding(Standing.PERSON, {name: name for name in names})
    if not evidence.is_kept:
        return Holding(Standing.EMPTY, {})
    records = {
        guess: species
        for guess, score in evidence.guesses.items()
        if not evidence.is_disputed and (species := trust.record_for(guess, score))
    }
    if not records:
        return Holding(Standing.UNVERIFIED, {})
    kept = {
        guess: name
        for guess, name in records.items()
        if subject(name) is not Subject.SET_UP and not trust.is_repeated(guess, records)
    }
    return Holding(Standing.MODEL, kept)
