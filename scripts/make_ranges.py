"""Make the ranges with which the two dear networks run in 8 bits.

    python -m scripts.make_ranges TRAP

They come from what a run shows those networks on `mixed` (Caltech Camera Traps, Beery et al. 2018)
and `california` (NACTI, Tabak et al. 2019), both CDLA-Permissive. Run it again whenever either
network's weightless graph is made anew.
"""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import openvino
from openvino import opset13 as ops
from safetensors.numpy import save_file

from wildsift.models.feature_networks import LOCATING_NETWORK, RECOGNISER, PatchNetwork, Recogniser
from wildsift.models.quantising import INPUT_LEVELS, linear_layers
from wildsift.models.weightless import ranges_path
from wildsift.project import run
from wildsift.records import Floats, Pixels

SETS = ("mixed", "california")
PICTURES_A_SET = 80
QUIET_QUANTILE = 0.9  # a channel that was quiet here gets this much of the others' reach
GELU_FLOOR = -0.17
# With fewer places, a GELU's channels stand for whole kinds of thing. They are silent until one is
# seen, so their range cannot be known, and that layer stays in 32 bits.
LEAST_PLACES = 100

Network = PatchNetwork | Recogniser


def shown(folder: Path) -> dict[Network, list[Pixels]]:
    """Evenly many of the pictures that a run gives each network, in an order that repeats."""
    seen: dict[Network, list[Pixels]] = defaultdict(list)

    def watched(load: Any) -> Any:
        def engine(network: Network) -> Any:
            real = load(network)
            return lambda batch: seen[network].extend(batch) or real(batch)

        return engine

    with (
        tempfile.TemporaryDirectory() as project,
        patch.dict(os.environ, WILDSIFT_FULL_PRECISION="1", WILDSIFT_WORKERS="2"),
        patch.object(PatchNetwork, "engine", watched(PatchNetwork.engine)),
        patch.object(Recogniser, "engine", watched(Recogniser.engine)),
    ):
        run(folder, project=project)
    return {
        network: sorted(pictures, key=np.sum)[:: 1 + len(pictures) // PICTURES_A_SET]
        for network, pictures in seen.items()
    }


def ranges_of(network: Network, pictures: list[Pixels]) -> dict[str, Floats]:
    core = openvino.Core()
    graph = network.weightless().filled(core, [1, *network.item_shape])
    layers = [each for each in linear_layers(graph) if _has_known_range(each)]
    summaries = []
    for layer in layers:
        rows = ops.reshape(layer.input_value(0), [-1, layer.get_input_shape(0)[-1]], False)
        reductions = (ops.reduce_min, ops.reduce_mean, ops.reduce_max)
        summaries.append(ops.concat([reduce(rows, [0], True) for reduce in reductions], 0))
    watching = openvino.Model(summaries, graph.get_parameters())
    compiled = core.compile_model(watching, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    by_layer = zip(*(compiled(picture[None]).to_tuple() for picture in pictures), strict=True)
    return {
        layer.get_friendly_name(): _range(np.array(seen), _follows_gelu(layer)).astype(np.float16)
        for layer, seen in zip(layers, by_layer, strict=True)
    }


def _follows_gelu(layer: Any) -> bool:
    return layer.input_value(0).get_node().get_type_name() == "Gelu"


def _has_known_range(layer: Any) -> bool:
    places = np.prod(list(layer.get_input_shape(0))[:-1])
    return places >= LEAST_PLACES or not _follows_gelu(layer)


def _range(seen: Floats, follows_gelu: bool) -> Floats:
    """From each picture's lowest, mean and highest value of each channel."""
    mean = seen[:, 1].mean(axis=0)
    below, above = mean - seen[:, 0].min(axis=0), seen[:, 2].max(axis=0) - mean
    low = mean - np.maximum(below, np.quantile(below, QUIET_QUANTILE))
    high = mean + np.maximum(above, np.quantile(above, QUIET_QUANTILE))
    if follows_gelu:  # most of its values are zero, which must be one of the levels
        step = (high - GELU_FLOOR) / (INPUT_LEVELS - 1)
        low = np.floor(GELU_FLOOR / step + 0.3) * step
        high = low + (INPUT_LEVELS - 1) * step
    return np.array([low, mean, high])


def main(trap: Path) -> None:
    sets = [shown(trap / name) for name in SETS]
    for network in (LOCATING_NETWORK, RECOGNISER):
        pictures = [picture for each in sets for picture in each[network]]
        save_file(ranges_of(network, pictures), ranges_path(network.graph_name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
