"""The events whose labels could change a detection history."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wildsift.catalog.audits import EventSpan
from wildsift.ecology.answers import Answers
from wildsift.ecology.records import Evidence, is_a_name
from wildsift.ecology.trust import covering
from wildsift.models.animal_names import meaning
from wildsift.names import Subject, subject


@dataclass(frozen=True)
class Promise:
    """Rough chances that an event holds a species, which only set the order."""

    least: float = 0.01
    doubtful_guess: float = 0.05  # one in a file that the model is unsure of has no score
    within_group: float = 0.1  # of a target, as a share of the score of a group that it is in
    # Where the model has no view of a target, at a station that is known to have it: as a share of
    # the model's doubt about its own guess.
    within_doubt: float = 0.15


class Candidate(NamedTuple):
    """The likeliest event to show a species at a station, in an `occasion` that counts from 1.

    If `is_recorded`, the history has a detection there, but on the model's word alone.
    """

    event: str
    species: str
    station: str
    occasion: int
    chance: float
    is_recorded: bool


def candidates(
    answers: Answers, spans: Iterable[EventSpan], targets: Collection[str], names: Collection[str]
) -> list[Candidate]:
    """One for each station and occasion where nobody has seen the species, the likeliest first.

    The species are the `targets`, or else all animals. `names` are those that people use.
    """
    confirmed, recorded = _detections(answers)
    chances_in = _Chances(targets, names)
    present = defaultdict(set)
    for species, station, _ in confirmed:
        present[station].add(species)
    best: dict[tuple[str, str, int], Candidate] = {}
    for span in spans:
        evidence = answers.evidence[span.name]
        if evidence.is_settled or answers.why_left_out(span.starts_at, span.deployment_id):
            continue
        station = answers.stations.deployment(span.deployment_id).station
        if not (chances := chances_in(evidence, present[station])):
            continue
        seconds = np.array([span.starts_at], "datetime64[s]").astype(np.float64)
        (occasion,) = answers.occasions_at(station, seconds).tolist()
        for species, chance in chances.items():
            cell = species, station, occasion
            if (
                occasion
                and cell not in confirmed
                and (cell not in best or chance > best[cell].chance)
            ):
                best[cell] = Candidate(span.name, *cell, round(chance, 6), cell in recorded)
    return sorted(best.values(), key=lambda each: (-each.chance, each.event))


def _detections(answers: Answers) -> tuple[set[tuple[str, str, int]], set[tuple[str, str, int]]]:
    """The species, station and occasion of those that a person gave, and of all."""
    confirmed, recorded = set(), set()
    for key, seconds in answers.seconds.items():
        occasions = answers.occasions_at(key[1], seconds).tolist()
        for event, occasion in zip(answers.recorded_events(key), occasions, strict=True):
            recorded.add((*key, occasion))
            if answers.evidence[event].named:
                confirmed.add((*key, occasion))
    return confirmed, recorded


class _Chances:
    def __init__(self, targets: Collection[str], names: Collection[str]) -> None:
        self._targets, self._names = targets, names
        self._shares = functools.cache(self._shares_of)

    def __call__(self, evidence: Evidence, present: Collection[str]) -> Mapping[str, float]:
        """`present` are the species that people have seen at its station."""
        chances = dict.fromkeys(self._targets, evidence.target_score)
        if evidence.is_kept and not evidence.target_score:
            doubt = Promise.within_doubt * (1 - (evidence.best_guess[1] or 0))
            chances = {name: doubt for name in self._targets if name in present}
        for guess, score in evidence.guesses.items():
            for species, share in self._shares(guess).items():
                chance = share * max(score, Promise.doubtful_guess)
                chances[species] = max(chances.get(species, 0), chance)
        return {species: chance for species, chance in chances.items() if chance >= Promise.least}

    def _shares_of(self, guess: str) -> dict[str, float]:
        """How much of a guess's score speaks for each species."""
        if subject(guess) is not Subject.ANIMAL:
            return {}
        if not self._targets:
            is_one_kind = is_a_name(guess) and len(meaning(guess).kinds) <= 1
            name = covering(guess, self._names) or (guess if is_one_kind else None)
            return {name: 1} if name else {}
        if target := covering(guess, self._targets):
            return {target: 1}
        wider = meaning(guess)
        within = (
            name for name in self._targets if not is_a_name(guess) or wider.covers(meaning(name))
        )
        return dict.fromkeys(within, Promise.within_group)
