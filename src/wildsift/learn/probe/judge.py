"""A probe as `run --model` and `serve` apply it."""

from collections.abc import Sequence

from wildsift.catalog.database import Catalog
from wildsift.learn.naming import target_columns
from wildsift.learn.probe.embedding import EmbeddingJudge, RealFrames
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import rescore
from wildsift.models.saved import SavedModel
from wildsift.records import Prediction
from wildsift.sift.judge import Judge, Look


class ProbeJudge(EmbeddingJudge):
    """Applies a probe straight to pixels. `real_frames` is for the check on lower precision."""

    def __init__(
        self, model: SavedModel, find: Sequence[str], real_frames: RealFrames = None
    ) -> None:
        self._probe, self._find, self._real_frames = Probe.of(model), find, real_frames
        super().__init__(self._probe.inputs, real_frames)
        self.version = self.choice = model.digest()
        self.targets = target_columns(self._probe.classes, find)

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        named, probabilities = self._probe.judge(self.embed(burst))
        return [
            named.prediction(row, look.label_free, probabilities[row])
            for row, look in enumerate(burst)
        ]

    def in_project(self) -> Judge:
        return _RescoringJudge(self._probe, self._find, self._real_frames)


class _RescoringJudge(EmbeddingJudge):
    """Stores embeddings, which outlive the probe, so that the next one needs only to rescore."""

    def __init__(self, probe: Probe, find: Sequence[str], real_frames: RealFrames) -> None:
        super().__init__(probe.inputs, real_frames)
        self._probe, self._find = probe, find

    def conclude(self, catalog: Catalog, model: int) -> None:
        rescore(catalog, self._probe, self._find)
