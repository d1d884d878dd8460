"""From logits to probabilities, and the regression that learns them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Floats


def sigmoid(logits: NDArray) -> NDArray:
    """By way of tanh, which cannot overflow. SciPy has one, but is slow to import."""
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Floats) -> Floats:
    """The softmax of each row."""
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def regression(inverse_penalty: float, **options: Any) -> Any:
    """scikit-learn's. Its 1.10, which Python 3.11 lacks, takes `alpha` in place of `C`."""
    from sklearn.linear_model import LogisticRegression  # a second to import

    model = LogisticRegression(**options)
    if "alpha" in model.get_params():
        return model.set_params(alpha=1 / inverse_penalty)
    return model.set_params(C=inverse_penalty)
