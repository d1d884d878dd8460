"""Jolly's (1969) second method: a ratio estimate from sampling units of unequal size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special  # `stats` has the same quantiles, but takes half a second more to import

from wildsift.formats.units import Stratum

TAIL = 0.025  # On each side of a 95% interval.
# The upper limit allows for a herd that was not flown over, this many times as large as those that
# were. In simulated surveys of herds, 1 covered the truth 91 to 95% of the time, and 2, 93 to 97%.
UNSEEN_HERD = 2.0


@dataclass(frozen=True)
class Total:
    """An estimate, its variance, and how far its interval reaches to each side.

    All but `value` are NaN if a stratum has a single unit, which shows no spread.
    """

    value: float
    variance: float
    below: float
    above: float


def gamma_limits(mean: float, variance: float, allowance: float) -> tuple[float, float]:
    """Fay and Feuer's (1997) interval for a weighted count, which is skewed and may be 0.

    The upper limit allows for one more event than was seen, with the weight `allowance`.
    """

    def quantile(share: float, mean: float, variance: float) -> float:
        if mean <= 0 or variance <= 1e-12 * mean**2:
            return mean
        shape, scale = mean**2 / variance, variance / mean
        return float(scale * special.gammaincinv(shape, share))

    low = quantile(TAIL, mean, variance)
    high = quantile(1 - TAIL, mean + allowance, variance + allowance**2)
    return low, max(high, mean)


def ratio_total(stratum: Stratum, counts: NDArray[np.float64]) -> tuple[float, float]:
    """The stratum's total and its variance, from a count for each unit."""
    flown, in_all = len(counts), stratum.units_in_all
    density = float(counts.sum() / stratum.unit_areas.sum())
    if np.isclose(flown, in_all):
        return density * stratum.area, 0.0
    if flown < 2:
        return density * stratum.area, np.nan
    # Jolly's s_y^2 - 2 R s_zy + R^2 s_z^2.
    spread = float(np.var(counts - density * stratum.unit_areas, ddof=1))
    return density * stratum.area, in_all * (in_all - flown) / flown * spread


def stratified_total(strata: Sequence[Stratum], weights: NDArray[np.float64]) -> Total:
    """The total over strata of all classes, each multiplied by its weight."""
    counts = [stratum.counts @ weights for stratum in strata]
    totals, variances = np.array(list(map(ratio_total, strata, counts))).T
    total, variance = float(totals.sum()), float(variances.sum())
    if np.isnan(variance):
        return Total(total, np.nan, np.nan, np.nan)

    # Only the animals on the ground that was not flown are in doubt.
    unseen = max(total - sum(float(each.sum()) for each in counts), 0)
    # Where none was found there is no herd to go by, so the allowance is for a single animal.
    allowances = [
        stratum.area / float(stratum.unit_areas.sum()) - 1
        for stratum, each in zip(strata, counts, strict=True)
        if not each.any()
    ]
    widening = 1.0
    if variance and unseen:
        allowances.append(UNSEEN_HERD * variance / unseen)
        freedoms = np.array([max(len(each) - 1, 1) for each in counts])
        freedom = 1 / np.sum((variances / variance) ** 2 / freedoms)  # Satterthwaite's
        widening = special.stdtrit(freedom, TAIL) / special.ndtri(TAIL)  # Student's t over z
    low, high = gamma_limits(unseen, variance * widening**2, max([0, *allowances]))
    return Total(total, variance, unseen - low, high - unseen)
