"""Queries on what compared networks made of each frame."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog.database import Catalog

FILE_SCORES = np.dtype(
    [("file_id", "i8"), ("probability", "f8"), ("rank", "i4"), ("seconds", "f8")]
)


class Ranked(NamedTuple):
    """One network's view of one frame, as the table `rankings` describes it."""

    target_probability: float
    target_rank: int
    top_five: list[tuple[str, float]]
    seconds: float


def add(catalog: Catalog, model: int, frame: int, ranked: Ranked) -> None:
    top_five = json.dumps(ranked.top_five, separators=(",", ":"))
    catalog.execute(
        "REPLACE INTO rankings VALUES (?, ?, ?, ?, ?, ?)",
        (model, frame, ranked.target_probability, ranked.target_rank, top_five, ranked.seconds),
    )


def file_scores(catalog: Catalog, model: int) -> NDArray[np.void]:
    """`FILE_SCORES` for each file that a model has scored, by id. A video's are its best."""
    rows = catalog.execute(
        """SELECT file_id, max(target_probability), min(target_rank), avg(seconds)
           FROM rankings JOIN frames ON frames.id = frame_id
           WHERE model_id = ? GROUP BY file_id ORDER BY file_id""",
        (model,),
    )
    return np.fromiter(map(tuple, rows), FILE_SCORES)
