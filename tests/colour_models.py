"""Tiny ONNX classifiers whose answers are known, and a card of plain colours to show them."""

from datetime import datetime, timedelta

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import ExifTags, Image

LYNX = 287


def colour_model(path, sees, *, classes=1000, channels_first=True, softmax=False, target=LYNX):
    """Write a network that ranks `target` first when the colour channel `sees` is bright."""
    weights = np.zeros((3, classes), np.float32)
    weights[sees, target] = 20
    shape, axes = ([1, 3, 8, 8], [2, 3]) if channels_first else ([1, 8, 8, 3], [1, 2])
    nodes = [
        helper.make_node("ReduceMean", ["in"], ["colour"], axes=axes, keepdims=0),
        helper.make_node("MatMul", ["colour", "weights"], ["logits"]),
        helper.make_node("Softmax" if softmax else "Identity", ["logits"], ["out"]),
    ]
    graph = helper.make_graph(
        nodes,
        "colour",
        [helper.make_tensor_value_info("in", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [1, classes])],
        [numpy_helper.from_array(weights, "weights")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return str(path)


def colour_card(folder):
    """Each mix of red, green and blue four times, an hour apart. Two or more make a bobcat."""
    folder.mkdir()
    rows = ["file,label"]
    for index in range(32):
        lit = [index >> bit & 1 for bit in range(3)]
        exif = Image.Exif()
        taken = datetime(2025, 1, 1) + timedelta(hours=index)
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %X}"
        picture = Image.new("RGB", (64, 48), tuple(20 + 220 * each for each in lit))
        picture.save(folder / f"{index:02}.jpg", exif=exif)
        rows.append(f"{index:02}.jpg,{'bobcat' if sum(lit) > 1 else 'empty'}")
    folder.with_suffix(".csv").write_text("\n".join(rows))
    return folder
