"""Find the text that a camera prints on its frames, whose clock would pass for movement."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from wildsift.records import Pixels


@dataclass(frozen=True)
class Banner:
    band: float = 0.1  # of the height, at the top and bottom: the tallest banner seen is 0.07
    contrast: int = 130  # grey levels between neighbours: print has it, scenery seldom does
    persistence: float = 0.7  # share of frames with such an edge: sunlit scenery comes and goes
    line: float = 0.15  # of the width: a line of text is wider, and a logo narrower


def banner_mask(frames: Sequence[Pixels], side_px: int) -> NDArray[np.bool_]:
    """Where one camera's frames, squeezed to a square, carry print.

    A line of text is masked from side to side, because its fields come and go. The rest of the
    frame's edge is left, so that an animal there is seen.
    """
    band = round(Banner.band * side_px)
    edges = np.zeros((2, band, side_px))
    for pixels in frames:
        rows = max(1, round(Banner.band * len(pixels)))
        for count, strip in zip(edges, (pixels[:rows], pixels[-rows:]), strict=True):
            grey = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
            steep = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, None) > Banner.contrast
            steep = steep.astype(np.float32)
            count += cv2.resize(steep, (side_px, band), interpolation=cv2.INTER_AREA) > 0
    mask = np.zeros((side_px, side_px), np.uint8)
    mask[:band], mask[-band:] = edges > Banner.persistence * len(frames)
    # A word is a run of such edges, where a glint in the scenery stands alone.
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, side_px // 32 + 1), np.uint8))
    mask[mask.mean(axis=1) > Banner.line] = 1
    return cv2.dilate(mask, np.ones((3, side_px // 16 + 1), np.uint8)) > 0
