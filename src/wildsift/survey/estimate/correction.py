"""What a checked random sample of chips says of the misses and false alarms in all the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from wildsift.survey.estimate.jolly import TAIL, Total, gamma_limits

Values = NDArray[np.float64]

# A few clean chips cannot show that a million others are empty. So what they might hide is held to
# this share of the animals that were found: the detector is taken to find two in three.
MOST_HIDDEN_SHARE = 0.5


@dataclass(frozen=True)
class CheckedKind:
    """The sampled chips of one kind, such as those with detections.

    `errors` is the person's count less the detector's: a row for each chip, a column for each
    class. Each sampled chip stands for `expansion` chips that nobody has checked.
    """

    errors: Values
    expansion: float
    has_detections: bool


@dataclass(frozen=True)
class Correction:
    """For each class, the boxes now `present` in all frames, and how many of them are `checked`.

    `baseline` has people's boxes in the checked chips, and the detector's in all the others.
    """

    present: Values
    checked: Values
    baseline: Values
    kinds: Sequence[CheckedKind]

    @property
    def factors(self) -> Values:
        """What each class's count is multiplied by. No checked animal is taken away."""
        errors = sum(kind.expansion * kind.errors.sum(0) for kind in self.kinds)
        true = np.maximum(self.baseline + errors, self.checked)
        return np.where(self.present > 0, true / self.present.clip(1), 1.0)

    def widened(self, sampled: Total, uncorrected: Values) -> Total:
        """A corrected total, with the sample of chips' uncertainty added to that of the flight.

        `uncorrected` is what each class would add to the total without its factor.
        """
        worth = uncorrected / self.present.clip(1)  # What one box adds to the total.
        most_hidden = MOST_HIDDEN_SHARE * uncorrected.sum() / -log(TAIL)
        one_box = uncorrected.sum() / max(self.present[uncorrected > 0].sum(), 1)
        variance, squares_below, squares_above = 0.0, 0.0, 0.0
        for sign in (1, -1):  # Misses, then false alarms.
            amount, spread, allowance = 0.0, 0.0, 0.0
            for kind in self.kinds:
                events = (sign * kind.errors @ worth).clip(0)
                amount += kind.expansion * events.sum()
                # The unchecked chips vary about their mean, as the sampled ones do.
                spread += kind.expansion * (kind.expansion + 1) * np.sum(events**2)
                if sign > 0 or kind.has_detections:
                    one_more = kind.expansion * max(one_box, events.max(initial=0))
                    allowance = max(allowance, min(one_more, most_hidden))
            low, high = gamma_limits(amount, spread, allowance)
            below, above = amount - low, high - amount
            if sign < 0:  # More false alarms make the total smaller.
                below, above = above, below
            variance += spread
            squares_below += below**2
            squares_above += above**2
        return Total(
            value=sampled.value,
            variance=sampled.variance + variance,
            below=float(np.sqrt(sampled.below**2 + squares_below)),
            above=float(np.sqrt(sampled.above**2 + squares_above)),
        )
