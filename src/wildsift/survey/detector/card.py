"""What a saved survey detector says about itself."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

DETECTOR_KIND = "survey detector"
MIN_SCORE = 0.05  # The weakest detection that is kept, as in COCO's usual evaluation.
HASH_CHARACTERS = 12  # Of a content hash: enough to recognise a frame that was trained on.
CHIP_RECALL = 0.98  # Of occupied chips: a loss that is small beside the detector's own.
POINT_ANIMAL_PX = 48.0  # Surveys are flown so that the animals come out about this long.
OUTLINE_WIDENING = 1.15  # An outline's box has no margin; people leave about a fifth around seals.


class SurveyUnit(StrEnum):
    """What is held out whole for validation."""

    FLIGHT = "flight"
    FRAME = "frame"


class Architecture(StrEnum):
    CENTRES = "centres"
    FASTER_RCNN = "faster-rcnn"
    PATCHES = "patches"  # A linear head on a frozen network, for few labels.


@dataclass(frozen=True)
class DetectorCard:
    """Lengths are in pixels of the source frames, which the network sees multiplied by `scale`."""

    architecture: Architecture
    classes: list[str]
    scale: float
    animal_px: float  # The median side.
    largest_px: float  # The longest side but for outliers, which sets the tiles' overlap.
    from_points: bool = False  # If so, boxes are squares of `animal_px` around each point.
    from_outlines: bool = False  # If so, most boxes were those that just hold a traced outline.
    threshold: float = 0.3  # Near the best F1 on seals; kept only when nothing can be held out.
    widening: float = 1.0  # Of the tight boxes that the network draws, to leave a margin.
    groups: dict[str, str] = field(default_factory=dict)
    becomes: dict[str, str] = field(default_factory=dict)  # The class file's renames and drops.
    validation: dict[str, Any] = field(default_factory=dict)
    trained_on: list[str] = field(default_factory=list)  # The start of each frame's content hash.

    @property
    def finds_centres(self) -> bool:
        """Whether its boxes say only where the animals are, and not how large each one is."""
        return self.from_points or self.architecture == Architecture.PATCHES
