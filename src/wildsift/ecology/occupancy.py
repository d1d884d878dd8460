"""Single-season occupancy by maximum likelihood (MacKenzie et al. 2002).

A station is occupied with the chance psi, which may depend on its covariates. If it is, the
species is detected on each occasion with the chance p.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts on first use: every report imports this module
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from wildsift.ecology.rate_intervals import Interval

Floats = NDArray[np.float64]

Z_95 = 1.959964
_EDGE_LOGIT = 20.0  # as good as certain
_FLAT_ERROR = 5.0  # a logit with this standard error has an interval from 0 to 1


class Counts(NamedTuple):
    """For each station, on how many occasions it was surveyed, and had a detection."""

    occasions: NDArray[np.int64]
    detections: NDArray[np.int64]

    @classmethod
    def of(cls, histories: Floats) -> "Counts":
        """`histories` has a row of 1, 0 and NaN for each station."""
        return cls((~np.isnan(histories)).sum(axis=1), (histories == 1).sum(axis=1))

    def at(self, stations: NDArray[np.bool_]) -> "Counts":
        return Counts(self.occasions[stations], self.detections[stations])


@dataclass(frozen=True)
class Fit:
    """`logits` has a coefficient of psi for each column of the design, and then that of p."""

    logits: Floats
    covariance: Floats
    deviance: float

    @property
    def aic(self) -> float:
        return self.deviance + 2 * len(self.logits)

    @property
    def is_at_edge(self) -> bool:
        """Whether a chance ran to 0 or 1, where standard errors mean nothing."""
        return bool(np.diag(self.covariance).max() > _FLAT_ERROR**2)

    def combined(self, weights: Floats) -> tuple[float, float]:
        """A weighted sum of the logits, and its standard error."""
        variance = max(float(weights @ self.covariance @ weights), 0)
        return float(weights @ self.logits), variance**0.5

    def psi(self, covariates: Floats) -> Interval:
        """For a row like those of the design."""
        return _wald(*self.combined(np.append(covariates, 0)))

    @property
    def p(self) -> Interval:
        return _wald(*self.combined(np.eye(len(self.logits))[-1]))


def fit(counts: Counts, design: Floats) -> Fit:
    """`design` has a row for each station: a 1, then its covariates on a scale near 1."""
    seen = counts.detections > 0
    naive_psi = (seen.sum() + 0.5) / (len(seen) + 1)
    naive_p = (counts.detections.sum() + 0.5) / (counts.occasions[seen].sum() + 1)
    slopes = np.zeros(design.shape[1] - 1)
    # The likelihood can have a second peak, at which the species is widespread and seldom seen.
    starts = [(naive_psi, naive_p), (0.5 + naive_psi / 2, naive_p * naive_psi)]
    tries = [
        scipy.optimize.minimize(
            _loss,
            [logit(psi), *slopes, logit(p)],
            args=(counts, design),
            jac=True,
            method="BFGS",
            options={"gtol": 1e-6},
        )
        for psi, p in starts
    ]
    best = min(tries, key=lambda each: each.fun)
    curvatures, directions = np.linalg.eigh(_information(best.x, counts, design))
    covariance = (directions / curvatures.clip(1e-9)) @ directions.T
    return Fit(best.x, covariance, 2 * float(best.fun))


def constant_estimates(counts: Counts, fitted: Fit) -> tuple[Interval, Interval]:
    """psi and p of a model without covariates. At an edge, intervals are by profile likelihood."""
    if fitted.is_at_edge:
        return _profiled(counts, fitted, 0), _profiled(counts, fitted, 1)
    return fitted.psi(np.ones(1)), fitted.p


def _wald(value: float, error: float) -> Interval:
    return Interval(*expit([value, value - Z_95 * error, value + Z_95 * error]).tolist())


def _loss(logits: Floats, counts: Counts, design: Floats) -> tuple[float, Floats]:
    """The negative log likelihood, and its gradient."""
    psi, p, present, log_likelihoods = _stations(logits, counts, design)
    by_p = present @ (counts.detections - counts.occasions * p)
    return -float(log_likelihoods.sum()), -np.append((present - psi) @ design, by_p)


def _stations(
    logits: Floats, counts: Counts, design: Floats
) -> tuple[Floats, float, Floats, Floats]:
    """psi, p, the chance of being occupied given the history, and the history's log likelihood."""
    psi_logits, p_logit = design @ logits[:-1], logits[-1]
    misses = counts.occasions - counts.detections
    if_occupied = (
        log_expit(psi_logits)
        + counts.detections * log_expit(p_logit)
        + misses * log_expit(-p_logit)
    )
    if_not = np.where(counts.detections > 0, -np.inf, log_expit(-psi_logits))
    either = np.logaddexp(if_occupied, if_not)
    return expit(psi_logits), expit(p_logit), np.exp(if_occupied - either), either


def _information(logits: Floats, counts: Counts, design: Floats) -> Floats:
    """What would be known if each station's state were, less what its doubt takes away."""
    psi, p, present, _ = _stations(logits, counts, design)
    complete = np.zeros((len(logits), len(logits)))
    complete[:-1, :-1] = (design.T * psi * (1 - psi)) @ design
    complete[-1, -1] = p * (1 - p) * (present @ counts.occasions)
    scores = np.column_stack([design, counts.detections - counts.occasions * p])
    return complete - (scores.T * present * (1 - present)) @ scores


def _profiled(counts: Counts, fitted: Fit, which: int) -> Interval:
    design = np.ones((len(counts.occasions), 1))

    def excess(value: float) -> float:
        def loss(other: float) -> float:
            logits = np.array([other, value] if which else [value, other])
            return -float(_stations(logits, counts, design)[-1].sum())

        bounds = -_EDGE_LOGIT, _EDGE_LOGIT
        least = scipy.optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3}).fun
        return 2 * least - fitted.deviance - Z_95**2

    best = float(fitted.logits[which].clip(-_EDGE_LOGIT, _EDGE_LOGIT))
    low, high = (
        scipy.optimize.brentq(excess, best, edge, xtol=1e-3) if excess(edge) > 0 else edge
        for edge in (-_EDGE_LOGIT, _EDGE_LOGIT)
    )
    return Interval(*expit([best, low, high]).tolist())
