"""The two dearer networks of a default run: one finds a faint animal, and one describes it."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from wildsift.models import roles
from wildsift.models.batching import Engine
from wildsift.models.embedder import weights_for_grid
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.roles import revision
from wildsift.models.sifters import PROVEN_PRECISION
from wildsift.models.weightless import Weightless
from wildsift.models.weights import load_timm, published_weights
from wildsift.versions import version_key

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class PatchNetwork:
    """The first `blocks` of a timm vision transformer, which describe each patch of a frame."""

    name: str
    revision: str
    height_px: int
    width_px: int
    blocks: int

    @property
    def item_shape(self) -> tuple[int, ...]:
        return self.height_px, self.width_px, 3

    @property
    def graph_name(self) -> str:
        return f"{self.name}-block{self.blocks}-{self.width_px}x{self.height_px}"

    def weightless(self) -> Weightless:
        weights = partial(weights_for_grid, self.name, self.revision, self.height_px, self.width_px)
        return Weightless(self.graph_name, weights)

    def engine(self) -> Engine:
        """It returns (channels, rows, columns) for each frame."""
        recipe = Recipe(
            version_key(patches=self),
            self.module,
            self.item_shape,
            proven_precision=PROVEN_PRECISION,
            weightless=self.weightless(),
        )
        return load_engine(recipe)

    def module(self) -> "torch.nn.Module":
        from wildsift.models.embedder_network import PatchTokens

        size = self.height_px, self.width_px
        network = load_timm(self.name, self.revision, img_size=size, num_classes=0)
        return PatchTokens(network, self.blocks)


@dataclass(frozen=True)
class Recogniser:
    """A timm classifier of ImageNet-22k. It returns the `width` numbers that its classes are
    read from, and then its logits."""

    name: str
    revision: str
    side_px: int
    width: int

    @property
    def item_shape(self) -> tuple[int, ...]:
        return self.side_px, self.side_px, 3

    @property
    def graph_name(self) -> str:
        return f"{self.name}-described-{self.side_px}"

    def weightless(self) -> Weightless:
        return Weightless(self.graph_name, partial(published_weights, self.name, self.revision))

    def engine(self) -> Engine:
        recipe = Recipe(
            version_key(recogniser=self),
            self.module,
            self.item_shape,
            proven_precision=PROVEN_PRECISION,
            weightless=self.weightless(),
        )
        return load_engine(recipe)

    def module(self) -> "torch.nn.Module":
        from wildsift.models.pixel_input import DescribingClassifier

        return DescribingClassifier(load_timm(self.name, self.revision))


LOCATING_NETWORK = PatchNetwork(roles.LOCATING, revision(roles.LOCATING), 224, 308, blocks=9)
"""Its ninth block finds animals better than its last, and a quarter faster."""

RECOGNISER = Recogniser(roles.NAMES, revision(roles.NAMES), 224, width=768)
"""At 160 px it takes half the time, and ranks bobcats at night with 0.71 in place of 0.78."""
