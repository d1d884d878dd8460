"""A survey's animals, frame by frame: what was detected, as the reviewer has corrected it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from wildsift.catalog import chips, files, surveys
from wildsift.catalog.database import Catalog
from wildsift.errors import ProjectError
from wildsift.evaluate import overlap
from wildsift.formats.classes import Classes
from wildsift.media.georeference import Georeference
from wildsift.media.pose import Pose
from wildsift.names import class_key
from wildsift.records import Boxes
from wildsift.survey.detector.card import DetectorCard
from wildsift.survey.geo import ground, heights
from wildsift.survey.labels.checks import CHECKED_SCORE, Checks, below_checked

NOT_SEARCHED = "it has not been searched"


@dataclass(frozen=True)
class SurveyFrame:
    """A photo and its animals. With a `problem`, it may hold more than was found.

    The `boxes` that a person marked or accepted are `checked`, and score 1. In `checked_chips`,
    numbered by `ChipGrid`, there are no others. `detected` is what the models found, before any
    correction. An orthomosaic holds a picture within `outline_px`.
    """

    file: str
    content_hash: str | None
    size_wh: tuple[int, int] | None
    taken_at: datetime | None
    problem: str | None
    pose: Pose
    boxes: Boxes
    checked_chips: frozenset[int] = frozenset()
    detected: Boxes = field(default_factory=lambda: overlap.joined([]))
    file_id: int = 0
    outline_px: shapely.Geometry | None = None
    georeference: Georeference | None = None

    @property
    def checked(self) -> NDArray[np.bool_]:
        """For each box, whether a person vouches for it."""
        return self.boxes.scores == CHECKED_SCORE

    def places(self) -> tuple[ground.Places, NDArray[np.str_]]:
        """The longitude and latitude of each box, and how each was arrived at."""
        centres = overlap.centres(self.boxes.xyxy_px)
        if self.georeference:
            how = np.full(len(centres), ground.Placing.PROJECTED.value)
            return self.georeference.lon_lat(centres), how
        return ground.place(self.pose, self.size_wh or (1, 1), centres)

    def footprint(self) -> shapely.Geometry:
        """The ground shown, in longitude and latitude: or only the camera's place, or nothing."""
        if self.georeference:
            return shapely.transform(self.outline_px, self.georeference.lon_lat)
        return ground.footprint(self.pose, self.size_wh) if self.size_wh else shapely.Polygon()

    def lacking(self) -> list[str]:
        """What it would take to place the frame's pixels on the ground."""
        return [] if self.georeference else ground.lacking(self.pose)


class Survey:
    """The last `survey detect`, and the review since. Each card has the threshold that was used.

    `groups` has the models' classes, and then those that only a reviewer has named.
    """

    def __init__(self, catalog: Catalog, *, needs_detections: bool = True) -> None:
        self._catalog = catalog
        self.cards = {
            model: DetectorCard(**card) for model, card in surveys.active(catalog).items()
        }
        if not self.cards and (needs_detections or not chips.touched(catalog)):
            raise ProjectError("The project has no detections; run `wildsift survey detect` first.")
        self.root = files.root(catalog) or Path()
        self._heights_m = heights.given(catalog)
        self.groups: dict[str, str] = {}
        for card in self.cards.values():
            self.groups |= {name: Classes().group(name) for name in card.classes} | card.groups
        self._spellings = {class_key(name): name for name in self.groups}
        for name in chips.marked_classes(catalog):
            if self._spellings.setdefault(class_key(name), name) not in self.groups:
                self.groups[name] = Classes().group(name)

    def frames(self, confidence: float | None = None) -> Iterator[SurveyFrame]:
        """Every photo but copies, with its present animals. Every output asks this for them.

        They are those that people marked, and the detections that nobody has overruled and that
        reach `confidence`, or else their model's threshold.
        """
        for row in surveys.photos(self._catalog):
            parts, searched = [], bool(self.cards)
            for model, card in self.cards.items():
                boxes = surveys.boxes(self._catalog, model, row["id"])
                least = card.threshold if confidence is None else confidence
                if boxes is None:
                    searched = False
                else:
                    parts.append(boxes[boxes.scores >= np.float32(least)])
            detected = overlap.joined(parts)
            checks = Checks.of(self._catalog, row, self._spellings)
            searched |= checks.known_xyxy is None and bool(checks.chips)
            unanswered = below_checked(checks.unanswered(detected))
            yield SurveyFrame(
                file=row["path"],
                content_hash=row["content_hash"],
                size_wh=(row["width_px"], row["height_px"]) if row["width_px"] else None,
                taken_at=datetime.fromisoformat(row["captured_at"]) if row["captured_at"] else None,
                problem=row["problem"] or (None if searched else NOT_SEARCHED),
                pose=heights.pose_of(row, self._heights_m),
                boxes=overlap.joined([checks.boxes, unanswered]),
                checked_chips=checks.chips,
                detected=detected,
                file_id=row["id"],
                outline_px=shapely.from_wkb(row["outline_px"]),
                georeference=surveys.georeference(row),
            )
