"""Run a pretrained classifier from its record."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wildsift.errors import ModelError
from wildsift.models import graphs
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.logistic import softmax
from wildsift.models.network import Network, Source
from wildsift.models.zoo import local_revision
from wildsift.records import Floats, Pixels

if TYPE_CHECKING:
    import torch


class Classifier:
    """A loaded network. Threads may share one."""

    def __init__(
        self, network: Network, real_frames: Callable[[], Sequence[Pixels]] | None = None
    ) -> None:
        """With `real_frames`, a faster precision is used if it gives the same on them."""
        self.network, self.class_names = network, network.class_names()
        path, key = Path(network.weights), f"classifier {network.version}"
        if network.is_local and local_revision(path) != network.revision:
            raise ModelError(f"{path} has changed since it was chosen; run `compare` again.")
        if network.source == Source.GRAPH:
            shape = graphs.input_shape(network.preprocessing, network.channels_first)
            recipe = Recipe(key, path, shape, "float32")
        else:
            recipe = Recipe(key, self._module, graphs.input_shape(network.preprocessing, False))

        def real_inputs() -> NDArray[Any]:
            assert real_frames is not None
            images = map(Image.fromarray, real_frames())
            return self._inputs([network.preprocessing.apply(image) for image in images])

        self._engine = load_engine(recipe, real_inputs if real_frames else None)

    def __call__(self, squares: Sequence[Pixels]) -> Floats:
        """The probability of each class, for frames that its preprocessing has been applied to."""
        outputs = self._engine(self._inputs(squares))
        scores: NDArray[Any] = outputs[self.network.output].reshape(len(squares), -1)
        if self.network.gives_logits:
            scores = softmax(scores.astype(np.float32))
        elif scores.dtype == np.uint8:
            scores = scores / 256  # how TFLite quantises a probability
        # TensorFlow-Slim's networks start with a background class, which ImageNet lacks.
        return scores[:, -len(self.class_names) :].astype(np.float32)

    def _module(self) -> "torch.nn.Module":
        from wildsift.models import published

        return published.build(self.network)

    def _inputs(self, squares: Sequence[Pixels]) -> NDArray[Any]:
        batch, steps = np.array(squares, np.uint8), self.network.preprocessing
        if self.network.source != Source.GRAPH or not len(batch):
            return batch
        mean, std = (np.multiply(each, 255).astype(np.float32) for each in (steps.mean, steps.std))
        scaled = (batch - mean) / std
        return scaled.transpose(0, 3, 1, 2) if self.network.channels_first else scaled
