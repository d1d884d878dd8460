"""From a classifier's probabilities to a name: a class, or a group when that is all it knows.

The rules are those of SpeciesNet's ensemble, with a list of species in place of its geofence.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wildsift.formats.traps.taxonomy import (
    FAMILY,
    GENUS,
    KINGDOM,
    Lineage,
    Taxon,
    group_name,
)
from wildsift.names import Subject, class_name, subject
from wildsift.records import Floats


@dataclass(frozen=True)
class RollUp:
    top_classes: int = 5  # as many as SpeciesNet's ensemble adds up
    doubt_from_rank: int = GENUS
    ruled_out_from_rank: int = FAMILY


class Name(NamedTuple):
    label: str
    score: float
    is_group: bool = False


class Namer:
    """`listed` has the classes that each name of a species list covers; without any, all count.

    People, vehicles and blanks are never ruled out, nor is a group that holds a listed animal.
    """

    def __init__(self, taxa: Sequence[Taxon], listed: Mapping[str, AbstractSet[int]]) -> None:
        self._taxa = taxa
        self.labels = [_usual_label(each.name) for each in taxa]
        for name in sorted(listed, key=lambda name: -len(listed[name])):  # the finest name wins
            for at in listed[name]:
                if subject(taxa[at].name) is Subject.ANIMAL:
                    self.labels[at] = class_name(name)
        members = set().union(*listed.values()) if listed else set(range(len(taxa)))
        lineages = {taxa[at].lineage for at in members}
        self._groups = {each[:rank] for each in lineages for rank in range(1, len(each) + 1)}
        self._spelt = [each._replace(name=self.labels[at]) for at, each in enumerate(taxa)]
        self.allowed = members | {
            at
            for at, each in enumerate(taxa)
            if each.lineage in self._groups or subject(each.name) is not Subject.ANIMAL
        }

    def __call__(self, probabilities: Floats, sure_class: float, sure_group: float) -> Name | None:
        """A ruled-out class gives its probability to its groups, never to another class."""
        top = np.argsort(-probabilities, stable=True)[: RollUp.top_classes].tolist()
        scores = {at: float(probabilities[at]) for at in top}
        best = top[0]
        if scores[best] <= sure_class:
            return self._group(scores, RollUp.doubt_from_rank, sure_group)
        if best in self.allowed:
            return Name(self.labels[best], scores[best])
        return self._group(scores, RollUp.ruled_out_from_rank, scores[best] - 1e-10)

    def _group(self, scores: Mapping[int, float], finest_rank: int, sure: float) -> Name | None:
        for rank in range(finest_rank, KINGDOM - 1, -1):
            totals: dict[Lineage, float] = defaultdict(float)
            for at, score in scores.items():
                group = self._taxa[at].lineage[:rank]
                if len(group) == rank and group[-1] and (group in self._groups or rank == KINGDOM):
                    totals[group] += score
            if totals and totals[best := max(totals, key=totals.__getitem__)] > sure:
                return Name(group_name(self._spelt, best), min(totals[best], 1), is_group=True)
        return None


def _usual_label(name: str) -> str:
    return Subject.PERSON.value if name == "human" else name
