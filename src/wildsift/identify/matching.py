"""How alike two coats are: by patches that match unusually well, and lie alike on both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wildsift.identify.pattern import Patches
from wildsift.records import Floats

LEVELS = 127
"""Stored patches are bytes, so that 5,000 coats take 250 MB."""


@dataclass(frozen=True)
class Comparing:
    """Chosen on half of the nyala. Lengths are in pixels of a coat's picture."""

    usual_quantile: float = 0.85  # a patch counts by how far it beats this share of strangers
    neighbours_px: tuple[int, int] = (35, 70)  # nearer patches overlap, so they always agree
    bending_px: float = 21.0  # two neighbours' matches may lie this much out of step
    neighbour_step: int = 3  # every third pair of neighbours tells as much as all
    chance_quantile: float = 0.75  # of the evidence for any other pictures, most being strangers
    # Its range among nyala and tigers. More means that most pictures are of this very animal.
    chance_range: tuple[float, float] = (0.00003, 0.001)
    least_others: int = 6  # fewer say nothing about chance, so the middle of that range stands
    even_times_chance: float = 10.0  # scores 0.5: strangers' best matches lie below it
    shown_patches: int = 12
    shown_apart_px: float = 27.0


class Stored(NamedTuple):
    """A coat as others are compared with it."""

    xy_px: NDArray[np.int16]
    levels: NDArray[np.int8]

    @classmethod
    def of(cls, patches: Patches) -> "Stored":
        return cls(patches.xy_px, np.round(LEVELS * patches.vectors[0]).astype(np.int8))


class Baseline(NamedTuple):
    """How well each patch of a coat matches any coat, and the evidence that chance gives it."""

    usual: Floats
    chance: float


class Query:
    """A coat to compare with others. Its `baseline` must be set or learnt first."""

    baseline: Baseline

    def __init__(self, patches: Patches) -> None:
        self.patches = patches
        nearest, farthest = Comparing.neighbours_px
        pairs = KDTree(patches.xy_px).query_pairs(farthest, output_type="ndarray")
        apart = np.linalg.norm(np.subtract(*patches.xy_px[pairs.T]), axis=1)
        self._pairs = pairs[apart >= nearest][:: Comparing.neighbour_step].T

    def learn_baseline(self, mirrored: Sequence[Stored], others: Sequence[Stored]) -> None:
        """Mirrored coats are nobody's, however often one animal comes. `others` are real ones."""
        bests = [self._nearest(each)[0] for each in mirrored]
        usual = np.quantile(bests, Comparing.usual_quantile, axis=0).astype(np.float32)
        self.baseline = Baseline(usual, float(np.mean(Comparing.chance_range)))
        if len(others) >= Comparing.least_others:
            evidence = [self._support(*self._nearest(each)).sum() for each in others]
            chance = np.quantile(evidence, Comparing.chance_quantile)
            self.baseline = Baseline(usual, float(np.clip(chance, *Comparing.chance_range)))

    def times_chance(self, other: Stored) -> float:
        """The evidence that the coats are the same, as a multiple of what chance gives."""
        return float(self._support(*self._nearest(other)).sum()) / self.baseline.chance

    def telling_patches(self, other: Stored) -> list[list[int]]:
        """The best, spread out so as to hide neither coat: x and y on this, then on the other."""
        best, places = self._nearest(other)
        support, xy_px = self._support(best, places), self.patches.xy_px
        least = support.max() / 4
        shown: list[list[int]] = []
        while len(shown) < Comparing.shown_patches and support.max() > least:
            at = support.argmax()
            shown.append([*xy_px[at].tolist(), *places[at].tolist()])
            support[np.linalg.norm(xy_px - xy_px[at], axis=1) < Comparing.shown_apart_px] = 0
        return shown

    def _nearest(self, other: Stored) -> tuple[Floats, NDArray[np.int16]]:
        """Each patch's best likeness in any pose to one of the other's, and where that is."""
        poses, count, width = self.patches.vectors.shape
        likeness = self.patches.vectors.reshape(-1, width) @ other.levels.astype(np.float32).T
        nearest = likeness.argmax(axis=1)
        best = likeness[np.arange(len(nearest)), nearest].reshape(poses, count)
        chosen = best.argmax(axis=0), np.arange(count)
        return best[chosen] / LEVELS, other.xy_px[nearest.reshape(poses, count)[chosen]]

    def _support(self, best: Floats, places: NDArray[np.int16]) -> Floats:
        """Each patch's share of the evidence, which comes from neighbours that agree with it."""
        first, second = self._pairs
        margins = np.sqrt(np.maximum(best - self.baseline.usual, 0))
        shifts = (places - self.patches.xy_px) @ np.array([1, 1j])
        agree = np.abs(shifts[first] - shifts[second]) <= Comparing.bending_px
        evidence = agree * margins[first] * margins[second] / max(len(first), 1)
        return np.bincount(self._pairs.ravel(), np.tile(evidence, 2), len(best)).astype(np.float32)


def score(forth: float, back: float) -> float:
    """From 0 to 1, given each coat's `times_chance` for the other. It is no probability."""
    both = float(np.sqrt(forth * back))
    return both / (both + Comparing.even_times_chance)
