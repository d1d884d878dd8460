"""The default networks without PyTorch: a graph that ships with wildsift, filled with weights.

Such a graph's first input is the pixels, and each other input is a weight, under its name in the
PyTorch module. `scripts/make_weightless_graphs.py` makes them.
"""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import ModelError

FOLDER = Path(__file__).with_name("weightless_graphs")
LAYERS_FILE, CONSTANTS_FILE = "graph.xml", "graph.bin"

Weights = Mapping[str, NDArray[Any]]


def graph_path(name: str) -> Path:
    return FOLDER / f"{name}.zip"


def ranges_path(name: str) -> Path:
    return FOLDER / f"{name}.ranges.safetensors"


def shipped_graphs() -> set[str]:
    return {path.stem for path in FOLDER.glob("*.zip")}


def unfitting_weights() -> ModelError:
    return ModelError(
        "The model's weights do not fit its network as this installation lays it out; "
        "install the versions of wildsift and timm that trained it, or train it again."
    )


@dataclass(frozen=True)
class Weightless:
    """The name that a network's graph has if it is shipped, and how to get its weights."""

    name: str
    weights: Callable[[], Weights]

    @property
    def is_shipped(self) -> bool:
        return self.name in shipped_graphs()

    def ranges(self) -> bytes | None:
        """What `quantising` needs, for a network that has been shown to work in 8 bits."""
        path = ranges_path(self.name)
        return path.read_bytes() if path.exists() else None

    def filled(self, core: Any, input_shape: Sequence[int]) -> Any:
        """The whole network, as an OpenVINO `core` compiles it."""
        import openvino
        from openvino import opset13

        with zipfile.ZipFile(graph_path(self.name)) as archive:
            graph = core.read_model(archive.read(LAYERS_FILE), archive.read(CONSTANTS_FILE))
        pixels, *blanks = graph.get_parameters()
        weights = self.weights()
        try:
            for blank in blanks:
                dtype = blank.get_element_type().to_dtype()
                values = np.array(weights[blank.get_friendly_name()], dtype, order="C")
                blank.output(0).replace(opset13.constant(values).output(0))
            whole = openvino.Model(graph.get_results(), [pixels])
            whole.reshape(list(input_shape))
        except (KeyError, RuntimeError) as error:
            raise unfitting_weights() from error
        return whole
