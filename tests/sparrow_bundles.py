"""Sparrow bundles whose networks are simple enough to know their answers."""

import warnings

import torch

MANIFEST = """
[model]
id = "{name}"
format = "onnx"
file = "model.onnx"
[preprocessing]
input_size = [{side}, {side}]
layout = "nchw"
{preprocessing}
[inference]
{inference}
[postprocessing]
method = "{method}"
[labels]
file = "labels.txt"
format = "{label_format}"
"""


class Blobs(torch.nn.Module):
    """Boxes the pure red, green and blue of a 64 px picture as classes 0, 1 and 2."""

    def __init__(self, method):
        super().__init__()
        self.method = method

    def forward(self, image):
        blobs = (2 * image[0] - image[0].sum(0) > 0.6).float()
        if self.method == "heatmap_peaks":
            return torch.nn.functional.avg_pool2d(blobs[None, :1], 9, 1, 4)
        rising = torch.arange(1.0, 65)
        across, down = blobs.amax(1), blobs.amax(2)
        low = torch.stack([64 - (each * (65 - rising)).amax(1) for each in (across, down)], 1)
        high = torch.stack([(each * rising).amax(1) for each in (across, down)], 1)
        score, classes = 0.9 * across.amax(1, keepdim=True), torch.arange(3.0)[:, None]
        centred = torch.cat([(low + high) / 2, high - low], 1)
        if self.method == "megadet_v5a":
            return torch.cat([centred, score, torch.eye(3)], 1).repeat(2, 1)[None]
        boxes = centred / 64 if self.method == "rtdetr_topk" else torch.cat([low, high], 1)
        return torch.cat([boxes, score, classes], 1)[None]


def write_bundle(folder, network, labels, method, preprocessing, side=64, **more):
    folder.mkdir(parents=True)
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, side, side),)
        torch.onnx.export(network.eval(), example, folder / "model.onnx", dynamo=False)
    more = {"inference": 'strategy = "single"', "label_format": "one_per_line"} | more
    fields = {"name": folder.name, "side": side, "preprocessing": preprocessing, "method": method}
    (folder / "manifest.toml").write_text(MANIFEST.format(**fields, **more))
    (folder / "labels.txt").write_text("\n".join(labels))
    return folder


def blob_detector(folder, method="yolo_e2e", fit="letterbox", extra="", **more):
    """Red is an animal, green a person and blue a vehicle."""
    labels = ["0,animal", "1,person", "2,vehicle"][: 1 if method == "heatmap_peaks" else 3]
    steps = f'method = "{fit}"\nnormalization = "unit"\npad_value = 0.447\n{extra}'
    return write_bundle(
        folder, Blobs(method), labels, method, steps, label_format="index_name_csv", **more
    )
