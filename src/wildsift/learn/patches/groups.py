"""A frame's map of patches, the size of its largest group, and the size that decides."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.evaluate.metrics import Ranking
from wildsift.models.logistic import sigmoid
from wildsift.records import Flags, Floats, Values
from wildsift.sift.regions import Region


@dataclass(frozen=True)
class PatchMap:
    """A logit for each patch, which is positive from 0 up.

    `cell_wh` is a patch's size as shares of the frame's. The last row and column may be cut short.
    """

    logits: Floats
    cell_wh: tuple[float, float]

    def largest_group(self) -> Flags:
        """The most positive patches that touch by a side or a corner."""
        positive = self.logits >= 0
        count, groups = cv2.connectedComponents(positive.astype(np.uint8), connectivity=8)
        if count < 2:  # Group 0 is the negative patches.
            return positive
        return groups == 1 + np.bincount(groups.ravel())[1:].argmax()

    def size(self, counted: bool) -> float:
        """Of the largest group: its patches if `counted`, else its share of the frame."""
        group = self.largest_group()
        return float(group.sum() if counted else group.mean())

    def score(self, min_size: float, counted: bool) -> float:
        """From 0 to 1, and from 0.5 up exactly when the largest group has `min_size`.

        Below that it falls with the strongest patch, so that a frame with one clear patch can be
        kept for review when a frame with none is set aside.
        """
        size = self.size(counted)
        peak = float(sigmoid(self.logits.max().astype(np.float64)))
        if size >= min_size:
            return 1 - (2 - peak - size / (size + min_size)) / 2
        return min((peak + size / min_size) / 4, 0.499)

    def region_xyxy(self) -> Region | None:
        """The box around the largest group, as shares of the frame."""
        x, y, columns, rows = cv2.boundingRect(self.largest_group().astype(np.uint8))
        across, down = self.cell_wh
        box = x * across, y * down, min((x + columns) * across, 1), min((y + rows) * down, 1)
        return box if rows else None

    def spread(self, cells: NDArray, size_wh: tuple[int, int]) -> NDArray:
        """`cells`, shaped like the logits, at the size of a picture of the frame."""
        rows, columns = cell_indices(self.cell_wh, size_wh)
        return cells[rows][:, columns]

    def vector(self) -> Floats:
        """As the catalog keeps it, in half precision, which preserves every sign."""
        start = [len(self.logits), *self.cell_wh]
        logits = np.where(self.logits < 0, np.minimum(self.logits, -1e-4), self.logits)
        return np.append(start, logits).astype(np.float32)

    @classmethod
    def from_vector(cls, vector: Floats) -> "PatchMap":
        logits = vector[3:].reshape(int(vector[0]), -1)
        across, down = np.maximum(vector[1:3], 1 / np.array(logits.shape[::-1])).tolist()
        return cls(logits, (across, down))


def cell_indices(cell_wh: tuple[float, float], size_wh: tuple[int, int]) -> list[NDArray[np.intp]]:
    """The patch row of each row of pixels, then the patch column of each column."""
    return [
        ((np.arange(length) + 0.5) / (length * cell)).astype(np.intp)
        for length, cell in zip(size_wh[::-1], cell_wh[::-1], strict=True)
    ]


@dataclass(frozen=True)
class SizeCurve:
    """What each least size above 0 gives, from the smallest size up."""

    sizes: Values
    precision: Values
    recall: Values
    f1: Values

    @classmethod
    def of(cls, sizes: Values, occupied: Flags) -> "SizeCurve":
        levels = np.unique(sizes)
        counts = Ranking.of(occupied, sizes).counts()
        above_zero = levels > 0

        def by_size(metric: str) -> Values:
            return np.nan_to_num(counts.metric(metric))[::-1][above_zero]

        return cls(
            sizes=levels[above_zero],
            precision=by_size("ppv"),
            recall=by_size("tpr"),
            f1=by_size("f1"),
        )


@dataclass(frozen=True)
class SizeRule:
    """How the least size is set: as given, for the best F1, or as the largest to keep `recall`."""

    size_for: str
    recall: float
    min_size: float | None = None

    def choose(self, curve: SizeCurve) -> float | None:
        """Midway between the chosen size and the next one down. None if no size will do."""
        if self.min_size:
            return self.min_size
        if self.size_for == "recall":
            rows = np.flatnonzero(curve.recall >= self.recall)[-1:]
        else:  # of equals, the one that misses least
            rows = np.flatnonzero(curve.f1 == curve.f1.max(initial=1e-9))
        if not len(rows):
            return None
        row = rows[0]
        next_down = curve.sizes[row - 1] if row else 0.0
        return float((next_down + curve.sizes[row]) / 2)
