"""The frozen network that describes each small patch of an aerial frame."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wildsift.models import roles
from wildsift.models.batching import Engine
from wildsift.models.embedder import weights_for_grid
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.sifters import PROVEN_PRECISION
from wildsift.models.weightless import Weightless
from wildsift.models.weights import load_timm
from wildsift.versions import version_key

if TYPE_CHECKING:
    import torch

SIDE_PX = 224  # Attention costs little at this size, and still sees the ground around an animal.
PATCH_PX = 14
WIDTH = 384


@dataclass(frozen=True)
class PatchDescriber:
    """A timm vision transformer, which maps the patches of a square picture in `WIDTH` planes."""

    name: str = roles.SURVEY_PATCHES
    revision: str = roles.revision(roles.SURVEY_PATCHES)

    @property
    def item_shape(self) -> tuple[int, ...]:
        return SIDE_PX, SIDE_PX, 3

    @property
    def graph_name(self) -> str:
        return f"{self.name}-patches-{SIDE_PX}"

    def module(self) -> "torch.nn.Module":
        from wildsift.models.embedder_network import PatchTokens

        network: Any = load_timm(self.name, self.revision, img_size=SIDE_PX, num_classes=0)
        return PatchTokens(network, len(network.blocks))  # Earlier blocks find far fewer elephants.


@functools.cache
def patch_engine(describer: PatchDescriber) -> Engine:
    """Call this before starting threads, so that they do not each compile the network."""
    weights = functools.partial(
        weights_for_grid, describer.name, describer.revision, SIDE_PX, SIDE_PX
    )
    recipe = Recipe(
        version_key(patch_maps=describer),
        describer.module,
        describer.item_shape,
        proven_precision=PROVEN_PRECISION,
        weightless=Weightless(describer.graph_name, weights),
    )
    return load_engine(recipe)
