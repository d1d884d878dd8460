"""The figures that a detector's card gives for the frames that were held out of its training."""

from collections.abc import Sequence

import numpy as np

from wildsift.evaluate import boxes as evaluation


def held_out_figures(
    scenes: Sequence[evaluation.Scene], threshold: float, radius_px: float | None
) -> dict[str, float]:
    curve = evaluation.curve(evaluation.pair(scenes, radius_px))
    at = np.searchsorted(curve.confidence, threshold)
    return {
        "images": len(scenes),
        "animals": sum(len(scene.truth) for scene in scenes),
        "ap50": evaluation.mean_ap50(scenes, radius_px),
        "precision": float(np.nan_to_num(curve.precision[at])),
        "recall": float(np.nan_to_num(curve.recall[at])),
    }
