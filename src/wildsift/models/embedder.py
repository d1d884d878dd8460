"""The network whose embeddings a probe learns from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from wildsift.models import roles
from wildsift.models.batching import Engine
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.roles import revision
from wildsift.models.sifters import PROVEN_PRECISION
from wildsift.models.weightless import Weightless, Weights
from wildsift.models.weights import load_timm, published_weights
from wildsift.records import Floats, Pixels
from wildsift.versions import version_key

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Embedder:
    """A timm vision transformer on square pictures, which returns `width` numbers for each."""

    name: str
    revision: str
    side_px: int
    width: int

    def item_shape(self, pictures: int) -> tuple[int, ...]:
        return pictures, self.side_px, self.side_px, 3

    def graph_name(self, pictures: int) -> str:
        return f"{self.name}-tokens-{pictures}x{self.side_px}"

    def engine(self, pictures: int, real_inputs: Callable[[], Pixels] | None = None) -> Engine:
        """An engine whose items each hold so many `pictures`."""
        weights = partial(weights_for_grid, self.name, self.revision, self.side_px, self.side_px)
        recipe = Recipe(
            version_key(embedder=self),
            self.module,
            self.item_shape(pictures),
            proven_precision=PROVEN_PRECISION,
            weightless=Weightless(self.graph_name(pictures), weights),
        )
        return load_engine(recipe, real_inputs)

    def module(self) -> "torch.nn.Module":
        from wildsift.models.embedder_network import ClassTokens

        return ClassTokens(
            load_timm(self.name, self.revision, img_size=self.side_px, num_classes=0)
        )


def weights_for_grid(name: str, at_revision: str, height_px: int, width_px: int) -> Weights:
    """A published vision transformer's weights, for pictures of another size."""
    weights = published_weights(name, at_revision)
    patch_px = weights["network.patch_embed.proj.weight"].shape[-1]
    grid_wh = width_px // patch_px, height_px // patch_px
    return {**weights, "network.pos_embed": _resampled(weights["network.pos_embed"], grid_wh)}


def _resampled(positions: Floats, grid_wh: tuple[int, int]) -> Floats:
    """A transformer's position embeddings for another grid of patches, as timm makes them.

    The class token's comes first, and is kept. Pillow's bicubic filter is the one that timm uses.
    """
    class_token, patches = positions[0, :1], positions[0, 1:]
    published_side = math.isqrt(len(patches))
    planes = patches.T.reshape(-1, published_side, published_side)
    resized = [Image.fromarray(plane).resize(grid_wh, Image.Resampling.BICUBIC) for plane in planes]
    return np.vstack([class_token, np.array(resized).reshape(len(planes), -1).T])[None]


EMBEDDER = Embedder(roles.EMBEDDINGS, revision(roles.EMBEDDINGS), 112, roles.EMBEDDINGS_WIDTH)
"""Two looks at this size, the frame and a crop, cost half of one at the usual 224 px."""

LONE_EMBEDDER = replace(EMBEDDER, side_px=168)
"""For a photo with nothing to crop to: one look, for the cost of those two."""

THUMBNAIL_EMBEDDER = replace(EMBEDDER, side_px=224)
"""For such a photo of 112 px or less, which costs nothing to decode and needs more patches."""
