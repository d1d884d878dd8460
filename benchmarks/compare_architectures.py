"""Check that architectures give PyTorch's logits in the engine, using random weights.

    python benchmarks/compare_architectures.py Ns_lrg Vgg_16

This covers networks whose published weights are not at hand. It downloads nothing.
"""

import math
import os
import sys
import tempfile

import numpy as np

from wildsift.models import zoo
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.network import Source
from wildsift.models.pixel_input import PixelInput


def relative_error(name: str) -> float:
    import timm
    import torch
    import torchvision

    network = zoo.resolve(name)
    steps = network.preprocessing
    make = timm.create_model if network.source == Source.TIMM else torchvision.models.get_model
    module = torch.nn.Sequential(PixelInput(steps.mean, steps.std), make(network.weights)).eval()
    shape = (steps.side_px, steps.side_px, 3)
    pixels = np.random.default_rng(0).integers(256, size=(2, *shape), dtype=np.uint8)
    with torch.no_grad():
        expected = module(torch.from_numpy(pixels)).double().numpy()
    (logits,) = load_engine(Recipe(f"random {name}", lambda: module, shape))(pixels)
    if np.array_equal(*expected):
        return math.nan  # these random weights ignore their input, so agreement would say nothing
    return float(np.linalg.norm(logits - expected) / np.linalg.norm(expected))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WILDSIFT_CACHE"] = cache
        for name in sys.argv[1:]:
            print(f"{name:12} relative error {relative_error(name):.1e}", flush=True)
