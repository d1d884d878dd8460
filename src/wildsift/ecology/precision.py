"""The score from which a model's guesses of one species are shown to be precise."""

from dataclasses import dataclass

import numpy as np

from wildsift.ecology.records import Precision
from wildsift.records import Flags, Values


@dataclass(frozen=True)
class Proof:
    precision: float = 0.95  # about what two practised people agree on
    confidence: float = 0.8  # one-sided; at 0.95, few species of a season would ever qualify
    fewest_checks: int = 32  # which that takes with no mistake


def precision_of(species: str, scores: Values, is_right: Flags, weights: Values) -> Precision:
    """From random checks of its guesses. Each stands for as many events as its weight.

    The bound is Clopper and Pearson's, on Kish's effective size of the sample.
    """
    from scipy.special import betaincinv

    order = np.argsort(-scores, kind="stable")
    scores, is_right, weights = scores[order], is_right[order], weights[order]
    total = np.cumsum(weights)
    precision = np.minimum(np.cumsum(weights * is_right) / total, 1)
    size = total**2 / np.cumsum(weights**2)
    right = np.maximum(precision * size, 1e-9)
    low = np.where(precision > 0, betaincinv(right, size - right + 1, 1 - Proof.confidence), 0)
    # A threshold cannot part equal scores, and one at a wrong guess would only let in more such.
    is_last_of_score = np.append(scores[1:] < scores[:-1], True)
    has_right_guess = np.isin(scores, scores[is_right])
    shown = np.flatnonzero(is_last_of_score & has_right_guess & (low >= Proof.precision))
    at = int(shown[-1]) if len(shown) else len(scores) - 1
    return Precision(
        species=species,
        least_score=float(scores[at]) if len(shown) else None,
        checked=at + 1,
        right=int(is_right[: at + 1].sum()),
        precision=float(precision[at]),
        low=float(low[at]),
    )
