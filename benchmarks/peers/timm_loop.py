"""The plain loop: full Pillow decode and ResNet-50 in eager PyTorch, scoring lynx."""

from collections.abc import Iterator
from pathlib import Path

import harness

# isort: split
import timm
import torch
from PIL import Image

LYNX_CLASS = 287
BATCH_SIZE = 8


def main() -> None:
    arguments = harness.command_line(__doc__).parse_args()
    torch.set_num_threads(harness.CORES)
    model = timm.create_model("resnet50.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))

    @torch.inference_mode()
    def score(paths: list[Path]) -> Iterator[float]:
        for start in range(0, len(paths), BATCH_SIZE):
            images = (Image.open(path).convert("RGB") for path in paths[start : start + BATCH_SIZE])
            batch = torch.stack([transform(image) for image in images])
            yield from model(batch).softmax(1)[:, LYNX_CLASS].tolist()

    harness.run(arguments, score)


if __name__ == "__main__":
    main()
