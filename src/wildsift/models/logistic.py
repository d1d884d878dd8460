"""From logits to probabilities."""

import numpy as np
from numpy.typing import NDArray


def sigmoid(logits: NDArray) -> NDArray:
    """By way of tanh, which cannot overflow. SciPy has one, but is slow to import."""
    return (1 + np.tanh(logits / 2)) / 2
