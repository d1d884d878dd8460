"""A fine-tuned model as `run --model` applies it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wildsift.learn.cards import occupied_scores
from wildsift.learn.familiarity import Familiarity
from wildsift.learn.frames import MIN_SIZE_WH
from wildsift.learn.naming import Namer, target_columns
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.logistic import softmax
from wildsift.models.saved import SavedModel
from wildsift.models.weightless import Weightless, Weights
from wildsift.parallel import once
from wildsift.records import Floats, Pixels, Prediction
from wildsift.sift.judge import Judge, Look
from wildsift.sift.regions import resized

if TYPE_CHECKING:
    import torch

KIND = "finetune"
WEIGHTS = "network."


def decode_size(input_px: int) -> tuple[int, int]:
    """The same for training and running, so that both resample a frame alike."""
    return max(MIN_SIZE_WH[0], input_px), max(MIN_SIZE_WH[1], input_px)


def graph_name(backbone: str) -> str:
    return f"{backbone}-finetuned"


class FinetuneJudge(Judge):
    """`real_frames` supplies frames for the check on lower precision."""

    name = KIND
    is_light = True

    def __init__(
        self, model: SavedModel, find: Sequence[str], real_frames: Callable[[], list[Pixels]]
    ) -> None:
        card, self._model = model.card, model
        self.version = self.choice = model.digest()
        self.targets: Sequence[int] | None = target_columns(card["classes"], find)
        self._side_px = card["input_px"]
        self.min_size_wh = tuple(card["inputs"]["min_size_wh"])
        self._namer = Namer.of(card["classes"], card["validation"])
        self._guard = self._namer.threshold and Familiarity.from_tensors(model.tensors)
        shape = (self._side_px, self._side_px, 3)
        weightless = Weightless(graph_name(card["backbone"]), self._weights)
        recipe = Recipe(self.version, self._network, shape, weightless=weightless)
        self._engine = once(lambda: load_engine(recipe, lambda: self._squares(real_frames())))

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        logits, embeddings = self._engine()(self._squares([look.pixels for look in burst]))
        rows = zip(burst, softmax(logits), embeddings, strict=True)
        return [self._judge(*row) for row in rows]

    def _judge(self, look: Look, chances: Floats, embedding: Floats) -> Prediction:
        score = float(occupied_scores(chances, self._namer.classes))
        familiar = not self._guard or self._guard.familiar(embedding, score)
        return self._namer(look.label_free, chances, familiar)

    def _squares(self, frames: Sequence[Pixels]) -> Pixels:
        return np.array([resized(pixels, self._side_px) for pixels in frames])

    def _weights(self) -> Weights:
        return {name.removeprefix(WEIGHTS): each for name, each in self._model.tensors.items()}

    def _network(self) -> "torch.nn.Module":
        from wildsift.learn.finetune.network import TunedNetwork
        from wildsift.models.timm_backbones import load_weights

        card = self._model.card
        network = TunedNetwork(
            card["backbone"], self._side_px, len(card["classes"]), pretrained=False
        )
        load_weights(network, self._weights())
        return network
