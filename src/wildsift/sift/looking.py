"""The cheap pass: compare each frame with its burst and with the camera's background."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.models.batching import Engine
from wildsift.records import Floats, Pixels, Prediction
from wildsift.sift.background import Background, Novelty, standout
from wildsift.sift.judge import Look
from wildsift.sift.motion import Motion, log_brightness, motion_maps
from wildsift.sift.regions import changed_region, resized
from wildsift.sift.verdicts import Evidence, Rule, Vacating, decide, is_settled, occupied_score

Glance = tuple[Floats, Floats]
"""The frame network's logits and feature map for one frame."""


def masked_square(pixels: Pixels, banner: NDArray[np.bool_]) -> Pixels:
    """The frame as the frame network sees it, with its banner painted out."""
    square = resized(pixels, len(banner))
    square[banner] = 0
    return square


@dataclass(frozen=True)
class View:
    """One camera's stills, or its videos: frames that share a banner and a background."""

    engine: Engine
    banner: NDArray[np.bool_]
    background: Background | None
    rule: Rule

    def look(
        self,
        frames: Sequence[Pixels],
        event: str,
        seconds: float,
        glanced: Mapping[int, Glance] | None = None,
    ) -> list[Look]:
        """Judge a burst without labels. `glanced` has network outputs already known, by row."""
        squares = [masked_square(pixels, self.banner) for pixels in frames]
        brightness = log_brightness(squares)
        motion = motion_maps(brightness) if len(frames) > 1 else None
        still = [
            row
            for row, each in enumerate(() if motion is None else motion)
            if _is_still(each, self.rule)
        ]
        # Frames in which nothing moved show the same scene, so one of them stands for all.
        stand_in = [still[-1] if row in still else row for row in range(len(frames))]
        glances = self._glances(squares, stand_in, glanced or {})
        compared = {
            row: self.background.novelty(glances[row][1], event, seconds)
            for row in set(stand_in)
            if self.background
        }
        novelties = [compared.get(row) for row in stand_in]
        others_moved = 0 < len(still) < len(frames)
        vacated = (
            others_moved and motion is not None and _vacated(still, motion, novelties, self.rule)
        )
        margin = brightness.shape[1] // 8  # leaves the banner out
        looks = []
        for row, novelty in enumerate(novelties):
            moved = None if motion is None else motion[row]
            lasting = novelty.lasting if novelty else None
            evidence = Evidence(
                detail=float(brightness[row, margin:-margin].std()),
                dated=not np.isnan(seconds),
                motion=None if moved is None else float(moved.max()),
                unfamiliarity=float(np.median(novelty.cells)) if novelty else None,
                standout=float(standout(novelty.cells).max()) if novelty else None,
                lasting_standout=None if lasting is None else float(standout(lasting).max()),
                lasting_days=novelty.lasting_days if novelty else 0,
                independent=bool(novelty and novelty.independent),
                others_moved=others_moved,
                vacated=vacated and row in still,
            )
            change = _change(moved, novelty, self.rule)
            region = None if change is None else changed_region(change)
            verdict, reason = decide(evidence, self.rule)
            label_free = Prediction(
                verdict=verdict,
                reason=reason,
                occupied_score=occupied_score(evidence),
                region_xyxy=region,
                settled=is_settled(evidence, self.rule),
            )
            logits, features = glances[stand_in[row]]
            has_moved = row not in still
            looks.append(
                Look(frames[row], label_free, change, logits, has_moved, features, evidence)
            )
        return looks

    def _glances(
        self, squares: Sequence[Pixels], rows: Sequence[int], known: Mapping[int, Glance]
    ) -> dict[int, Glance]:
        """`known`, with the network's outputs for those of `rows` that it lacks."""
        glances = dict(known)
        if unseen := sorted(set(rows) - glances.keys()):
            logits, features = self.engine(np.stack([squares[row] for row in unseen]))
            for at, row in enumerate(unseen):
                glances[row] = logits[at], features[at]
        return glances


def _is_still(motion: Floats, rule: Rule) -> bool:
    return bool(motion.max() < rule.still)


def _vacated(
    still: list[int], motion: Floats, novelties: Sequence[Novelty | None], rule: Rule
) -> bool:
    """Whether the still frames, and not the ones that differ from them, show the background.

    An animal that stands still for most of a burst is part of the burst's median.
    """
    own = novelties[still[0]]
    gain = loss = 0.0
    for moved, other in zip(motion, novelties, strict=True):
        if own is None or other is None or _is_still(moved, rule):
            continue
        side = len(own.cells)
        block = len(moved) // side
        peaks = moved.reshape(side, block, side, block).max(axis=(1, 3))
        difference = (other.cells - own.cells)[peaks >= max(rule.still, peaks.max() / 2)]
        gain, loss = max(gain, difference.mean()), max(loss, -difference.min())
    return bool(gain > Vacating.gain and loss < Vacating.loss)


def _change(motion: Floats | None, novelty: Novelty | None, rule: Rule) -> Floats | None:
    """Where the frame is novel, and more so where it also moved."""
    moved = None if motion is None else np.minimum(motion / np.float32(rule.moving), 1)
    if novelty is None or np.median(novelty.cells) >= rule.no_background:
        if motion is None or moved is None or _is_still(motion, rule):
            return None
        change = moved
    else:
        change = np.maximum(novelty.cells - np.median(novelty.cells), 0)
        change = cv2.resize(change, (Motion.side_px, Motion.side_px))
        change = change if moved is None else change * (1 + 2 * moved) + moved / 10
    return cv2.GaussianBlur(change, (0, 0), 2)
