"""Object detectors of the DETR family from Hugging Face, by name or from a folder."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from wildsift.errors import ModelError
from wildsift.extras import DETECTORS
from wildsift.media.header import hash_file
from wildsift.models.batching import Engine
from wildsift.models.bundle_detector import corners_of
from wildsift.models.engine import Recipe, load_engine
from wildsift.models.logistic import sigmoid, softmax
from wildsift.models.weights import cached, check_whole, download
from wildsift.parallel import once
from wildsift.records import Boxes, Pixels

if TYPE_CHECKING:
    import torch

_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_PINNED_REVISIONS = {"facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"}
_ASPECTS = (9 / 16, 3 / 4, 1, 4 / 3, 16 / 9)  # each is compiled once, so frames take the nearest
_STRIDE_PX = 32


def is_hub_name(name: str) -> bool:
    """Whether `name` has the form OWNER/MODEL, and is not a path on disk."""
    return bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)) and not Path(name).exists()


class HubDetector:
    """`side_px` replaces the shorter side that the model's own preprocessing asks for."""

    def __init__(self, name: str, side_px: int | None = None) -> None:
        DETECTORS.require(f"The detector {name}")
        self.name = name
        self._local = local = Path(name).is_dir()
        self._folder = Path(name) if local else _download(name)
        try:
            config, self._input = (json.loads((self._folder / f).read_bytes()) for f in _FILES[:2])
            if not config["architectures"][0].endswith("ForObjectDetection"):
                raise ValueError(config["architectures"][0])
            names = {int(index): str(label) for index, label in config["id2label"].items()}
            size = self._input["size"]
            size = size if isinstance(size, dict) else {"shortest_edge": size}
            self._keeps_aspect = "shortest_edge" in size
            side_px = side_px or int(size.get("shortest_edge") or size["height"])
            revision = hash_file(self._folder / _FILES[2]) if local else self._folder.name
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(
                f"{name} is not an object detector with {', '.join(_FILES)} ({error}); "
                "name one such as facebook/detr-resnet-50."
            ) from error
        self.class_names = [names.get(index, "N/A") for index in range(max(names) + 1)]
        self.version = f"{revision} {side_px}"
        self.min_size_wh = side_px, side_px
        self._engines = {aspect: self._lazy_engine(aspect) for aspect in _ASPECTS}

    def __call__(self, pixels: Pixels) -> Boxes:
        height, width = pixels.shape[:2]
        aspect = min(_ASPECTS, key=lambda each: abs(np.log(each * height / width)))
        aspect = aspect if self._keeps_aspect else 1
        size_wh = self._size_wh(aspect)
        method = cv2.INTER_AREA if width > size_wh[0] else cv2.INTER_LINEAR
        scaled = cv2.resize(pixels, size_wh, interpolation=method)
        logits, centred = (output[0] for output in self._engines[aspect]()(scaled[None]))
        if logits.shape[1] > len(self.class_names):  # the last class is "no object"
            scores = softmax(logits)[:, :-1]
        else:
            scores = sigmoid(logits)
        corners = corners_of(centred)
        xyxy_px = (corners.clip(0, 1) * [width, height, width, height]).astype(np.float32)
        return Boxes(xyxy_px, np.array(self.class_names)[scores.argmax(1)], scores.max(1))

    def _size_wh(self, aspect: float) -> tuple[int, int]:
        sides = self.min_size_wh[0] * np.array([max(aspect, 1), max(1 / aspect, 1)])
        return tuple((np.round(sides / _STRIDE_PX).astype(int) * _STRIDE_PX).tolist())

    def _lazy_engine(self, aspect: float) -> Callable[[], Engine]:
        width, height = self._size_wh(aspect)
        recipe = Recipe(f"detector {self.version}", self._module, (height, width, 3))
        return once(lambda: load_engine(recipe))

    def _module(self) -> "torch.nn.Module":
        import torch
        import transformers

        from wildsift.models.pixel_input import PixelInput

        if not self._local:
            check_whole(self._folder / _FILES[2])
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        steps = self._input
        normalises = steps.get("do_normalize", True)
        scaling = (steps["image_mean"], steps["image_std"]) if normalises else ([0] * 3, [1] * 3)

        class Network(torch.nn.Module):
            def __init__(self, folder: Path) -> None:
                super().__init__()
                self.input = PixelInput(*scaling)
                self.network = transformers.AutoModelForObjectDetection.from_pretrained(
                    folder, use_safetensors=True, attn_implementation="eager"
                )

            def forward(self, pixels: torch.Tensor) -> Any:
                outputs = self.network(pixel_values=self.input(pixels))
                return outputs.logits, outputs.pred_boxes

        return Network(self._folder)


def _download(name: str) -> Path:
    """The folder of a model's files, fetched only if they are not on disk."""
    revision = _PINNED_REVISIONS.get(name, "main")
    for file in _FILES:
        on_disk = None
        with suppress(ValueError):  # a malformed name, which the download then reports
            on_disk = cached(name, file, revision)
        path = on_disk or download(name, file, revision)
    return path.parent
