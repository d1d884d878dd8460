"""A species' sightings with what `identify` found, in the light of the labels as they are now."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from wildsift.catalog import coats, settings
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError
from wildsift.identify.sightings import Shot, Sighting, are_comparable, read_sightings


@dataclass(frozen=True)
class Proposing:
    kept_coats: int = 2  # of each flank of a sighting: a burst's frames repeat each other
    individuals: int = 5
    new_below: float = 0.5  # most strangers' best scores are lower, among nyala and tigers
    same_from: float = 0.75  # and few are as high as this


class View(NamedTuple):
    """A sighting's coat, in frame `number` of one of its files."""

    coat: int | None
    sighting: Sighting
    shot: Shot
    number: int
    quality: float

    @property
    def flank(self) -> str:
        return self.shot.flank or self.sighting.flank


class Candidate(NamedTuple):
    """Who `own` may be. A row of `patches_px` is x and y on its coat, then on the `other`."""

    own: View
    other: View
    score: float
    patches_px: list[list[int]]


Identity = str | Sighting
"""An individual's name, or a sighting that has none."""


def identity(sighting: Sighting) -> Identity:
    return "; ".join(sighting.individuals) or sighting


class Register:
    """`views` are the best coats of each sighting, by their ids.

    With `near`, it holds only the events of those paths, which is quicker.
    """

    def __init__(self, catalog: Catalog, species: str, near: Collection[str] | None = None) -> None:
        self._catalog, self.species = catalog, species
        self.sightings = read_sightings(catalog, species, near=near)
        self.unnamed = [each for each in self.sightings if not each.individuals]
        self.is_by_network = species in settings.MATCHED_BY_NETWORK.get(catalog)
        self._of_path = {shot.path: (each, shot) for each in self.sightings for shot in each.shots}
        self.views: dict[int, View] = {}
        self.views_of: dict[Sighting, list[View]] = defaultdict(list)
        taken: Counter[tuple[Sighting, str]] = Counter()
        for coat in coats.listed(catalog):
            if coat.path in self._of_path:
                view = View(coat.id, *self._of_path[coat.path], coat.number, coat.quality)
                taken[view.sighting, view.flank] += 1
                if taken[view.sighting, view.flank] <= Proposing.kept_coats:
                    self.views[coat.id] = view
                    self.views_of[view.sighting].append(view)

    def sighting_of(self, path: str) -> Sighting:
        if path not in self._of_path:
            raise WildsiftError(f"{path} is not a picture of {self.species} now; reload the page.")
        return self._of_path[path][0]

    @cached_property
    def rejected(self) -> dict[Sighting, set[Identity]]:
        """Whom a person has said that each sighting is not."""
        by_key = {shot.content_hash: each for each, shot in self._of_path.values()}
        found = defaultdict(set)
        for keys in coats.rejected(self._catalog):
            if all(key in by_key for key in keys):
                one, other = (by_key[key] for key in keys)
                found[one].add(identity(other))
                found[other].add(identity(one))
        return found

    def may_be(self, sighting: Sighting, other: Sighting) -> bool:
        """Whether their coats may be proposed as one animal's."""
        if other is sighting or other in sighting.company or other.is_ambiguous:
            return False
        return identity(other) not in self.rejected[sighting]

    @cached_property
    def candidates(self) -> dict[Sighting, list[Candidate]]:
        """For each unnamed sighting, best first: one for each individual or other such sighting."""
        found: dict[Sighting, dict[Identity, Candidate]] = {each: {} for each in self.unnamed}
        for match in coats.matches(self._catalog):
            if match.coat not in self.views or match.other not in self.views:
                continue
            first, second = self.views[match.coat], self.views[match.other]
            # A stored match serves both ways, with the two halves of each patch's row swapped.
            for own, other, turn in ((first, second, 0), (second, first, 2)):
                listed, who = found.get(own.sighting), identity(other.sighting)
                if listed is None or who in listed or not are_comparable(own.flank, other.flank):
                    continue
                if self.may_be(own.sighting, other.sighting):
                    patches = [row[turn:] + row[:turn] for row in json.loads(match.patches)]
                    listed[who] = Candidate(own, other, match.score, patches)
        return {sighting: list(each.values()) for sighting, each in found.items()}

    def known_candidates(self, sighting: Sighting) -> list[Candidate]:
        known = [each for each in self.candidates[sighting] if each.other.sighting.individuals]
        return known[: Proposing.individuals]

    def is_probably_new(self, sighting: Sighting) -> bool | None:
        """None where the coat was compared with nobody's, or by a network of unknown scale."""
        if self.is_by_network or not (known := self.known_candidates(sighting)):
            return None
        return known[0].score < Proposing.new_below

    @cached_property
    def groups(self) -> dict[Sighting, int]:
        """A number for the unnamed sightings that look the same as another, largest group first."""
        alike = DisjointSet(self.unnamed)
        for sighting, candidates in {} if self.is_by_network else self.candidates.items():
            for each in candidates:
                if each.score >= Proposing.same_from and not each.other.sighting.individuals:
                    alike.merge(sighting, each.other.sighting)
        groups = [group for group in alike.subsets() if len(group) > 1]
        groups.sort(key=lambda group: (-len(group), min(each.key for each in group)))
        return {each: number for number, group in enumerate(groups, 1) for each in group}
