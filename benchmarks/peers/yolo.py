"""MegaDetector v6-compact's network, YOLOv10n, at 640 px in ONNX Runtime, with random weights.

Each file is decoded in full and letterboxed. As in Ultralytics' predictor with an exported
network, files go one at a time into a square input, with all cores on the network. With
--tuned, each core takes its own files, which overlaps decoding, and the input is 640 x 480.
With --speciesnet, SpeciesNet's network, EfficientNetV2-M at 480 px with random weights, then sees
one crop of each frame.
Boxes are not post-processed, and PyTorch is imported only on the first run, for the export.
"""

import itertools
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

# isort: split
import cv2
import numpy as np
import onnxruntime

CACHE = Path(tempfile.gettempdir()) / "wildsift-peers"
WIDTH_PX = 640
PADDING_GREY = 114
CROP_PX = 480


def exported(height_px: int) -> Path:
    path = CACHE / f"yolov10n-{WIDTH_PX}x{height_px}.onnx"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        os.environ["YOLO_CONFIG_DIR"] = str(CACHE)
        import torch
        from ultralytics import YOLO
        from ultralytics.nn.tasks import DetectionModel

        torch.manual_seed(0)
        yolo = YOLO("yolov10n.yaml")
        settings = yolo.model.args
        yolo.model = DetectionModel("yolov10n.yaml", nc=3, verbose=False)
        yolo.model.args, yolo.model.task = settings, "detect"
        # Untrained activations fade to denormal numbers, which are slow, unless normalised.
        for module in yolo.model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        yolo.model.train()(torch.rand(2, 3, height_px, WIDTH_PX))
        yolo.model.pt_path = str(CACHE / "exporting.pt")
        Path(yolo.export(format="onnx", imgsz=(height_px, WIDTH_PX), device="cpu")).replace(path)
    return path


def exported_classifier() -> Path:
    path = CACHE / f"efficientnetv2-m-{CROP_PX}.onnx"
    if not path.exists():
        import timm
        import torch

        network = timm.create_model("tf_efficientnetv2_m", num_classes=2498)
        for module in network.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        pixels = torch.rand(2, 3, CROP_PX, CROP_PX)
        with torch.no_grad():
            network.train()(pixels)
        torch.onnx.export(network.eval(), pixels[:1], path, input_names=["images"])
    return path


def letterbox(bgr: np.ndarray, height_px: int) -> np.ndarray:
    scale = min(WIDTH_PX / bgr.shape[1], height_px / bgr.shape[0])
    width, height = round(bgr.shape[1] * scale), round(bgr.shape[0] * scale)
    canvas = np.full((height_px, WIDTH_PX, 3), PADDING_GREY, np.uint8)
    top, left = (height_px - height) // 2, (WIDTH_PX - width) // 2
    canvas[top : top + height, left : left + width] = cv2.resize(bgr, (width, height))
    return cv2.dnn.blobFromImage(canvas, 1 / 255, swapRB=True)


def frames(path: Path) -> Iterator[np.ndarray]:
    """A photo, or two frames a second of a video, all of whose frames are decoded."""
    if path.suffix != ".mp4":
        yield cv2.imread(str(path))
        return
    video = cv2.VideoCapture(str(path))
    step = round(video.get(cv2.CAP_PROP_FPS) / 2)
    for number in itertools.count():
        decoded, bgr = video.read()
        if not decoded:
            return
        if number % step == 0:
            yield bgr


def main() -> None:
    parser = harness.command_line(__doc__)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--speciesnet", action="store_true")
    arguments = parser.parse_args()
    height_px, files_at_once = (480, harness.CORES) if arguments.tuned else (WIDTH_PX, 1)

    onnxruntime.disable_telemetry_events()
    cv2.setNumThreads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = harness.CORES // files_at_once
    session = onnxruntime.InferenceSession(exported(height_px), options, ["CPUExecutionProvider"])

    classifier = arguments.speciesnet and onnxruntime.InferenceSession(
        exported_classifier(), options, ["CPUExecutionProvider"]
    )

    def score(bgr: np.ndarray) -> float:
        if classifier:
            crop = bgr[: bgr.shape[0] // 3, : bgr.shape[1] // 3]
            batch = cv2.dnn.blobFromImage(crop, 1 / 255, (CROP_PX, CROP_PX), swapRB=True)
            classifier.run(None, {"images": batch})
        return float(session.run(None, {"images": letterbox(bgr, height_px)})[0][0, 4:].max())

    def top_score(path: Path) -> float:
        return max(map(score, frames(path)))

    with ThreadPoolExecutor(files_at_once) as pool:
        harness.run(arguments, lambda paths: pool.map(top_score, paths))


if __name__ == "__main__":
    main()
