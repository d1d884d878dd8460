"""SAHI with YOLO11n, with random weights, in 640 px slices that overlap by a fifth.

The peer is given every advantage that costs no code: all cores, a reduced-scale JPEG decode, no
extra pass over the whole frame, and no boxes to merge. With --onnx it runs in ONNX Runtime.
"""

import os
import tempfile
from pathlib import Path

import harness

CACHE = Path(tempfile.gettempdir()) / "wildsift-peers"
CACHE.mkdir(exist_ok=True)
os.environ["YOLO_CONFIG_DIR"] = str(CACHE)
os.environ["OMP_NUM_THREADS"] = str(harness.CORES)

import torch  # noqa: E402
from PIL import Image  # noqa: E402
from sahi import AutoDetectionModel  # noqa: E402
from sahi.predict import get_sliced_prediction  # noqa: E402
from ultralytics import YOLO  # noqa: E402
from ultralytics.nn.tasks import DetectionModel  # noqa: E402

SLICE_PX = 640


def weights(onnx: bool) -> Path:
    path = CACHE / "yolo11n-random.pt"
    if not path.exists():
        torch.manual_seed(0)
        network = DetectionModel("yolo11n.yaml", nc=1, verbose=False)
        # Untrained activations fade to denormal numbers, which are slow, unless normalised.
        for module in network.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        network.train()(torch.rand(2, 3, SLICE_PX, SLICE_PX))
        torch.save({"model": network, "train_args": {"task": "detect"}}, path)
    if onnx and not path.with_suffix(".onnx").exists():
        YOLO(path).export(format="onnx", imgsz=SLICE_PX, device="cpu")
    return path.with_suffix(".onnx") if onnx else path


def main() -> None:
    parser = harness.command_line(__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--onnx", action="store_true")
    arguments = parser.parse_args()
    if arguments.onnx:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    model = AutoDetectionModel.from_pretrained(
        "ultralytics",
        str(weights(arguments.onnx)),
        confidence_threshold=0.999,
        device="cpu",
        image_size=SLICE_PX,
    )
    model.perform_inference(torch.zeros(SLICE_PX, SLICE_PX, 3, dtype=torch.uint8).numpy())
    torch.set_num_threads(harness.CORES)  # Ultralytics has just left one core idle.

    def count(path: Path) -> float:
        image = Image.open(path)
        size = round(image.width * arguments.scale), round(image.height * arguments.scale)
        image.draft("RGB", size)
        found = get_sliced_prediction(
            image.resize(size), model, SLICE_PX, SLICE_PX, perform_standard_pred=False, verbose=0
        )
        return len(found.object_prediction_list)

    harness.run(arguments, lambda paths: map(count, paths))


if __name__ == "__main__":
    main()
