"""What people have said of a frame in review, and what that leaves of a detector's boxes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from wildsift.catalog import chips, labels
from wildsift.catalog.database import Catalog
from wildsift.evaluate import overlap
from wildsift.names import class_key
from wildsift.records import Boxes, Floats
from wildsift.survey.labels.chip_grid import ChipGrid

CHECKED_SCORE = np.float32(1)
"""The score of a person's box, and of no detection, so that it survives any choice of rows."""
BEST_DETECTION_SCORE = np.float32(0.9999)  # the highest that four decimals tell from it


@dataclass(frozen=True)
class Checks:
    """`boxes` are the animals that people marked or accepted, each with the score 1.

    In the `chips` that they checked, those are all the animals there are.
    """

    grid: ChipGrid
    chips: frozenset[int]
    boxes: Boxes

    @classmethod
    def of(
        cls, catalog: Catalog, file: Row, spellings: Mapping[str, str] | None = None
    ) -> "Checks":
        """`spellings` gives, by `class_key`, the way in which a class is to be written."""
        content = file["content_hash"] or ""
        standing = labels.standing(catalog, [content])[content].values()
        marks = [mark for mark in standing if mark.x_min is not None]
        corners = [(mark.x_min, mark.y_min, mark.x_max, mark.y_max) for mark in marks]
        names = [(spellings or {}).get(class_key(mark.name), mark.name) for mark in marks]
        boxes = Boxes(
            np.array(corners, np.float32).reshape(-1, 4),
            np.array(names, np.str_),
            np.full(len(marks), CHECKED_SCORE),
        )
        checked = chips.checked(catalog, content).get(content, ())
        return cls(ChipGrid.of(file), frozenset(checked), boxes)

    def unanswered(self, proposed: Boxes) -> Boxes:
        """The boxes that lie in no checked chip, and on no animal that a person has marked."""
        if not len(proposed) or not (self.chips or len(self.boxes)):
            return proposed
        answered = self.grid.holds(self.chips, proposed.xyxy_px)
        return proposed[~(answered | _is_marked(proposed.xyxy_px, self.boxes.xyxy_px))]


def below_checked(detected: Boxes) -> Boxes:
    """The same boxes, none of which can pass for a person's."""
    return replace(detected, scores=np.minimum(detected.scores, BEST_DETECTION_SCORE))


def _is_marked(proposed_xyxy: Floats, marked_xyxy: Floats) -> NDArray[np.bool_]:
    """Pair the boxes one to one, so that a marked animal does not hide its neighbour too.

    Two boxes may be one animal if either holds the other's centre.
    """
    apart_px = np.abs(overlap.centres(proposed_xyxy)[:, None] - overlap.centres(marked_xyxy))
    reach_px = np.maximum(overlap.sides(proposed_xyxy)[:, None], overlap.sides(marked_xyxy)) / 2
    apart = (apart_px / reach_px.clip(1)).max(2)
    # Squared, so that an exact pair is not broken up to make two loose ones.
    rows, columns = linear_sum_assignment((1 - apart).clip(0) ** 2, maximize=True)
    is_marked = np.zeros(len(proposed_xyxy), bool)
    is_marked[rows] = apart[rows, columns] < 1
    return is_marked
