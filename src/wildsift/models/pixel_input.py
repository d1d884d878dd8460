"""Networks that take raw pixels, as engines run them. Importing this imports PyTorch."""

from collections.abc import Sequence
from typing import Any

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


class PixelClassifier(torch.nn.Module):
    """A timm classifier on raw pixels: its logits, then the feature map of a stage if asked."""

    def __init__(self, network: Any, feature_stage: int | None = None) -> None:
        super().__init__()
        self.input = PixelInput(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
        self.network = network
        self.feature_stage = feature_stage

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if self.feature_stage is None:
            return (self.network(self.input(pixels)),)
        last, stages = self.network.forward_intermediates(self.input(pixels))
        return self.network.forward_head(last), stages[self.feature_stage]


class PooledFeatures(torch.nn.Module):
    """The mean and then the peak of each feature of a timm network's last map, on raw pixels."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.input = PixelInput(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
        self.network = network

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features = self.network.forward_features(self.input(pixels))
        return torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1)


class DescribingClassifier(torch.nn.Module):
    """A timm classifier on raw pixels: the input of its last layer, and then its logits."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.input = PixelInput(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
        self.network = network

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.network.forward_features(self.input(pixels))
        description = self.network.forward_head(features, pre_logits=True)
        return description, self.network.get_classifier()(description)
