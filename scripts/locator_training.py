"""A locator's head in PyTorch, and its training. `wildsift.sift.locator` applies the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save
from torch.nn import functional

from wildsift.records import Floats
from wildsift.sift.locator import Locating, areas, cell_middles

WIDTH = 48
BATCH = 16
CHANGE_HIDDEN_SHARE = 0.3  # of views, since a new camera's single shots have no change map


class View(NamedTuple):
    """`inputs` are the features and then the change plane. `boxes` are shares of the view."""

    inputs: Floats
    boxes: Floats


class Head(torch.nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reading = torch.nn.Conv2d(channels, WIDTH, 1)
        self.near = torch.nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        self.far = torch.nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2)
        self.boxes = torch.nn.Conv2d(WIDTH, 5, 1)
        self.boxes.bias.data[0] = -4  # few cells hold an animal

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logit and the box of each cell."""
        hidden = functional.dropout2d(self.reading(inputs).relu(), 0.1)
        hidden = hidden + self.near(hidden).relu()
        hidden = hidden + self.far(hidden).relu()
        outputs = self.boxes(hidden).permute(0, 2, 3, 1)
        middles = torch.tensor(cell_middles(*inputs.shape[2:])) + Locating.shift * outputs[..., 1:3]
        halves = torch.exp(outputs[..., 3:].clamp(max=3) + Locating.log_half_side)
        return outputs[..., 0], torch.cat([middles - halves, middles + halves], dim=-1)


def trained(views: Sequence[View], epochs: int) -> bytes:
    """The file of a head that has learnt from `views`."""
    torch.manual_seed(0)
    sample = np.array([view.inputs for view in views[:: 1 + len(views) // 200]], np.float32)
    mean, spread = sample.mean((0, 2, 3)), sample.std((0, 2, 3)) + 0.05
    mean[-1], spread[-1] = 0, 0.2  # no change is 0, as when the plane is hidden
    heats, boxes = (
        torch.tensor(np.array(each)) for each in zip(*map(_targets, views), strict=True)
    )
    head, batches = Head(len(mean)), 1 + len(views) // BATCH
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * batches)
    for _ in range(epochs):
        for rows in torch.randperm(len(views)).tensor_split(batches):
            inputs = torch.from_numpy(np.array([views[row].inputs for row in rows])).float()
            kept = (torch.rand(len(rows), len(mean)) > 0.2) / 0.8
            kept[:, -1] = torch.rand(len(rows)) > CHANGE_HIDDEN_SHARE
            inputs -= torch.from_numpy(mean)[:, None, None]
            inputs *= (kept / torch.from_numpy(spread))[..., None, None]
            optimiser.zero_grad()
            _loss(*head(inputs), heats[rows], boxes[rows]).backward()
            optimiser.step()
            schedule.step()
    weights = {name: each.numpy() for name, each in head.state_dict().items()}
    weights["reading.weight"] /= spread[:, None, None]
    weights["reading.bias"] -= weights["reading.weight"][..., 0, 0] @ mean
    laid_out = {name: w.transpose(2, 3, 1, 0) if w.ndim > 1 else w for name, w in weights.items()}
    return save({name: np.ascontiguousarray(w, np.float16) for name, w in laid_out.items()})


def _targets(view: View) -> tuple[Floats, Floats]:
    """How near each cell is to an animal's middle, from 0 to 1, and that animal's box."""
    rows, columns = view.inputs.shape[1:]
    heat = np.zeros((rows, columns), np.float32)
    boxes = np.tile(np.float32([0, 0, 1, 1]), (rows, columns, 1))
    for box in view.boxes:
        reach = np.maximum((box[2:] - box[:2]) / 2, [0.6 / columns, 0.6 / rows])
        offsets = (cell_middles(rows, columns) - (box[:2] + box[2:]) / 2) / reach
        own = np.exp(-1.2 * (offsets**2).sum(-1)) * (np.abs(offsets) <= 1).all(-1)
        own /= own.max()
        boxes[own > heat] = box
        heat = np.maximum(heat, own, dtype=np.float32)
    return heat, boxes


def _loss(
    logits: torch.Tensor, boxes: torch.Tensor, heat: torch.Tensor, true_boxes: torch.Tensor
) -> torch.Tensor:
    """Whether a cell holds an animal, which cell of its view does most, and generalised IoU."""
    shares = heat / heat.sum((1, 2), keepdim=True).clamp(min=1e-6)
    whether = functional.binary_cross_entropy_with_logits(logits, heat)
    which = -(shares.flatten(1) * logits.flatten(1).log_softmax(1)).sum(1).mean()
    low, high = torch.minimum(boxes, true_boxes), torch.maximum(boxes, true_boxes)
    shared = (low[..., 2:] - high[..., :2]).clamp(min=0).prod(-1)
    around = (high[..., 2:] - low[..., :2]).prod(-1)
    union = areas(boxes) + areas(true_boxes) - shared
    misfit = 1 - shared / union + (around - union) / around
    return 20 * whether + 0.5 * which + 2 * (shares * misfit).sum((1, 2)).mean()
