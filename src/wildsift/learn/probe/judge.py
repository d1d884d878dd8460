"""A probe as `run --model` and `serve` apply it."""

from collections.abc import Sequence
from dataclasses import replace

from wildsift.catalog.database import Catalog
from wildsift.learn.naming import learnt_targets, target_columns
from wildsift.learn.probe.embedding import EmbeddingJudge, RealFrames
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import rescore
from wildsift.models.saved import SavedModel
from wildsift.records import Prediction
from wildsift.sift.judge import Judge, Look
from wildsift.versions import version_key


class ProbeJudge(EmbeddingJudge):
    """Applies a probe straight to pixels. `real_frames` is for the check on lower precision."""

    def __init__(
        self, model: SavedModel, find: Sequence[str], real_frames: RealFrames = None
    ) -> None:
        self._probe, self._find, self._real_frames = Probe.of(model), find, real_frames
        super().__init__(self._probe.inputs, real_frames)
        target_columns(self._probe.classes, [n for n in find if not self._probe.can_find(n)])
        self.version = self.choice = model.digest()
        if learnt_targets(self._probe.classes, find, {}) == list(find):
            self.targets = target_columns(self._probe.classes, find)
        else:  # the probabilities alone cannot answer a later search
            self.version = version_key(model=self.choice, find=find)

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        label_free, embeddings = self.embed(burst)
        named, probabilities = self._probe.judge(embeddings)
        judged = [named.prediction(row, p, probabilities[row]) for row, p in enumerate(label_free)]
        if self.targets is not None:
            return judged
        scores = self._probe.target_scores(embeddings, probabilities, self._find).tolist()
        return [replace(p, target_score=score) for p, score in zip(judged, scores, strict=True)]

    def in_project(self) -> Judge:
        return _RescoringJudge(self._probe, self._find, self._real_frames)


class _RescoringJudge(EmbeddingJudge):
    """Stores embeddings, which outlive the probe, so that the next one needs only to rescore."""

    def __init__(self, probe: Probe, find: Sequence[str], real_frames: RealFrames) -> None:
        super().__init__(probe.inputs, real_frames)
        self._probe, self._find = probe, find

    def conclude(self, catalog: Catalog, model: int) -> None:
        rescore(catalog, self._probe, self._find)
