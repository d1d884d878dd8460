"""Feature vectors made ready to be compared by their cosines."""

import numpy as np

from wildsift.records import Floats


def unit_rows(vectors: Floats) -> Floats:
    """Each vector along the last axis, scaled to a length of 1. One that is all zero stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-6))
