"""All the coats of a species, ready to be searched."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildsift.identify import matching, pattern
from wildsift.identify.body import TRUNK, Coat
from wildsift.identify.matching import Baseline, Query, Stored
from wildsift.identify.pattern import POSES, Patches, Patching
from wildsift.identify.shortlist import PatchIndex
from wildsift.identify.sightings import are_comparable
from wildsift.parallel import ordered_map
from wildsift.progress import Progress, silent
from wildsift.records import Flags, Floats, Values

_MIRRORINGS = np.s_[:, ::-1], np.s_[::-1, ::-1], np.s_[::-1, :]


@dataclass(frozen=True)
class Searching:
    basis_coats: int = 100
    mirrored_coats: int = 16
    chance_coats: int = 20
    shortlisted: int = 40  # of the known coats, and half as many of the others
    individuals: int = 7  # two more than are listed, as the comparison back changes the order
    further_known: int = 6
    unknown: int = 5
    queries_kept: int = 500  # at 250 kB each


class Found(NamedTuple):
    other: int
    score: float
    patches_px: list[list[int]]


class Gallery:
    """Coats go by their place in `flanks` and `individuals`, which are blank where not known.

    With `embeddings`, a network's likeness takes the place of that of the patches.
    """

    def __init__(
        self,
        load: Callable[[int], Coat],
        flanks: Sequence[str],
        individuals: Sequence[str],
        embeddings: Floats | None = None,
        progress: Progress = silent,
    ) -> None:
        self._load, self._embeddings = load, embeddings
        self._flanks, self._individuals = flanks, np.array(individuals)
        everyone = np.arange(len(flanks))
        self._comparable = {
            flank: np.array([are_comparable(flank, other) for other in flanks])
            for flank in set(flanks)
        }
        examples = (load(at) for at in _spread(everyone, Searching.basis_coats))
        self._basis = pattern.fit_basis(_patches(c, Patching.asked_step_px) for c in examples)
        self._stored: list[Stored] = []
        for each in ordered_map(lambda at: self._to_store(load(at)), range(len(flanks))):
            self._stored.append(each)
            progress("Describing coats", len(self._stored), len(flanks))
        self._index = PatchIndex(self._stored)
        self._mirrored = {flank: self._mirror(each) for flank, each in self._comparable.items()}
        self._baselines: dict[int, Baseline] = {}
        self.query = functools.lru_cache(Searching.queries_kept)(self._query)

    def search(self, at: int, allowed: Flags) -> list[Found]:
        """The best of the `allowed` coats of its flank: of several individuals, and unknown."""
        allowed = allowed & self._comparable[self._flanks[at]]
        allowed[at] = False
        query, stored = self.query(at), self._stored
        if self._embeddings is not None:
            scores = np.clip(self._embeddings @ self._embeddings[at], 0, 1).astype(float)
            best = self._best(np.flatnonzero(allowed), scores)
        else:
            votes, scores = self._index.votes(query.patches), np.zeros(len(stored))
            listed = self._best(np.flatnonzero(allowed), votes, is_shortlist=True)
            scores[listed] = [query.times_chance(stored[other]) for other in listed]
            best = self._best(listed, scores)
            for other in best:
                back = self.query(int(other)).times_chance(stored[at])
                scores[other] = matching.score(scores[other], back)
        return [Found(int(to), scores[to], query.telling_patches(stored[to])) for to in best]

    def _best(
        self, among: NDArray[np.intp], merit: Values, is_shortlist: bool = False
    ) -> NDArray[np.intp]:
        """One animal's many pictures must not crowd the other individuals out."""
        ranked = among[np.argsort(-merit[among], kind="stable")]
        is_known = self._individuals[ranked] != ""
        known, unknown = ranked[is_known], ranked[~is_known]
        firsts = known[np.sort(np.unique(self._individuals[known], return_index=True)[1])]
        counts = Searching.individuals, Searching.further_known, Searching.unknown
        if is_shortlist:
            counts = 2 * Searching.individuals, Searching.shortlisted, Searching.shortlisted // 2
        parts = zip((firsts, known, unknown), counts, strict=True)
        return np.unique(np.concatenate([coats[:count] for coats, count in parts]))

    def _query(self, at: int) -> Query:
        patches = _patches(self._load(at), Patching.asked_step_px, len(POSES))
        query, flank = Query(pattern.shortened(patches, self._basis)), self._flanks[at]
        if at not in self._baselines:
            others = np.setdiff1d(np.flatnonzero(self._comparable[flank]), [at])
            real = [self._stored[other] for other in _spread(others, Searching.chance_coats)]
            query.learn_baseline(self._mirrored[flank], real)
            self._baselines[at] = query.baseline
        query.baseline = self._baselines[at]
        return query

    def _to_store(self, coat: Coat) -> Stored:
        return Stored.of(pattern.shortened(_patches(coat, Patching.stored_step_px), self._basis))

    def _mirror(self, among: Flags) -> list[Stored]:
        """A small study has too few coats, so they are turned upside down as well."""
        coats = [self._load(at) for at in _spread(np.flatnonzero(among), Searching.mirrored_coats)]
        turned = [
            coat._replace(grey=coat.grey[turn], parts=coat.parts[turn])
            for turn in _MIRRORINGS
            for coat in coats
        ]
        return [self._to_store(coat) for coat in turned[: Searching.mirrored_coats]]


def _patches(coat: Coat, step_px: int, poses: int = 1) -> Patches:
    planes = pattern.edges(coat.grey, coat.parts > 0)
    return pattern.sampled(planes, coat.parts == TRUNK, step_px, poses)


def _spread(among: NDArray[np.intp], most: int) -> list[int]:
    places = np.linspace(0, len(among) - 1, min(most, len(among)))
    return [int(among[round(place)]) for place in places]
