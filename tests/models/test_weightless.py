"""The graphs that ship give what PyTorch gives."""

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import load
from skimage import data

from scripts.make_weightless_graphs import designs, imagenet_classes
from wildsift.errors import ModelError
from wildsift.models import embedder, imagenet, roles
from wildsift.models.any_name import PICTURES, TEXTS
from wildsift.models.engine import _core
from wildsift.models.feature_networks import LOCATING_NETWORK, RECOGNISER
from wildsift.models.quantising import linear_layers, quantise
from wildsift.models.timm_backbones import weights_of
from wildsift.models.weightless import Weightless, shipped_graphs

DESIGNS = {design.name: design for design in designs(class_count=5)}


def pictures(item_shape):
    """A photo, at a size that no graph was made with if the sides may vary."""
    *count, height, width, _ = item_shape
    photo = data.astronaut()[: 96 if height < 0 else height, : 160 if width < 0 else width]
    return np.array([[photo, photo[::-1]][: count[0]] if count else photo])


def assert_agree(found, module, pixels):
    with torch.no_grad():
        expected = module.eval()(torch.from_numpy(pixels))
    expected = expected if isinstance(expected, tuple) else (expected,)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.shape == theirs.shape
        assert np.linalg.norm(ours - theirs.numpy()) < 1e-4 * np.linalg.norm(theirs)


def test_the_graphs_and_classes_that_ship_are_the_scripts():
    assert shipped_graphs() == DESIGNS.keys()
    assert imagenet.CLASSES_FILE.read_text("utf-8") == imagenet_classes()
    assert set(roles.DEFAULT_WEIGHTS) <= roles.PINNED_REVISIONS.keys()


# Those are held to their published weights below, and in test_any_name.py.
LARGE = {each.graph_name for each in (LOCATING_NETWORK, RECOGNISER, PICTURES, TEXTS)}


@pytest.mark.parametrize("name", [name for name in DESIGNS if name not in LARGE])
def test_a_filled_graph_is_its_module(name):
    torch.manual_seed(0)
    module, pixels = DESIGNS[name].module(), pictures(DESIGNS[name].item_shape)
    module.train()(torch.from_numpy(np.concatenate([pixels, 255 - pixels])))  # moves the norms
    graph = Weightless(name, lambda: weights_of(module)).filled(_core(), pixels.shape)
    compiled = _core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    assert_agree(compiled(pixels).to_tuple(), module, pixels)


def test_published_weights_fill_the_graphs_as_timm_loads_them(monkeypatch):
    monkeypatch.setenv("WILDSIFT_FULL_PRECISION", "1")
    monkeypatch.setenv("WILDSIFT_DEVICE", "cpu")
    for network in (LOCATING_NETWORK, RECOGNISER):
        pixels = pictures(network.item_shape)
        assert_agree(network.engine()(pixels), network.module(), pixels)
    for each, count in ((embedder.EMBEDDER, 2), (embedder.LONE_EMBEDDER, 1)):
        pixels = pictures(each.item_shape(count))
        assert_agree(each.engine(count)(pixels), each.module(), pixels)


@pytest.mark.parametrize("network", [LOCATING_NETWORK, RECOGNISER], ids=["locating", "recogniser"])
def test_eight_bits_change_a_network_less_than_moving_its_picture_does(network):
    pixels = cv2.resize(data.chelsea(), network.item_shape[1::-1])[None]
    config = {"INFERENCE_PRECISION_HINT": "f32"}
    graph = network.weightless().filled(_core(), pixels.shape)
    full = _core().compile_model(graph, "CPU", config)
    ranges = load(network.weightless().ranges())
    layers = [layer.get_friendly_name() for layer in linear_layers(graph)]
    assert ranges.keys() <= set(layers) and len(ranges) >= len(layers) - 3
    quantise(graph, ranges)
    exact, moved = full(pixels)[0].copy(), full(np.roll(pixels, 3, axis=2))[0]
    error = np.linalg.norm(_core().compile_model(graph, "CPU", config)(pixels)[0] - exact)
    assert 0 < error < min(np.linalg.norm(moved - exact), 0.15 * np.linalg.norm(exact))


def test_weights_of_another_layout_are_refused():
    design = DESIGNS["survey-centres"]
    whole = weights_of(design.module())
    lacking = {name: each for name, each in whole.items() if name != "head.1.bias"}
    for unfit in (lacking, whole | {"head.1.weight": np.ones((10, 7, 1, 1))}):
        with pytest.raises(ModelError, match="do not fit"):
            Weightless(design.name, unfit.copy).filled(_core(), (1, 64, 64, 3))
