"""Write a 2-gigapixel orthomosaic of synthetic herds, or check what was detected in it.

    python -m benchmarks.survey_mosaic write FOLDER [strips]
    python benchmarks/timing.py wildsift survey detect FOLDER --model HERDS --project PROJECT
    python -m benchmarks.survey_mosaic check PROJECT

HERDS is a detector that was trained on the frames of `tests.survey.herds.flights`.
"""

import csv
import sys
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from scipy.spatial import KDTree

from tests.survey import herds
from tests.survey.painted import UTM_8N
from wildsift.evaluate.overlap import centres

# The patch is no multiple of a tile, so its animals meet the seams in ever new ways.
PATCH_PX, ACROSS, DOWN = 1000, 50, 40
PATCH, ANIMALS = herds.herd(0, (PATCH_PX, PATCH_PX), filled=0.1)


def write(folder: Path, strips: bool) -> None:
    """Tiles of 8 bits, or strips of 16, which take the most memory to read."""
    folder.mkdir(parents=True)
    patch = np.uint16(PATCH) * 16 if strips else PATCH
    band = np.tile(patch, (1, ACROSS, 1)).transpose(2, 0, 1)
    profile = {"width": ACROSS * PATCH_PX, "height": DOWN * PATCH_PX, "count": 3, "BIGTIFF": "YES"}
    profile |= {"dtype": patch.dtype, "tiled": not strips, "compress": "zstd", "zstd_level": 1}
    with rasterio.open(folder / "site.tif", "w", "GTiff", **profile, **UTM_8N) as dataset:
        for top in range(0, DOWN * PATCH_PX, PATCH_PX):
            dataset.write(band, window=((top, top + PATCH_PX), (0, ACROSS * PATCH_PX)))


def check(project: Path) -> None:
    corners = PATCH_PX * np.array(list(product(range(ACROSS), range(DOWN))))
    truth = (corners[:, None] + centres(ANIMALS.xyxy_px)).reshape(-1, 2)
    with (project / "detections.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    xyxy = np.float32([[row[key] for key in ("x_min", "y_min", "x_max", "y_max")] for row in rows])
    apart_px, nearest = KDTree(truth).query(centres(xyxy))
    times = np.bincount(nearest[apart_px < 15], minlength=len(truth))
    print(
        f"{len(truth):,} animals: {np.sum(times == 1):,} found once, {np.sum(times > 1):,} more "
        f"often, {np.sum(times == 0):,} missed; {np.sum(apart_px >= 15):,} false alarms"
    )


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), "strips" in sys.argv[3:])
    else:
        check(Path(sys.argv[2]))
