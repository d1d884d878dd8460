"""Do a network's large products in 8 bits, which an x86 processor does twice as fast or more.

Only the linear layers that act on every patch or pixel are changed. What each of their inputs
usually holds ships beside the graph, made by `scripts/make_ranges.py`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wildsift.records import Floats

Ranges = Mapping[str, Floats]
"""By layer: the lowest, the mean and the highest value of each input channel, as three rows."""

WEIGHT_LEVELS = 63  # either side of zero: with more, AVX2's sums of two products overflow
INPUT_LEVELS = 256


def linear_layers(graph: Any) -> Iterator[Any]:
    """The products of a weight matrix with every patch or pixel, in the order that they run."""
    for node in graph.get_ordered_ops():
        is_product = node.get_type_name() == "MatMul" and len(node.get_input_shape(0)) > 2
        if is_product and node.input_value(1).get_node().get_type_name() == "Constant":
            yield node


def quantise(graph: Any, ranges: Ranges) -> None:
    """Turn the layers in `ranges` into convolutions of one pixel, whose 8-bit kernels are quick."""
    from openvino import opset13 as ops

    planes: dict[str, Any] = {}  # the channels-first form of each result so far, by its name
    for product in [each for each in linear_layers(graph) if each.get_friendly_name() in ranges]:
        (following,) = product.output(0).get_target_inputs()
        with_bias = following.get_node()
        bias = with_bias.input_value(1 - following.get_index()).get_node().get_data().ravel()
        weights = product.input_value(1).get_node().get_data()
        shape = list(product.get_input_shape(0))
        source = product.input_value(0).get_node()
        before = source.input_value(0).get_node().get_name()
        if source.get_type_name() == "Gelu" and before in planes:
            inputs = ops.gelu(planes[before], source.get_attributes()["approximation_mode"])
        else:
            pixels = ops.reshape(product.input_value(0), [1, 1, -1, shape[-1]], False)
            inputs = ops.transpose(pixels, [0, 3, 1, 2])
        outputs = _convolution(inputs, weights, bias, ranges[product.get_friendly_name()])
        result = ops.reshape(ops.transpose(outputs, [0, 2, 3, 1]), [*shape[:-1], len(bias)], False)
        with_bias.output(0).replace(result.output(0))
        planes[result.get_name()] = outputs
    graph.validate_nodes_and_infer_types()


def _convolution(inputs: Any, weights: Floats, bias: Floats, seen: Floats) -> Any:
    """Each input channel is mapped to 0 to 255, and its scale and offset go into the weights."""
    from openvino import opset13 as ops

    low, mean, high = seen.astype(np.float32)
    top = np.float32(INPUT_LEVELS - 1)
    steps = (high - low) / top
    scaled = weights * steps
    scales = np.maximum(np.abs(scaled).max(axis=1), 1e-12) / WEIGHT_LEVELS
    whole = np.round(scaled / scales[:, None])
    # This makes the rounded weights exact for the mean input.
    offsets = bias + weights @ mean - scales * (whole @ ((mean - low) / steps))

    def constant(values: Any, shape: tuple[int, ...]) -> Any:
        return ops.constant(np.asarray(values, np.float32).reshape(shape))

    by_channel = (1, -1, 1, 1)
    limits = (
        constant(low, by_channel),
        constant(high, by_channel),
        constant(0, ()),
        constant(top, ()),
    )
    levels = ops.fake_quantize(inputs, *limits, INPUT_LEVELS)
    kernel = ops.convert(ops.constant(whole.astype(np.int8)[:, :, None, None]), "f32")
    kernel = ops.multiply(kernel, constant(scales, (-1, 1, 1, 1)))
    products = ops.convolution(levels, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    return ops.add(products, constant(offsets, by_channel))
