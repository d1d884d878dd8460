"""Make the graphs that let the default networks run without PyTorch, and ImageNet's class list.

    python -m scripts.make_weightless_graphs

Run it, with the `train` extra, after changing a default network. The graphs hold no weights.
`tests/models/test_weightless.py` holds them to PyTorch.
"""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import timm
import torch

from wildsift.learn.finetune import judge, regimes
from wildsift.learn.finetune.network import TunedNetwork
from wildsift.learn.patches import features
from wildsift.models import any_name, embedder, imagenet, sifters, weightless
from wildsift.models.conversion import convert_without_weights
from wildsift.models.feature_networks import LOCATING_NETWORK, RECOGNISER
from wildsift.models.patch_describer import PatchDescriber
from wildsift.survey.detector import chip_filter, search
from wildsift.survey.detector.card import Architecture, DetectorCard
from wildsift.survey.detector.networks import CentreNetwork

ANY_SIZE = (-1, -1, 3)


class Design(NamedTuple):
    name: str
    module: Callable[[], torch.nn.Module]
    item_shape: tuple[int, ...]
    dtype: str = "uint8"


def designs(class_count: int = 3) -> Iterator[Design]:
    """Each graph that ships. One with classes serves any number of them."""
    for plain in (sifters.FRAME_NETWORK, sifters.THUMBNAIL_NETWORK, LOCATING_NETWORK, RECOGNISER):
        yield Design(plain.graph_name, plain.module, plain.item_shape)
    for tower in (any_name.PICTURES, any_name.TEXTS):
        yield Design(tower.graph_name, tower.module, tower.item_shape, tower.dtype)
    looks = {embedder.EMBEDDER: 2, embedder.LONE_EMBEDDER: 1, embedder.THUMBNAIL_EMBEDDER: 1}
    for each, pictures in looks.items():
        yield Design(each.graph_name(pictures), each.module, each.item_shape(pictures))
    for backbone in (regimes.DEFAULT_BACKBONE, regimes.SCRATCH_BACKBONE):
        network = partial(TunedNetwork, backbone, 64, class_count, pretrained=False)
        yield Design(judge.graph_name(backbone), network, ANY_SIZE)
    for patch_px in (None, 300):
        cutting = features.Cutting.new(features.DEFAULT_BACKBONE, patch_px)
        trunk = partial(cutting.trunk, pretrained=True)
        yield Design(cutting.graph_name, trunk, cutting.item_shape)
    chips = chip_filter.ChipNetwork()
    yield Design(chips.graph_name, chips.module, ANY_SIZE)
    describer = PatchDescriber().network
    yield Design(describer.graph_name, describer.module, describer.item_shape)
    card = DetectorCard(Architecture.CENTRES, list(map(str, range(class_count))), 1, 32, 32)
    yield Design(search.GRAPH_NAME, partial(CentreNetwork, card, pretrained=False), ANY_SIZE)


def write_graph(design: Design) -> None:
    import openvino  # after wildsift, which switches its telemetry off

    graph = convert_without_weights(design.module(), design.item_shape, design.dtype)
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(weightless.graph_path(design.name), "w") as archive,
    ):
        openvino.save_model(graph, Path(scratch, weightless.LAYERS_FILE), compress_to_fp16=False)
        for name in (weightless.LAYERS_FILE, weightless.CONSTANTS_FILE):
            undated = zipfile.ZipInfo(name)
            archive.writestr(undated, Path(scratch, name).read_bytes(), zipfile.ZIP_DEFLATED, 9)


def imagenet_classes() -> str:
    info = timm.data.ImageNetInfo()
    return "".join(f"{id}\t{info.label_name_to_description(id)}\n" for id in info.label_names())


if __name__ == "__main__":
    imagenet.CLASSES_FILE.write_text(imagenet_classes(), "utf-8")
    weightless.FOLDER.mkdir(exist_ok=True)
    for outdated in weightless.shipped_graphs():
        weightless.graph_path(outdated).unlink()
    for design in designs():
        write_graph(design)
        print(design.name, flush=True)
