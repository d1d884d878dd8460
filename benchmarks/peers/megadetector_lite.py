"""zamba's MegaDetectorLite, with the real weights from its wheel, through its own interface."""

from collections.abc import Iterator
from pathlib import Path

import harness

# isort: split
import numpy as np
import torch
from PIL import Image
from zamba.object_detection.yolox.megadetector_lite_yolox import MegadetectorLiteYoloX

# Far below zamba's 0.25, so that weak detections also rank files.
CONFIDENCE = 0.001


def main() -> None:
    arguments = harness.command_line(__doc__).parse_args()
    torch.set_num_threads(harness.CORES)
    detector = MegadetectorLiteYoloX(config={"confidence": CONFIDENCE, "device": "cpu"})

    def score(paths: list[Path]) -> Iterator[float]:
        for path in paths:
            _, scores = detector.detect_image(np.asarray(Image.open(path).convert("RGB")))
            yield float(scores.max(initial=0))

    harness.run(arguments, score)


if __name__ == "__main__":
    main()
