"""The embedder as a PyTorch module. Importing this imports PyTorch."""

from typing import Any

import torch

from wildsift.models.pixel_input import PixelInput


class ClassTokens(torch.nn.Module):
    """A timm vision transformer's class tokens, for items of (pictures, height, width, 3).

    The pictures of an item go through together, so that the weights are read from memory once.
    """

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.input = PixelInput(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
        *blocks, self.last = network.blocks
        self.norm, network.norm = network.norm, torch.nn.Identity()
        network.blocks = torch.nn.Sequential(*blocks)
        self.network = network

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        tokens, last = self.network.forward_features(self.input(pixels.flatten(0, 1))), self.last
        # Nothing reads the patch tokens after the last attention, so they skip the rest.
        token = tokens[:, 0] + last.ls1(last.attn(last.norm1(tokens))[:, 0])
        token = token + last.ls2(last.mlp(last.norm2(token)))
        return self.norm(token).unflatten(0, (-1, pixels.shape[1]))
