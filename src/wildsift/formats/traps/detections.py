"""What a detector's boxes say of a frame, whether it ran here or elsewhere."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wildsift.names import Subject, subject
from wildsift.records import EMPTY_LABEL, Prediction, RelativeBoxes, Verdict

SURELY_NO_ANIMAL = 0.7  # from here, SpeciesNet believes its detector's person or vehicle


@dataclass(frozen=True)
class Confidence:
    """A detector's scale. The defaults are MegaDetector's typical and conservative thresholds."""

    sure: float = 0.2
    doubtful: float = 0.05


def best_score(boxes: RelativeBoxes, kind: Subject | None = None) -> float:
    """The highest score among boxes of one kind, or of any."""
    scores = boxes.scores if kind is None else boxes.scores[boxes.labels == kind.value]
    return float(scores.max(initial=0))


def rules_out_animals(category: str, score: float) -> bool:
    """Whether a box holds no animal, whatever species another tool's classifier gave it."""
    return subject(category) in (Subject.PERSON, Subject.VEHICLE) and score > SURELY_NO_ANIMAL


def judged(boxes: RelativeBoxes, confidence: Confidence, sees_people: bool = True) -> Prediction:
    """The verdict and flags from boxes labelled by `Subject`. A doubtful flag is left unset."""

    def seen(kind: Subject | None) -> bool | None:
        score = best_score(boxes, kind) + 1e-6  # float32 rounds a threshold's own value down
        return True if score >= confidence.sure else None if score >= confidence.doubtful else False

    def flag(kind: Subject) -> bool | None:
        return seen(kind) if sees_people else seen(kind) or None

    anything, score = seen(None), best_score(boxes)
    if anything is False:
        verdict, reason, label = Verdict.EMPTY, "the detector saw nothing", EMPTY_LABEL
    else:
        label = str(boxes.labels[boxes.scores.argmax()])
        verdict = Verdict.OCCUPIED if anything else Verdict.UNSURE
        reason = f"the detector {'saw' if anything else 'may have seen'} something ({label})"
    return Prediction(
        verdict,
        reason,
        score,
        label=label,
        label_score=1 - score if label == EMPTY_LABEL else score,
        has_person=flag(Subject.PERSON),
        has_vehicle=flag(Subject.VEHICLE),
        boxes=boxes[boxes.scores + 1e-6 >= confidence.doubtful],
    )


def read_boxes(
    detections: Iterable[Mapping[str, Any]], categories: Mapping[str, str]
) -> RelativeBoxes:
    """MegaDetector's and SpeciesNet's detections, as shares of the frame."""
    corners, labels, scores = [], [], []
    for detection in detections:
        kind = subject(categories[str(detection["category"])])
        x, y, width, height = map(float, detection["bbox"])
        score = float(detection["conf"])
        if not (0 <= score <= 1 and all(-1 <= side <= 2 for side in (x, y, width, height))):
            raise ValueError("conf and bbox must be from 0 to 1")
        if kind is not Subject.EMPTY:
            corners.append((x, y, x + width, y + height))
            labels.append((Subject.ANIMAL if kind is Subject.UNKNOWN else kind).value)
            scores.append(score)
    shares = np.array(corners, np.float32).reshape(-1, 4).clip(0, 1)
    return RelativeBoxes(shares, np.array(labels, str), np.array(scores, np.float32))
