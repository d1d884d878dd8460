"""The stored maps of a patch model, with the files that they belong to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.records import Floats


class StoredMap(NamedTuple):
    path: str
    is_video: bool
    frame_number: int
    offset_seconds: float
    vector: Floats


_FROM = """FROM vectors JOIN frames ON frames.id = frame_id JOIN originals ON originals.id = file_id
           WHERE model_id = ? AND name = ?"""


def count(catalog: Catalog, model: int | None, name: str) -> int:
    return catalog.execute(f"SELECT count(*) {_FROM}", (model, name)).fetchone()[0]


def stored_maps(catalog: Catalog, model: int, name: str) -> Iterator[StoredMap]:
    """Each frame's vector called `name`. Unlike most vectors, they may differ in length."""
    query = f"SELECT path, is_video, number, offset_seconds, content {_FROM}"
    for path, is_video, number, seconds, content in catalog.execute(query, (model, name)):
        vector = np.frombuffer(content, "<f2").astype(np.float32)
        yield StoredMap(path, bool(is_video), number, seconds, vector)
