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
        self.network = network

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        network, last = self.network, self.network.blocks[-1]
        ((patches, prefix),) = network.forward_intermediates(
            self.input(pixels.flatten(0, 1)),
            indices=[-2],
            return_prefix_tokens=True,
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        tokens = torch.cat([prefix, patches], dim=1)
        # Nothing reads the patch tokens after the last attention, so they skip the rest.
        token = tokens[:, 0] + last.ls1(last.attn(last.norm1(tokens))[:, 0])
        token = token + last.ls2(last.mlp(last.norm2(token)))
        return network.norm(token).unflatten(0, (-1, pixels.shape[1]))


class PatchTokens(torch.nn.Module):
    """The patch tokens after a timm vision transformer's first `blocks`, as a feature map."""

    def __init__(self, network: Any, blocks: int) -> None:
        super().__init__()
        self.input = PixelInput(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
        self.network, self.blocks = network, blocks

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        (patches,) = self.network.forward_intermediates(
            self.input(pixels),
            indices=[self.blocks - 1],
            norm=True,
            stop_early=True,
            intermediates_only=True,
        )
        return patches
