"""The network whose embeddings a probe learns from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from wildsift.models.engine import Engine, Recipe, load_engine
from wildsift.models.sifters import PROVEN_PRECISION
from wildsift.models.weights import load_timm, revision
from wildsift.records import Pixels

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Embedder:
    """A timm vision transformer on square pictures, which returns `width` numbers for each."""

    name: str
    side_px: int
    width: int
    licence: str

    @property
    def key(self) -> str:
        return f"{self} {revision(self.name)}"

    def engine(self, pictures: int, real_inputs: Callable[[], Pixels] | None = None) -> Engine:
        """An engine whose items each hold so many `pictures`."""
        shape = pictures, self.side_px, self.side_px, 3
        recipe = Recipe(self.key, self._build, shape, proven_precision=PROVEN_PRECISION)
        return load_engine(recipe, real_inputs)

    def _build(self) -> "torch.nn.Module":
        from wildsift.models.embedder_network import ClassTokens

        return ClassTokens(load_timm(self.name, img_size=self.side_px, num_classes=0))


EMBEDDER = Embedder("vit_small_patch14_dinov2.lvd142m", 112, 384, "Apache-2.0")
"""Two looks at this size, the frame and a crop, cost half of one at the usual 224 px."""

LONE_EMBEDDER = replace(EMBEDDER, side_px=168)
"""For a photo with nothing to crop to: one look, for the cost of those two."""

THUMBNAIL_EMBEDDER = replace(EMBEDDER, side_px=224)
"""For such a photo of 112 px or less, which costs nothing to decode and needs more patches."""
