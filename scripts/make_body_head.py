"""Train the head that tells an animal's body from what is around it.

    python -m scripts.make_body_head TRAP

It learns from the boxes of TRAP/night (Caltech Camera Traps, Beery et al. 2018, CDLA-Permissive).
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from wildsift.identify.body import HEAD_FILE, locating_features
from wildsift.media.stills import decode_still
from wildsift.models.logistic import regression
from wildsift.records import Floats, Values
from wildsift.sift.locator import cell_middles

LEAST_SIDE_PX = 40
ROUNDS = 4


def close_looks(trap: Path) -> Iterator[tuple[Floats, Values]]:
    """The features of a window around each of some animals, and its box as shares of that."""
    features, random = locating_features(), np.random.default_rng(0)
    with (trap / "night.csv").open(encoding="utf-8") as sheet:
        boxed = [row for row in csv.DictReader(sheet) if row["x"]]
    large = [
        row for row in boxed if min(float(row["width"]), float(row["height"])) >= LEAST_SIDE_PX
    ]
    for row in large[::2]:
        pixels = decode_still((trap / "night" / row["file"]).read_bytes()).pixels
        x, y, width, height = (float(row[key]) for key in ("x", "y", "width", "height"))
        box = np.array([x, y, x + width, y + height])
        margins = np.array([-width, -height, width, height]) * random.uniform(0.05, 0.6, 4)
        window = (box + margins).clip(0, np.tile(pixels.shape[1::-1], 2)).round().astype(int)
        shares = (box - np.tile(window[:2], 2)) / np.tile(window[2:] - window[:2], 2)
        yield features(pixels[window[1] : window[3], window[0] : window[2]]), shares


def trained(features: Floats, boxes: Values) -> dict[str, Floats]:
    """A box's middle is body at first, and then whatever in the box the head takes for it."""
    cells = np.moveaxis(features, 1, -1)
    middles, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    out = np.abs(cell_middles(*cells.shape[1:3]) - middles[:, None, None]) / halves[:, None, None]
    inside, outside = out.max(axis=-1) < 1, out.max(axis=-1) > 1.1
    body, ground = np.linalg.norm(out, axis=-1) < 0.5, outside
    for _ in range(ROUNDS):
        # Both weigh the same in each cell, or the head learns that animals are in the middle.
        shared = np.minimum(body.sum(axis=0), ground.sum(axis=0))
        weights = sum(each * shared / np.maximum(each.sum(axis=0), 1) for each in (body, ground))
        used = weights > 0
        head = regression(0.0003).fit(cells[used], body[used], weights[used])
        logits = cells @ head.coef_[0] + head.intercept_
        body, ground = inside & (logits > 1), outside | (logits < -1.5)
    return {"weight": head.coef_[0].astype(np.float32), "bias": head.intercept_.astype(np.float32)}


if __name__ == "__main__":
    all_features, all_boxes = map(np.array, zip(*close_looks(Path(sys.argv[1])), strict=True))
    save_file(trained(all_features, all_boxes), HEAD_FILE)
