"""A re-identification network of the user's choice, which needs PyTorch."""

from collections.abc import Callable

import cv2
import numpy as np

from wildsift.errors import ModelError
from wildsift.extras import TRAIN
from wildsift.identify.body import Coat, placed
from wildsift.models.vectors import unit_rows
from wildsift.models.weights import load_timm
from wildsift.records import Floats, Pixels

Embedding = Callable[[Pixels, Coat], Floats]
"""A vector of length 1 for a coat and the frame that it came from."""


def load_embedding(name: str) -> Embedding:
    """`name` is timm's, or `OWNER/NAME` of a timm network on Hugging Face."""
    TRAIN.require("Identifying with --model")
    import timm
    import torch

    from wildsift.models.pixel_input import PixelClassifier

    if "/" not in name and ":" not in name:
        network = load_timm(name, num_classes=0)
    else:
        try:
            source = name if ":" in name else f"hf-hub:{name}"
            network = timm.create_model(source, pretrained=True, num_classes=0)
        except Exception as error:  # timm's, the hub's and its HTTP library's share no base
            raise ModelError(
                f"Could not load the timm network {name} ({error}); check its name, and run again"
                " with a connection."
            ) from error
    module = PixelClassifier(network).eval()
    _, height, width = timm.data.resolve_model_data_config(network)["input_size"]

    def embed(frame: Pixels, coat: Coat) -> Floats:
        pixels = placed(frame, coat.placing)
        pixels[coat.parts == 0] = 128
        with torch.no_grad():
            (vectors,) = module(torch.from_numpy(cv2.resize(pixels, (width, height))[None]))
        return unit_rows(vectors[0].numpy().astype(np.float32))

    return embed
