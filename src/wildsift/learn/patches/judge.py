"""A patch model as `run --model` applies it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wildsift.learn.familiarity import Familiarity
from wildsift.learn.naming import Namer, target_columns
from wildsift.learn.patches.features import NO_EVIDENCE, Cutting
from wildsift.learn.patches.head import PatchHead
from wildsift.models.saved import SavedModel
from wildsift.parallel import once
from wildsift.records import EMPTY_LABEL, Floats, Pixels, Prediction, Verdict
from wildsift.sift.judge import Judge, Look

KIND = "patches"
TRUNK = "trunk."
MAP_VECTOR = "patch map"


def class_probabilities(score: float, classes: Sequence[str]) -> Floats:
    return np.where(np.array(classes) == EMPTY_LABEL, 1 - score, score).astype(np.float32)


class PatchJudge(Judge):
    """`real_frames` supplies frames for the check on lower precision."""

    name = KIND
    is_light = True

    def __init__(
        self, model: SavedModel, find: Sequence[str], real_frames: Callable[[], list[Pixels]]
    ) -> None:
        self._card = card = model.card
        self._cutting = Cutting.from_card(card)
        self.cheap_pass = self._cutting.cheap_pass
        self.version = self.choice = model.digest()
        self.targets: Sequence[int] | None = target_columns(card["classes"], find)
        self.min_size_wh = self._cutting.min_size_wh
        self._head = PatchHead.from_tensors(model.tensors)
        self._guard = Familiarity.from_tensors(model.tensors)
        self._namer = Namer.of(card["classes"], card["validation"])
        trunk = {n.removeprefix(TRUNK): v for n, v in model.tensors.items() if n.startswith(TRUNK)}
        self._engine = once(lambda: self._cutting.engine(trunk, real_frames))

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        return [self._judge(look, len(burst)) for look in burst]

    def _judge(self, look: Look, burst_frames: int) -> Prediction:
        card, evidence = self._card, self._cutting.evidence(look, burst_frames)
        if evidence not in card["validated_evidence"] and NO_EVIDENCE in card["validated_evidence"]:
            look, evidence = replace(look, change=None), NO_EVIDENCE
        patches = self._cutting.patches(look, self._engine())
        found = self._head(patches)
        score = found.score(card["min_size"], counted=card["patch_px"] is not None)
        familiar = self._guard.familiar(patches.view(), score)
        # The patches read the label-free evidence, so its verdict is no second opinion.
        unjudged = replace(look.label_free, verdict=Verdict.UNSURE)
        named = self._namer(unjudged, class_probabilities(score, card["classes"]), familiar)
        if named.verdict is Verdict.EMPTY and evidence not in card["validated_evidence"]:
            reason = "the model was not validated on frames with such a burst and background"
            named = replace(named, verdict=Verdict.UNSURE, reason=reason)
        return replace(
            named,
            region_xyxy=found.region_xyxy() or named.region_xyxy,
            vectors={**named.vectors, MAP_VECTOR: found.vector()},
        )
