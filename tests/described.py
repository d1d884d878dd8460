"""Descriptions of crops that the recogniser's own last layer reads as a given animal."""

import numpy as np

from wildsift.models.animal_names import meaning
from wildsift.models.animal_odds import _head


def description(*names, clarity=1.0):
    columns, weights, _ = _head()
    own = [weights[:, [columns[each] for each in meaning(name).classes]].mean(1) for name in names]
    direction = sum(each / np.linalg.norm(each) ** 2 for each in own - weights.mean(1))
    return (12 * clarity * direction).astype(np.float32)
