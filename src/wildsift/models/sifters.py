"""The ImageNet network of the cheap pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from wildsift.models import roles
from wildsift.models.batching import Engine
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.roles import revision
from wildsift.models.weightless import Weightless
from wildsift.models.weights import load_timm, published_weights
from wildsift.records import Pixels
from wildsift.versions import version_key

if TYPE_CHECKING:
    import torch

PROVEN_PRECISION = "bf16"
"""For these networks and the embedder, by `benchmarks/precision.py`. Prove it anew for another."""


@dataclass(frozen=True)
class Sifter:
    """A timm classifier on square pictures.

    It returns its logits and then, if it has a `feature_stage`, that stage's feature map.
    """

    name: str
    revision: str
    side_px: int
    feature_stage: int | None = None

    @property
    def item_shape(self) -> tuple[int, ...]:
        return self.side_px, self.side_px, 3

    @property
    def graph_name(self) -> str:
        outputs = "logits" if self.feature_stage is None else f"stage{self.feature_stage}"
        return f"{self.name}-{outputs}-{self.side_px}"

    def engine(self, real_inputs: Callable[[], Pixels] | None = None) -> Engine:
        recipe = Recipe(
            version_key(sifter=self),
            self.module,
            self.item_shape,
            proven_precision=PROVEN_PRECISION,
            light=True,
            weightless=Weightless(
                self.graph_name, partial(published_weights, self.name, self.revision)
            ),
        )
        return load_engine(recipe, real_inputs)

    def module(self) -> "torch.nn.Module":
        from wildsift.models.pixel_input import PixelClassifier

        return PixelClassifier(load_timm(self.name, self.revision), self.feature_stage)


FRAME_NETWORK = Sifter(roles.FRAMES, revision(roles.FRAMES), 256, feature_stage=-2)
"""Sees whole frames. Its stride-16 features find change as well as ResNet-18's, 5 times faster."""

THUMBNAIL_NETWORK = Sifter(roles.FRAMES, revision(roles.FRAMES), 128)
"""Names a tiny photo, which is only a blur at the frame network's size."""
