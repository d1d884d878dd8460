"""One species' occupancy models, with what its data cannot support said in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wildsift.ecology import occupancy
from wildsift.ecology.covariates import Covariate
from wildsift.ecology.occupancy import Z_95, Counts, Fit
from wildsift.ecology.rate_intervals import Interval

CONSTANT = "constant"

# Rules of thumb. MacKenzie et al. (2002) found estimates unreliable at a low p with few occasions.
FEW_STATIONS = 20
FEW_STATIONS_WITH_DETECTIONS = 5
LOW_CHANCE_OF_ANY_DETECTION = 0.5
STATIONS_PER_COEFFICIENT = 10
WIDE_INTERVAL = 0.6
NEARLY_CERTAIN = 0.999


class Coefficient(NamedTuple):
    """On the logit scale, and for a measured covariate per unit of it."""

    term: str
    estimate: float
    standard_error: float
    low: float
    high: float


@dataclass(frozen=True)
class Model:
    """`name` says what psi depends on. One that could not be fitted has only its `warnings`.

    `psi` is by the covariates' values. `aic_change` is from the constant model on its stations.
    """

    name: str
    stations: int
    stations_with_detections: int
    warnings: list[str]
    psi: dict[str, Interval] = field(default_factory=dict)
    p: Interval | None = None
    aic: float | None = None
    aic_change: float | None = None
    coefficients: list[Coefficient] = field(default_factory=list)


def models(counts: Counts, covariate_sets: Sequence[Sequence[Covariate]]) -> list[Model]:
    """The constant model and, if that can be fitted, one for each set of covariates."""
    surveyed = counts.at(counts.occasions > 0)
    sizes = len(surveyed.occasions), int(np.count_nonzero(surveyed.detections))
    if obstacle := _obstacle(surveyed):
        return [Model(CONSTANT, *sizes, [obstacle])]
    fitted = _constant_fit(surveyed)
    psi, p = occupancy.constant_estimates(surveyed, fitted)
    warnings = _doubts(surveyed, psi, p)
    terms = _coefficients(fitted, [])
    constant = Model(CONSTANT, *sizes, warnings, {"": psi}, p, fitted.aic, 0.0, terms)
    return [constant, *(_with_covariates(counts, each, fitted) for each in covariate_sets)]


def _constant_fit(counts: Counts) -> Fit:
    return occupancy.fit(counts, np.ones((len(counts.occasions), 1)))


def _obstacle(counts: Counts) -> str | None:
    if len(counts.occasions) < 2:
        return "Not fitted: occupancy needs several stations."
    if not counts.detections.any():
        return "Not fitted: no occasion has a detection."
    if counts.occasions.max() < 2:
        return "Not fitted: no station has two occasions. Give fewer --occasion-days."
    if counts.detections.max() < 2:
        return (
            "Not fitted: no station has it on two occasions, so a rare species cannot be told from"
            " one that is hard to detect."
        )
    return None


def _doubts(counts: Counts, psi: Interval, p: Interval) -> list[str]:
    stations, detected = len(counts.occasions), np.count_nonzero(counts.detections)
    doubts = []
    if stations < FEW_STATIONS:
        doubts.append(f"{stations} stations are too few for a dependable estimate.")
    elif detected < FEW_STATIONS_WITH_DETECTIONS:
        doubts.append(f"It was detected at only {detected} of the stations.")
    if detected == stations:
        doubts.append("It was detected at every station, so psi is 1 and tells little.")
    elif psi.estimate > NEARLY_CERTAIN:
        doubts.append("psi ran to 1, though some stations never had it: do not rely on it.")
    elif p.estimate > NEARLY_CERTAIN:
        doubts.append("p ran to 1: it was seen on every occasion wherever it was seen.")
    elif psi.high - psi.low > WIDE_INTERVAL:
        doubts.append("The interval of psi is too wide to say much.")
    ever = float(np.mean(1 - (1 - p.estimate) ** counts.occasions))
    if ever < LOW_CHANCE_OF_ANY_DETECTION:
        doubts.append(
            f"An occupied station had a {ever:.0%} chance of any detection, so psi is unstable."
        )
    return doubts


def _with_covariates(everywhere: Counts, covariates: Sequence[Covariate], constant: Fit) -> Model:
    name = " + ".join(each.name for each in covariates)
    surveyed = everywhere.occasions > 0
    used = surveyed & np.all([each.is_known for each in covariates], axis=0)
    counts = everywhere.at(used)
    stations, detected = len(counts.occasions), int(np.count_nonzero(counts.detections))
    design = np.column_stack([np.ones(len(used)), *(each.columns for each in covariates)])[used]
    if obstacle := _obstacle(counts):
        return Model(name, stations, detected, [obstacle])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        why = "Not fitted: on these stations, the covariates' effects cannot be told apart."
        return Model(name, stations, detected, [why])
    fitted, warnings = occupancy.fit(counts, design), []
    if lacking := int(surveyed.sum()) - stations:
        constant = _constant_fit(counts)
        warnings.append(
            f"Stations without a value are left out ({lacking}), so compare only the change in AIC."
        )
    if stations < STATIONS_PER_COEFFICIENT * design.shape[1]:
        warnings.append(f"{stations} stations are too few for {design.shape[1]} terms of psi.")
    if fitted.is_at_edge:
        warnings.append(
            "The data cannot fix every term, as when psi runs to 0 or 1: do not rely on it."
        )
    psi = {label: fitted.psi(row) for label, row in _examples(covariates).items()}
    change, terms = fitted.aic - constant.aic, _coefficients(fitted, covariates)
    return Model(name, stations, detected, warnings, psi, fitted.p, fitted.aic, change, terms)


def _examples(covariates: Sequence[Covariate]) -> dict[str, np.ndarray]:
    """Each covariate's examples, with the others at their mean or their first category."""
    rows = {}
    for varied in covariates:
        for value, cells in varied.examples.items():
            parts = [cells if each is varied else np.zeros(len(each.terms)) for each in covariates]
            rows[f"{varied.name} = {value}"] = np.concatenate([np.ones(1), *parts])
    return rows


def _coefficients(fitted: Fit, covariates: Sequence[Covariate]) -> list[Coefficient]:
    """In the covariates' own units, as R would give them."""
    weights = np.eye(len(fitted.logits))
    of_column = [each for each in covariates for _ in each.terms]
    for column, each in enumerate(of_column, 1):
        weights[column, column] = 1 / each.scale
        weights[0, column] = -each.centre / each.scale
    terms = ["psi", *(f"psi: {term}" for each in covariates for term in each.terms), "p"]
    return [
        Coefficient(term, value, error, value - Z_95 * error, value + Z_95 * error)
        for term, (value, error) in zip(terms, map(fitted.combined, weights), strict=True)
    ]
