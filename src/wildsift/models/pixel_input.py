"""The first layer of every network that engines run. Importing this imports PyTorch."""

from collections.abc import Sequence

import torch


class PixelInput(torch.nn.Module):
    """Turns uint8 RGB (batch, height, width, 3) into a network's normalised planes.

    Inside the graph this costs almost nothing, and callers need no float copy of their pixels.
    `mean` and `std` are on the scale 0 to 1, as in timm's `pretrained_cfg`.
    """

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std).view(1, 3, 1, 1), persistent=False)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std
