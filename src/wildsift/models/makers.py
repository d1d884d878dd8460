"""How the makers of a species classifier apply it, which a bundle's manifest does not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wildsift.formats.traps.detections import Confidence
from wildsift.models.preprocessing import UNSMOOTHED
from wildsift.names import class_key
from wildsift.records import Pixels


@dataclass(frozen=True)
class Maker:
    """The defaults are for a classifier of unknown make, and its crop is Sparrow's.

    `sure` is the probability above which a class or a group is named on a sure box, and
    `sure_alone` the one for a class anywhere else. `interpolation` replaces the manifest's.
    """

    name: str = ""
    window: Literal["rounded", "truncated", "square"] = "rounded"
    interpolation: str | None = None
    least_box_score: float = Confidence.sure
    boxes_per_frame: int = 1
    sure: float = 0.5
    sure_alone: float = 0.5
    averages_logits: bool = False

    def cut(self, pixels: Pixels, box_xyxy_shares: Sequence[float]) -> Pixels:
        """The part of a frame that the classifier is shown for a box. It is never empty."""
        height, width = pixels.shape[:2]
        sides = (width, height) * 2
        left, top, right, bottom = (a * b for a, b in zip(box_xyxy_shares, sides, strict=True))
        if self.window == "square":  # as far as the frame allows
            wider = int(max((bottom - top) - (right - left), 0) / 2)
            taller = int(max((right - left) - (bottom - top), 0) / 2)
            corners = left - wider, top - taller, right + wider, bottom + taller
        elif self.window == "truncated":
            corners = left, top, int(left) + int(right - left), int(top) + int(bottom - top)
        else:
            corners = left + 0.5, top + 0.5, right + 0.5, bottom + 0.5
        x_min, y_min, x_max, y_max = (max(int(each), 0) for each in corners)
        x_min, y_min = min(x_min, width - 1), min(y_min, height - 1)
        return pixels[y_min : max(y_max, y_min + 1), x_min : max(x_max, x_min + 1)]


# From speciesnet 5.0.6: classifier.py, constants.py and ensemble_prediction_combiner.py.
SPECIESNET = Maker(
    "speciesnet",
    window="truncated",
    interpolation=UNSMOOTHED,
    least_box_score=0.1,
    boxes_per_frame=10,
    sure=0.65,
    sure_alone=0.8,
)
# From DeepFaune's detectTools.py, classifTools.py and predictTools.py, and its window's default.
DEEPFAUNE = Maker(
    "deepfaune",
    window="square",
    interpolation="bicubic",
    sure=0.8,
    sure_alone=0.8,
    averages_logits=True,
)
MAKERS = {maker.name: maker for maker in (Maker(), SPECIESNET, DEEPFAUNE)}


def maker_of(bundle_id: str, labels: Sequence[str]) -> Maker:
    """By a bundle's name, or else by a class that only its maker has."""
    name = class_key(bundle_id).replace(" ", "")
    if SPECIESNET.name in name or any(label.endswith(";;;;;;blank") for label in labels):
        return SPECIESNET
    if DEEPFAUNE.name in name or "micromammal" in labels:
        return DEEPFAUNE
    return Maker()
