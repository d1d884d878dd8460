"""Descriptions of crops that the recogniser's own last layer reads as a given animal."""

import numpy as np

from wildsift.models.animal_names import meaning
from wildsift.models.animal_odds import _head


def description(name, clarity=1.0):
    columns, weights, _ = _head()
    own = weights[:, [columns[each] for each in meaning(name).classes]].mean(1) - weights.mean(1)
    return (12 * clarity * own / (own @ own)).astype(np.float32)
