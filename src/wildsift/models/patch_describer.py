"""The frozen network that describes each small patch of an aerial frame."""

import functools
from dataclasses import dataclass

from wildsift.models import roles
from wildsift.models.batching import Engine
from wildsift.models.feature_networks import PatchNetwork

SIDE_PX = 224  # Attention costs little at this size, and still sees the ground around an animal.
PATCH_PX = 14
WIDTH = 384
BLOCKS = 12  # All of them: earlier blocks find far fewer elephants.


@dataclass(frozen=True)
class PatchDescriber:
    """A timm vision transformer, which maps the patches of a square picture in `WIDTH` planes."""

    name: str = roles.SURVEY_PATCHES
    revision: str = roles.revision(roles.SURVEY_PATCHES)

    @property
    def network(self) -> PatchNetwork:
        return PatchNetwork(self.name, self.revision, SIDE_PX, SIDE_PX, BLOCKS)


@functools.cache
def patch_engine(describer: PatchDescriber) -> Engine:
    """Call this before starting threads, so that they do not each compile the network."""
    return describer.network.engine()
