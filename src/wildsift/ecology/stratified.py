"""A total and its 95% interval, from a stratified random sample of counts.

Most units of a stratum hold the same number, 0 or 1, so the total is that number for each, plus a
rare excess, less a rare shortfall. A normal interval fails for such rare things, and has no width
if none was drawn. Each gets a gamma interval instead (Fay and Feuer 1997, Statistics in Medicine
16:791), and the two are combined by recovering their variances (Zou and Donner 2008, 27:1693).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts on first use, so that review starts sooner

from wildsift.ecology.rate_intervals import Interval

TAIL = 0.025
# Of one more unit at the greatest weight. A whole one is Fay and Feuer's bound, which is needlessly
# wide. With a half, as for Jeffreys' prior, a species that was never drawn is covered in only 92%.
UNSEEN_SHARE = 0.75


class Checks(NamedTuple):
    """`checked` of a stratum's `size` units. The rest are sums over those that were checked."""

    size: int
    checked: float
    usual: int
    excess: float
    excess_squares: float
    shortfall: float

    @classmethod
    def of(cls, size: int, counts: Sequence[int]) -> "Checks":
        usual = int(2 * np.count_nonzero(counts) > len(counts))
        excesses = [count - usual for count in counts if count > usual]
        squares, shortfall = sum(each**2 for each in excesses), usual * list(counts).count(0)
        return cls(size, len(counts), usual, sum(excesses), squares, shortfall)

    @property
    def weight(self) -> float:
        """The units not checked, for each that was."""
        return self.size / self.checked - 1

    def times(self, factor: float) -> "Checks":
        """What so many times the checks would be expected to show."""
        factor = min(factor, self.size / self.checked)
        return self._replace(
            checked=min(self.checked * factor, self.size),
            excess=self.excess * factor,
            excess_squares=self.excess_squares * factor,
            shortfall=self.shortfall * factor,
        )


def total(strata: Sequence[Checks]) -> Interval:
    """Over all their units, checked or not. The bounds are rounded outwards."""
    excess = _unchecked([(each, each.excess, each.excess_squares) for each in strata])
    shortfall = _unchecked(
        [(each, each.shortfall, each.shortfall) for each in strata if each.usual]
    )
    seen = sum(each.size * each.usual + each.excess - each.shortfall for each in strata)
    estimate = seen + excess.estimate - shortfall.estimate
    below = math.hypot(excess.estimate - excess.low, shortfall.high - shortfall.estimate)
    above = math.hypot(excess.high - excess.estimate, shortfall.estimate - shortfall.low)
    return Interval(estimate, max(math.floor(estimate - below), 0), math.ceil(estimate + above))


def _unchecked(strata: Sequence[tuple[Checks, float, float]]) -> Interval:
    """How much of a rare thing the unchecked units hold, from its sum and its sum of squares."""
    mean = variance = heaviest = 0.0
    for checks, amount, squares in strata:
        weight = checks.weight
        mean += weight * amount
        variance += weight * (weight + 1) * (squares - amount**2 / (checks.checked + 1))
        heaviest = max(heaviest, weight)

    def bound(unseen: float, share_below: float) -> float:
        centre, spread = mean + unseen * heaviest, variance + unseen * heaviest * (heaviest + 1)
        return float(scipy.special.gammaincinv(centre**2 / spread, share_below)) * spread / centre

    if not heaviest:
        return Interval(0, 0, 0)
    return Interval(mean, min(bound(1 - UNSEEN_SHARE, TAIL), mean), bound(UNSEEN_SHARE, 1 - TAIL))


def further_checks(strata: Sequence[Checks], half_width: float) -> int:
    """About how many more units, drawn as these were, make the interval that narrow each way."""
    factor = 1.0
    while True:
        grown = [each.times(factor) for each in strata]
        _, low, high = total(grown)
        if high - low <= 2 * half_width or all(each.checked >= each.size for each in grown):
            return math.ceil(sum(a.checked - b.checked for a, b in zip(grown, strata, strict=True)))
        factor *= 1.1
