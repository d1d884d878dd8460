"""Linear heads, fitted in closed form and calibrated on their own out-of-fold scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.models.logistic import sigmoid, softmax
from wildsift.records import Flags, Floats, Values


@dataclass(frozen=True)
class HeadRules:
    # The penalty on a head's weights, for unit vectors. From 0.2 to 4 it scores within 0.005.
    ridge: float = 1.0
    balance: float = 0.6  # At 1 all classes weigh alike; less keeps some of their real odds.
    # Calibration starts from the two weights and `sharpness`, and moves as labels come in.
    score_weight: float = 5.0  # Makes ridge scores of empty and occupied mean 8% and 92%.
    evidence_weight: float = 0.5  # For the label-free logit; low, since the ridge score repeats it.
    # How firmly calibration keeps to its start: a dozen labels hardly move it, and a hundred do.
    prior_strength: float = 1.0
    sharpness: float = 8.0  # Multiplies the classes' ridge scores before the softmax.


@dataclass(frozen=True)
class LinearHead:
    """Logits for each class. That of `empty`, if any, stands against all the others together."""

    weights: Floats
    biases: Floats
    empty: int | None

    def probabilities(self, features: Floats, hints: Floats) -> Floats:
        """`hints` are added to the logits."""
        return _probabilities(features @ self.weights + self.biases + hints, self.empty)


def fit_head(
    vectors: Floats,
    evidence: Floats,
    hints: Floats,
    truth: Flags,
    empty: int | None,
    events: NDArray[np.intp],
    folds: NDArray[np.intp],
) -> tuple[LinearHead, Floats]:
    """A head on `vectors` followed by `evidence`, and each example's out-of-fold probabilities.

    `empty` is that class's column in `truth`. Evidence bears only on it, and `hints`, which are
    logits, only on the others.
    """
    width = vectors.shape[1]
    # A column for each class: the vectors' weights, then the evidence's, then the bias.
    affine = np.zeros((width + evidence.shape[1] + 1, truth.shape[1]), np.float32)
    logits = np.zeros(truth.shape, np.float32)
    # The frames of an event say less together than as many frames of different events.
    _, group, sizes = np.unique(
        [events, truth.argmax(1)], return_inverse=True, return_counts=True, axis=1
    )
    weights = 1 / np.sqrt(sizes[group])

    named = np.arange(truth.shape[1]) != empty
    shares = truth[:, named] / np.maximum(truth[:, named].sum(1, keepdims=True), 1)
    balanced = weights * (shares @ (weights @ shares) ** -HeadRules.balance)
    fitted, scores = _cross_ridge(vectors, shares, balanced, folds)
    # A row tells nothing about sharpness if its class is in no other fold.
    learnt = np.array([shares[folds != fold].any(0) for fold in range(folds.max() + 1)])[folds]
    sharpness = _sharpness(scores, hints[:, named], shares, weights * (learnt * shares).any(1))
    affine[:width, named] = sharpness * fitted[:-1]
    affine[-1, named] = sharpness * fitted[-1]
    logits[:, named] = sharpness * scores + hints[:, named]

    if empty is not None:
        occupied = ~truth[:, empty]
        fitted, scores = _cross_ridge(
            vectors, np.where(occupied, 0.5, -0.5)[:, None], weights, folds
        )
        inputs = np.column_stack([HeadRules.score_weight * scores, evidence, np.ones(len(truth))])
        prior = np.zeros(inputs.shape[1])
        prior[0] = 1
        if evidence.shape[1]:
            prior[1] = HeadRules.evidence_weight
        for fold in np.unique(folds):
            held = folds == fold
            logits[held, empty] = -inputs[held] @ _logistic(inputs[~held], occupied[~held], prior)
        mix = -_logistic(inputs, occupied, prior)
        affine[width:, empty] = mix[1:]
        from_ridge = mix[0] * HeadRules.score_weight * fitted[:, 0]
        affine[:width, empty] += from_ridge[:-1]
        affine[-1, empty] += from_ridge[-1]
    return LinearHead(affine[:-1], affine[-1], empty), _probabilities(logits, empty)


def _probabilities(logits: Floats, empty: int | None) -> Floats:
    if empty is None:
        return softmax(logits)
    nothing = sigmoid(logits[:, [empty]])
    others = softmax(np.delete(logits, empty, axis=1)) * (1 - nothing)
    return np.insert(others, [empty], nothing, axis=1)


def _cross_ridge(
    vectors: Floats, targets: Values, weights: Values, folds: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """The fit on all rows, with its biases last, and each row's score from the other folds."""
    scores = np.zeros(targets.shape, np.float32)
    used = weights > 0
    for fold in np.unique(folds):
        held = folds == fold
        if (rows := used & ~held).any():
            fitted = _ridge(vectors[rows], targets[rows], weights[rows])
            scores[held] = vectors[held] @ fitted[:-1] + fitted[-1]
    return _ridge(vectors[used], targets[used], weights[used]), scores


def _ridge(vectors: Floats, targets: Values, weights: Values) -> Floats:
    shares = (weights / weights.sum()).astype(np.float32)
    roots = np.sqrt(len(shares) * shares)[:, None]
    centre, level = shares @ vectors, shares @ targets
    inputs = roots * (vectors - centre)
    outputs = (roots * (targets - level)).astype(np.float32)
    # With fewer rows than features, the dual form is the smaller system to solve.
    few = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if few else inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += HeadRules.ridge
    if few:
        slopes = inputs.T @ np.linalg.solve(gram, outputs)
    else:
        slopes = np.linalg.solve(gram, inputs.T @ outputs)
    return np.vstack([slopes, level - centre @ slopes], dtype=np.float32)


def _sharpness(scores: Floats, hints: Floats, shares: Values, weights: Values) -> float:
    """The factor that makes the softmax of `scores` fit best, drawn towards the usual one."""
    steps = np.linspace(-2, 2, 33)

    def loss(step: float) -> float:
        right = (softmax(HeadRules.sharpness * np.exp(step) * scores + hints) * shares).sum(1)
        return float(HeadRules.prior_strength * step**2 - weights @ np.log(right + 1e-6))

    return float(HeadRules.sharpness * np.exp(min(steps, key=loss)))


def _logistic(inputs: Values, truth: Flags, prior: Values) -> Values:
    """Logistic regression with a Gaussian prior, by Newton's method, which starts safely at 0."""
    weights = np.zeros_like(prior)
    pull = HeadRules.prior_strength * np.eye(len(prior))
    for _ in range(12):
        chance = sigmoid(inputs @ weights)
        slope = inputs.T @ (chance - truth) + pull @ (weights - prior)
        weights -= np.linalg.solve((inputs.T * chance * (1 - chance)) @ inputs + pull, slope)
    return weights
