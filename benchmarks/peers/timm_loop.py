"""The plain loop: full Pillow decode and ResNet-50 in eager PyTorch, on a GPU if there is one.

`--tuned` decodes in a process on every core, and gives the GPU larger batches in half precision.
The weights are random, which takes the same time.
"""

from collections.abc import Iterator
from pathlib import Path

import harness

# isort: split
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader

LYNX_CLASS = 287


def main() -> None:
    parser = harness.command_line(__doc__)
    parser.add_argument("--tuned", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(harness.CORES)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = timm.create_model("resnet50.a1_in1k").eval().to(device)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    batch_size, workers = (32, harness.CORES) if arguments.tuned else (8, 0)

    def decode(paths: list[Path]) -> torch.Tensor:
        return torch.stack([transform(Image.open(path).convert("RGB")) for path in paths])

    @torch.inference_mode()
    def score(paths: list[Path]) -> Iterator[float]:
        for batch in DataLoader(paths, batch_size, num_workers=workers, collate_fn=decode):
            with torch.autocast(device, enabled=arguments.tuned):
                yield from model(batch.to(device)).softmax(1)[:, LYNX_CLASS].tolist()

    harness.run(arguments, score)


if __name__ == "__main__":
    main()
