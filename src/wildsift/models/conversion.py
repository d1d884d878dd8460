"""Turn a PyTorch module into an OpenVINO graph. Importing this imports PyTorch."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import openvino
import torch

EXAMPLE_SIDE_PX = 256


def convert(module: torch.nn.Module, item_shape: tuple[int, ...], dtype: str = "uint8") -> Any:
    """The graph of `module` for a batch of one item. A side of -1 in `item_shape` may vary."""
    graph = _exported(module.eval(), item_shape, dtype)
    graph.reshape([1, *item_shape])
    return graph


def convert_without_weights(
    module: torch.nn.Module, item_shape: tuple[int, ...], dtype: str = "uint8"
) -> Any:
    """The graph of `module`, in the form that `wildsift.models.weightless` fills."""
    state = module.eval().state_dict()
    graph = _exported(_GivenWeights(module), item_shape, dtype, list(state.values()))
    pixels, *blanks = graph.get_parameters()
    for name, blank in zip(state, blanks, strict=True):
        blank.set_friendly_name(name)
    used = [blank for blank in blanks if blank.output(0).get_target_inputs()]
    return openvino.Model(graph.get_results(), [pixels, *used])


class _GivenWeights(torch.nn.Module):
    """Runs a module on the weights that it is given, in the order of the module's state."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self._names = list(module.state_dict())
        self._call = partial(torch.func.functional_call, module)  # so its weights are not ours

    def forward(self, pixels: torch.Tensor, weights: list[torch.Tensor]) -> Any:
        return self._call(dict(zip(self._names, weights, strict=True)), (pixels,))


def _exported(
    module: torch.nn.Module, item_shape: tuple[int, ...], dtype: str, *more: list[torch.Tensor]
) -> Any:
    shape = [1, *item_shape]
    example = np.zeros([EXAMPLE_SIDE_PX if side < 0 else side for side in shape], dtype)
    varying = {axis: torch.export.Dim.AUTO for axis, side in enumerate(shape) if side < 0}
    fixed = [[None] * len(tensors) for tensors in more]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # notes for PyTorch's authors
        program = torch.export.export(
            module,
            (torch.from_numpy(example), *more),
            dynamic_shapes=(varying, *fixed),
            strict=False,
        )
        return openvino.convert_model(program)
