"""A probe applied straight to pixels, where no catalog keeps the embeddings."""

from collections.abc import Sequence

from wildsift.learn.naming import target_columns
from wildsift.learn.probe.embedding import EmbeddingJudge, RealFrames
from wildsift.learn.probe.model import Probe
from wildsift.models.saved import SavedModel
from wildsift.records import Prediction
from wildsift.sift.judge import Judge, Look


class ProbeJudge(EmbeddingJudge):
    def __init__(self, model: SavedModel, find: Sequence[str], real_frames: RealFrames) -> None:
        super().__init__(real_frames)
        self._probe = Probe.of(model)
        self.version = model.digest()
        self.targets = target_columns(self._probe.classes, find)

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        named, probabilities = self._probe.judge(self.embed(burst))
        return [
            named.prediction(row, look.label_free, probabilities[row])
            for row, look in enumerate(burst)
        ]


def load_judge(model: SavedModel, find: Sequence[str], real_frames: RealFrames = None) -> Judge:
    """`real_frames` supplies frames for the check on lower precision."""
    return ProbeJudge(model, find, real_frames)
