"""Whether a frame is like those that a model's verdict on it was validated on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildsift.learn.caution import Caution
from wildsift.models.vectors import unit_rows
from wildsift.records import Flags, Floats


@dataclass(frozen=True)
class Guard:
    """Knows the frames that a model was validated on, by any feature vector of the whole view.

    A frame is familiar if it is as near to an exemplar as held-out frames were to the frames
    trained on. So a model validated on one camera vouches for that camera alone.
    """

    centre: Floats
    exemplars: Floats
    min_cosine: float

    @classmethod
    def fit(cls, features: Floats, folds: NDArray[np.intp]) -> "Guard":
        """`folds` numbers the rows as validation kept them apart. One fold vouches for nothing."""
        # Taking away the whole mean would leave the views of a single camera nothing in common.
        centre = features.mean(0) / 2
        units = unit_rows(features - centre)
        rows = np.random.default_rng(0).permutation(len(units))[: Caution.exemplars]
        # Each frame's cosine with the nearest exemplar of another fold, or -1 if there is none.
        cosines = np.where(folds[:, None] != folds[rows], units @ units[rows].T, -1).max(1)
        cosines = cosines[cosines > -1] if (cosines > -1).any() else np.array([np.inf])
        floor = np.quantile(cosines, 1 - Caution.familiar_share, method="higher")
        floor = max(floor, Caution.typical_share * np.median(cosines))
        return cls(centre, units[rows], float(floor))

    def familiar(self, features: Floats) -> Flags:
        return (unit_rows(features - self.centre) @ self.exemplars.T).max(1) >= self.min_cosine

    def tensors(self, prefix: str = "guard") -> dict[str, Floats]:
        """What to put in a saved model."""
        return {
            f"{prefix}.{name}": np.asarray(value, np.float32) for name, value in vars(self).items()
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats], prefix: str = "guard") -> "Guard":
        return cls(
            centre=tensors[f"{prefix}.centre"],
            exemplars=tensors[f"{prefix}.exemplars"],
            min_cosine=float(tensors[f"{prefix}.min_cosine"]),
        )


@dataclass(frozen=True)
class Familiarity:
    """A frame that seems empty must be like the validated empty frames, not merely like any.

    Animals at the lens make occupied frames so varied that almost any view is as near to one.
    """

    view: Guard
    empty: Guard

    @classmethod
    def fit(cls, features: Floats, folds: NDArray[np.intp], occupied: Flags) -> "Familiarity":
        return cls(Guard.fit(features, folds), Guard.fit(features[~occupied], folds[~occupied]))

    def familiar(self, features: Floats, occupied_score: float) -> bool:
        """For one frame."""
        guard = self.view if occupied_score >= Caution.occupied else self.empty
        return bool(guard.familiar(features[None])[0])

    def tensors(self) -> dict[str, Floats]:
        return self.view.tensors("view") | self.empty.tensors("empty")

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats]) -> "Familiarity":
        return cls(Guard.from_tensors(tensors, "view"), Guard.from_tensors(tensors, "empty"))
