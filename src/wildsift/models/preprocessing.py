"""Turn a frame into the square of pixels that a network was evaluated on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from wildsift.records import Pixels

MAX_SIDE_PX = 4096
UNSMOOTHED = "cv2_bilinear"
"""Sparrow's name for bilinear interpolation that does not smooth, as Pillow's does."""


@dataclass(frozen=True)
class Preprocessing:
    """A network's input, in the terms of timm's `pretrained_cfg`.

    The frame is scaled to `side_px / crop_pct` and its middle is cut out. `crop_mode` says which
    sides get that length: the shorter (`center`), both (`squash`), or the longer, with padding
    (`border`). `mean` and `std` are on the scale 0 to 1.
    """

    side_px: int
    crop_pct: float = 0.875
    crop_mode: str = "center"
    interpolation: str = "bilinear"
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    def __post_init__(self) -> None:
        if not (
            0 < self.side_px <= MAX_SIDE_PX
            and 0.1 <= self.crop_pct <= 2
            and self.crop_mode in ("center", "squash", "border")
            and self.interpolation.upper() in (UNSMOOTHED.upper(), *Image.Resampling.__members__)
            and len(self.mean) == len(self.std) == 3
            and min(self.std) > 0
        ):
            raise ValueError(f"impossible {self}")

    def updated(self, config: Mapping[str, Any]) -> "Preprocessing":
        """This, with whichever of its fields, or of timm's `input_size`, `config` has."""
        given = {name: config.get(name) or value for name, value in vars(self).items()}
        return Preprocessing(
            side_px=int(config["input_size"][-1] if "input_size" in config else given["side_px"]),
            crop_pct=float(given["crop_pct"]),
            crop_mode=str(given["crop_mode"]),
            interpolation=str(given["interpolation"]),
            mean=tuple(map(float, given["mean"])),
            std=tuple(map(float, given["std"])),
        )

    @property
    def scaled_px(self) -> int:
        return math.floor(self.side_px / self.crop_pct)

    @property
    def geometry(self) -> tuple[object, ...]:
        """Equal for two preprocessings when `apply` gives the same pixels."""
        padding = self.mean if self.crop_mode == "border" or self.crop_pct > 1 else None
        return self.side_px, self.scaled_px, self.crop_mode, self.interpolation, padding

    def apply(self, image: Image.Image) -> Pixels:
        """The pixels that timm's transform gives, resampling only the part that it keeps."""
        width, height = image.size
        short, long = sorted(image.size)
        if self.crop_mode == "squash":
            scaled = [self.scaled_px] * 2
        elif self.crop_mode == "border":
            scaled = [max(round(side * self.scaled_px / long), 1) for side in image.size]
        else:
            scaled = [int(side * self.scaled_px / short) for side in image.size]
        kept_x, kept_y = (min(side, self.side_px) for side in scaled)
        left, top = round((scaled[0] - kept_x) / 2), round((scaled[1] - kept_y) / 2)
        box = (
            left * width / scaled[0],
            top * height / scaled[1],
            (left + kept_x) * width / scaled[0],
            (top + kept_y) * height / scaled[1],
        )
        if self.interpolation == UNSMOOTHED:
            whole = Image.fromarray(cv2.resize(np.asarray(image), (scaled[0], scaled[1])))
            kept = whole.crop((left, top, left + kept_x, top + kept_y))
        else:
            kept = image.resize((kept_x, kept_y), Image.Resampling[self.interpolation.upper()], box)
        if min(kept.size) == self.side_px:
            return np.asarray(kept)
        padded = Image.new("RGB", (self.side_px,) * 2, tuple(round(255 * v) for v in self.mean))
        padded.paste(kept, ((self.side_px - kept_x) // 2, (self.side_px - kept_y) // 2))
        return np.asarray(padded)
