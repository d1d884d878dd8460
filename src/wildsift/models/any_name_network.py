"""SigLIP 2's two towers as PyTorch modules, with their weights' published names.

Importing this imports PyTorch.
"""

import torch
from torch import nn
from torch.nn import functional

from wildsift.models.pixel_input import PixelInput

WIDTH, HEADS, LAYERS, PATCH_PX = 768, 12, 12, 16


def _norm() -> nn.Module:
    return nn.LayerNorm(WIDTH, eps=1e-6)


def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    by_head = (each.unflatten(-1, (HEADS, -1)).transpose(1, 2) for each in (query, key, value))
    return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)


class _Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.fc2(functional.gelu(self.fc1(tokens), approximate="tanh"))


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2, self.mlp = _norm(), _norm(), _Mlp()
        names = ("q_proj", "k_proj", "v_proj", "out_proj")
        self.self_attn = nn.ModuleDict({name: nn.Linear(WIDTH, WIDTH) for name in names})

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        normed = self.layer_norm1(tokens)
        query, key, value = (self.self_attn[f"{each}_proj"](normed) for each in "qkv")
        tokens = tokens + self.self_attn["out_proj"](_attend(query, key, value))
        return tokens + self.mlp(self.layer_norm2(tokens))


class _Tower(nn.Module):
    def __init__(self, positions: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict({"position_embedding": nn.Embedding(positions, WIDTH)})
        self.encoder = nn.ModuleDict({"layers": nn.Sequential(*(_Layer() for _ in range(LAYERS)))})

    def encoded(self, tokens: torch.Tensor) -> torch.Tensor:
        positions = self.embeddings["position_embedding"](
            torch.arange(tokens.shape[1]).to(tokens.device)
        )
        return self.encoder["layers"](tokens + positions)


class TextTower(_Tower):
    """Takes the embeddings of a text's tokens, since the table of them is half of the weights."""

    def __init__(self, token_count: int) -> None:
        super().__init__(token_count)
        self.final_layer_norm, self.head = _norm(), nn.Linear(WIDTH, WIDTH)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.final_layer_norm(self.encoded(tokens))[:, -1])


class _Pooling(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.randn(1, 1, WIDTH))
        self.attention = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)
        self.layernorm, self.mlp = _norm(), _Mlp()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        weights, biases = self.attention.in_proj_weight, self.attention.in_proj_bias
        inputs = self.probe.expand(len(tokens), -1, -1), tokens, tokens
        query, key, value = map(functional.linear, inputs, weights.chunk(3), biases.chunk(3))
        pooled = self.attention.out_proj(_attend(query, key, value))
        return (pooled + self.mlp(self.layernorm(pooled)))[:, 0]


class PictureTower(_Tower):
    def __init__(self, side_px: int) -> None:
        super().__init__((side_px // PATCH_PX) ** 2)
        self.input = PixelInput([0.5] * 3, [0.5] * 3)
        self.embeddings["patch_embedding"] = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.post_layernorm, self.head = _norm(), _Pooling()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        patches = self.embeddings["patch_embedding"](self.input(pixels)).flatten(2).transpose(1, 2)
        return self.head(self.post_layernorm(self.encoded(patches)))
