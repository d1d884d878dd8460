"""A detector as the second stage, on the frames where it can change the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.catalog.models import DEFAULT_MODEL
from wildsift.formats.traps.detections import Confidence, best_score, judged
from wildsift.models.detectors import Detector
from wildsift.names import Subject
from wildsift.records import EMPTY_LABEL, Floats, Prediction, Verdict
from wildsift.sift.judge import Judge, Look, telling_rows
from wildsift.sift.motion import Motion
from wildsift.sift.regions import Region
from wildsift.versions import version_key


@dataclass(frozen=True)
class Cascade:
    least_share: float = 0.3  # of a burst; a fifth misses people who are behind their vehicle
    max_score_to_clear: float = 0.5  # above it, the cheap pass has evidence of something


class DetectorJudge(Judge):
    """Gives `judge` the detector's boxes in place of the changed region, and adds the flags.

    A person or vehicle in one frame flags its whole burst. Only a frame that the detector saw is
    cleared of them.
    """

    def __init__(self, judge: Judge, detector: Detector, every_frame: bool = False) -> None:
        self._judge, self._detector, self._every_frame = judge, detector, every_frame
        self.name, self.targets = judge.name, judge.targets
        self.cheap_pass = judge.cheap_pass
        self.choice = version_key(judge=judge.choice, detector=detector.version, all=every_frame)
        self.version = version_key(choice=self.choice, judge=judge.version, cascade=Cascade())
        width, height = map(max, judge.min_size_wh, detector.min_size_wh)
        self.min_size_wh = width, height

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        seen = self._detect(burst)
        # The frames in which nothing moved show one scene, so the one that was seen stands for all.
        still = next((each for row, each in seen.items() if not burst[row].moved), None)
        views = [seen.get(row, None if look.moved else still) for row, look in enumerate(burst)]
        nothing = all(each.verdict is Verdict.EMPTY for each in seen.values())
        quiet = all(look.label_free.verdict is not Verdict.OCCUPIED for look in burst)
        clears = nothing and quiet and self._detector.knows_wildlife
        looks = [_informed(look, view, clears) for look, view in zip(burst, views, strict=True)]
        looks = [self._with_boxes(look, view) for look, view in zip(looks, views, strict=True)]
        person = any(each.has_person for each in seen.values()) or None
        vehicle = any(each.has_vehicle for each in seen.values()) or None
        is_default = self.name == DEFAULT_MODEL
        predictions = []
        for row, (named, view) in enumerate(zip(self._judge(looks), views, strict=True)):
            own = seen.get(row, Prediction())
            predictions.append(
                replace(
                    never_less_than(view, named, is_default) if view else named,
                    has_person=person or named.has_person or own.has_person,
                    has_vehicle=vehicle or named.has_vehicle or own.has_vehicle,
                    boxes=view.boxes if view else None,
                )
            )
        return predictions

    def keep_up(self, catalog: Catalog, model: int, deployment: int, bursts: range) -> None:
        self._judge.keep_up(catalog, model, deployment, bursts)

    def conclude(self, catalog: Catalog, model: int) -> None:
        self._judge.conclude(catalog, model)

    def _with_boxes(self, look: Look, view: Prediction | None) -> Look:
        """A detector of everyday things is believed only where it is sure."""
        if view and (self._detector.knows_wildlife or view.verdict is Verdict.OCCUPIED):
            return replace(look, detected=view.boxes)
        return look

    def _detect(self, burst: Sequence[Look]) -> dict[int, Prediction]:
        """Start where most shows, and go on while nothing is found or a person is in doubt."""
        rows = range(len(burst)) if self._every_frame else telling_rows(burst)
        enough = len(burst) if self._every_frame else math.ceil(Cascade.least_share * len(burst))
        seen: dict[int, Prediction] = {}
        best = person = 0.0
        for row in rows:
            settled = person >= Confidence.sure or person < Confidence.doubtful
            if len(seen) >= enough and best >= Confidence.sure and settled:
                break
            boxes = self._detector(burst[row].pixels)
            seen[row] = judged(boxes, Confidence(), self._detector.sees_people)
            best = max(best, best_score(boxes))
            person = max(person, best_score(boxes, Subject.PERSON))
        return seen


def never_less_than(view: Prediction, named: Prediction, is_default: bool = False) -> Prediction:
    """The veto: a model may name what the detector saw in its `view`, but not deny it.

    The default model's name gives way to the detector's `person` or `vehicle`.
    """
    if view.verdict is Verdict.EMPTY:
        return named
    if view.verdict is Verdict.OCCUPIED or named.verdict is Verdict.EMPTY:
        score = max(named.occupied_score or 0, view.occupied_score or 0)
        named = replace(named, verdict=view.verdict, reason=view.reason, occupied_score=score)
    knows_better = is_default and view.label != Subject.ANIMAL
    if named.label in (None, EMPTY_LABEL) or (knows_better and view.verdict is Verdict.OCCUPIED):
        return replace(named, label=view.label, label_score=view.label_score)
    return named


def _informed(look: Look, view: Prediction | None, clears: bool) -> Look:
    """What the cheap pass knows of a frame, with what the detector adds."""
    cheap = look.label_free
    if view is None or view.boxes is None:
        return look
    if view.verdict is Verdict.EMPTY:
        if not clears or (cheap.occupied_score or 0) > Cascade.max_score_to_clear:
            return look
        score = min(cheap.occupied_score or 0, view.occupied_score or 0)
        cheap = replace(cheap, verdict=view.verdict, reason=view.reason, occupied_score=score)
        return replace(look, label_free=cheap)
    if view.verdict is Verdict.UNSURE:
        if cheap.verdict is Verdict.EMPTY:
            return replace(
                look, label_free=replace(cheap, verdict=view.verdict, reason=view.reason)
            )
        return look
    sure = view.boxes[view.boxes.scores >= min(Confidence.sure, view.boxes.scores.max())]
    best = np.lexsort([sure.scores, sure.labels == Subject.ANIMAL.value])[-1]
    region = tuple(sure.xyxy_shares[best].tolist())
    cheap = replace(
        cheap,
        verdict=view.verdict,
        reason=view.reason,
        occupied_score=max(cheap.occupied_score or 0, (1 + (view.occupied_score or 0)) / 2),
        label=view.label,
        label_score=view.label_score,
        region_xyxy=region,
        boxes=sure,
    )
    return replace(
        look, label_free=cheap, change=_map(region) if look.change is None else look.change
    )


def _map(region: Region) -> Floats:
    """A change map for a single shot, which has none of its own."""
    left, top, right, bottom = (np.array(region) * (Motion.side_px - 1)).astype(int)
    change = np.zeros((Motion.side_px, Motion.side_px), np.float32)
    change[top : bottom + 1, left : right + 1] = 0.5
    return change
