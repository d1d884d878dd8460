"""What people have said of a frame in review, and what that leaves of a detector's boxes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wildsift.catalog import chips, labels
from wildsift.catalog.database import Catalog
from wildsift.evaluate import overlap
from wildsift.names import class_key
from wildsift.records import Boxes, Floats
from wildsift.survey.detector.card import POINT_ANIMAL_PX, DetectorCard
from wildsift.survey.detector.examples import point_sides_px
from wildsift.survey.labels.chip_grid import ChipGrid

CHECKED_SCORE = np.float32(1)
"""The score of a person's box, and of no detection, so that it survives any choice of rows."""
BEST_DETECTION_SCORE = np.float32(0.9999)  # the highest that four decimals tell from it
# Two marks may be one animal if their centres are within this share of the larger one's side.
BOX_REACH = 0.5
POINT_REACH = 0.75  # A click may be anywhere on the animal.
LEAST_REACH_PX = 12  # Two points have no size to go by.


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

    @property
    def known_xyxy(self) -> Floats | None:
        """The windows of the checked chips; None if they cover the frame."""
        if len(self.chips) == len(self.grid):
            return None
        windows = [self.grid.window(number) for number in sorted(self.chips)]
        return np.array(windows, np.float32).reshape(-1, 4)

    def is_answered(self, proposed_xyxy: Floats) -> NDArray[np.bool_]:
        """For each box, whether it is in a checked chip, or on an animal that a person marked."""
        if not (self.chips or len(self.boxes)):
            return np.zeros(len(proposed_xyxy), bool)
        is_checked = self.grid.holds(self.chips, proposed_xyxy)
        return is_checked | is_marked(proposed_xyxy, self.boxes.xyxy_px)

    def unanswered(self, proposed: Boxes) -> Boxes:
        return proposed[~self.is_answered(proposed.xyxy_px)]


def marked_length_px(marked: Boxes, cards: Iterable[DetectorCard]) -> float:
    """How long an animal is that a reviewer marks by a point: as her boxes say, else the models."""
    usual_px = min((card.animal_px for card in cards), default=POINT_ANIMAL_PX)
    sides_px = point_sides_px(marked, usual_px, fewest=1)
    clicked = marked.labels[overlap.is_point(marked.xyxy_px)].tolist()
    return min((sides_px[name] for name in set(clicked or sides_px)), default=usual_px)


def below_checked(detected: Boxes) -> Boxes:
    """The same boxes, none of which can pass for a person's."""
    return replace(detected, scores=np.minimum(detected.scores, BEST_DETECTION_SCORE))


def is_marked(proposed_xyxy: Floats, marked_xyxy: Floats) -> NDArray[np.bool_]:
    """For each proposed box, whether a mark is on the same animal.

    They are paired one to one, so that a marked animal does not hide its neighbour too.
    """
    found = np.zeros(len(proposed_xyxy), bool)
    if not len(proposed_xyxy) or not len(marked_xyxy):
        return found
    proposed_xy, marked_xy = overlap.centres(proposed_xyxy), overlap.centres(marked_xyxy)
    longest_px = max(overlap.sides(each).max() for each in (proposed_xyxy, marked_xyxy))
    near = KDTree(proposed_xy).sparse_distance_matrix(
        KDTree(marked_xy), max(longest_px, LEAST_REACH_PX), p=np.inf, output_type="ndarray"
    )
    proposed, marked = proposed_xyxy[near["i"]], marked_xyxy[near["j"]]
    shares = np.where(overlap.is_point(proposed) | overlap.is_point(marked), POINT_REACH, BOX_REACH)
    reach_px = np.maximum(overlap.sides(proposed), overlap.sides(marked)) * shares[:, None]
    apart_px = np.abs(proposed_xy[near["i"]] - marked_xy[near["j"]])
    apart = (apart_px / reach_px.clip(LEAST_REACH_PX)).max(1)
    taken = np.zeros(len(marked_xyxy), bool)
    for row, mark, _ in near[np.argsort(apart, kind="stable")[: np.sum(apart < 1)]].tolist():
        if not (found[row] or taken[mark]):
            found[row] = taken[mark] = True
    return found
