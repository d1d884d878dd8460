"""Daily activity as a circular kernel density, and the overlap of two (Ridout and Linkie 2009).

Times are counted in equal steps around the day, so that smoothing them is one convolution.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ive

Floats = NDArray[np.floating]

RESAMPLES = 1000
STEPS = 288  # five minutes each, for curves and resamples
_FINE_STEPS = 30 * STEPS  # ten seconds each, for the estimates themselves
_MOMENTS = 1, 2, 3
_MOST_CONCENTRATED = 345.0  # the limit in the R package overlap
# That package advises Dhat4 if both samples are larger than this, and smooths so for each.
_SMALL_SAMPLE = 50
_SMOOTHING = {"Dhat1": 0.8, "Dhat4": 1.0}


class Curve(NamedTuple):
    """The share of events per hour, with a pointwise 95% interval, from 0 to 24 hours inclusive."""

    hours: Floats
    density: Floats
    low: Floats
    high: Floats


class Overlap(NamedTuple):
    estimator: str
    overlap: float
    low: float
    high: float


class _Samples:
    """A row of counts around the day for each sample."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        self._size = int(counts[0].sum())
        self.shares = (counts / self._size).astype(np.float32)
        self._smoothed: dict[str, Floats] = {}

    def smoothed(self, estimator: str) -> Floats:
        """Each row adds up to 1."""
        if estimator not in self._smoothed:
            steps = self.shares.shape[1]
            spectra = np.fft.rfft(self.shares.astype(float))
            concentrations = _concentrations(spectra, self._size) / _SMOOTHING[estimator]
            cosines = np.cos(2 * np.pi * np.arange(steps) / steps)
            kernels = np.exp(concentrations[:, None] * (cosines - 1))
            smooth = np.fft.irfft(spectra * np.fft.rfft(kernels), steps).clip(1e-30)
            self._smoothed[estimator] = (smooth / smooth.sum(axis=1)[:, None]).astype(np.float32)
        return self._smoothed[estimator]


@dataclass
class Activity:
    """When a species' events began, in hours from 0 to 24. `seed` fixes its resamples."""

    hours: Floats
    seed: int = 0

    @cached_property
    def observed(self) -> _Samples:
        steps = np.rint(self.hours * _FINE_STEPS / 24).astype(int) % _FINE_STEPS
        return _Samples(np.bincount(steps, minlength=_FINE_STEPS)[None])

    @cached_property
    def resampled(self) -> _Samples:
        """A smoothed bootstrap: samples of the same size from the fitted density."""
        chances = self._shares / self._shares.sum()
        random = np.random.default_rng(self.seed)
        return _Samples(random.multinomial(len(self.hours), chances, RESAMPLES))

    @property
    def _shares(self) -> Floats:
        stride = _FINE_STEPS // STEPS
        return self.observed.smoothed("Dhat4")[0, ::stride].astype(float) * stride

    @cached_property
    def curve(self) -> Curve:
        low, high = _interval(self._shares, self.resampled.smoothed("Dhat4"))
        closed = (np.append(each, each[0]) * STEPS / 24 for each in (self._shares, low, high))
        return Curve(np.linspace(0, 24, STEPS + 1), *closed)


def overlap(one: Activity, other: Activity) -> Overlap:
    """The area under both densities, with a 95% interval. Their seeds must differ."""
    is_large = min(len(one.hours), len(other.hours)) > _SMALL_SAMPLE
    estimator = "Dhat4" if is_large else "Dhat1"
    estimate = _overlaps(one.observed, other.observed, estimator)[0]
    low, high = _interval(estimate, _overlaps(one.resampled, other.resampled, estimator))
    return Overlap(estimator, float(estimate), float(low), float(high))


def _overlaps(one: _Samples, other: _Samples, estimator: str) -> Floats:
    first, second = one.smoothed(estimator), other.smoothed(estimator)
    shared = np.minimum(first, second)
    if estimator == "Dhat1":
        return shared.sum(axis=1)
    return (shared * (one.shares / first + other.shares / second)).sum(axis=1) / 2


def _interval(estimate: Floats, resampled: Floats) -> Floats:
    """Percentiles, less the bias that smoothing twice gives them: overlap's `basic0`."""
    percentiles = np.quantile(resampled, [0.025, 0.975], axis=0)
    return (percentiles - resampled.mean(axis=0) + estimate).clip(0, 1)


def _concentrations(spectra: NDArray[np.complex128], size: int) -> Floats:
    """Taylor's (2008) rule for the kernel, from the most concentrated of three fits to a sample."""
    kappas, moments = _von_mises_moments()
    fits = [np.interp(np.abs(spectra[:, k]), moments[k], kappas) for k in _MOMENTS]
    kappa = np.max(fits, axis=0)
    roughness = 3 * kappa**2 * ive(2, 2 * kappa) / (4 * np.sqrt(np.pi) * ive(0, kappa) ** 2)
    return (size * roughness) ** 0.4


@cache
def _von_mises_moments() -> tuple[Floats, dict[int, Floats]]:
    kappas = np.geomspace(1e-4, _MOST_CONCENTRATED, 2000)
    return kappas, {k: ive(k, kappas) / ive(0, kappas) for k in _MOMENTS}
