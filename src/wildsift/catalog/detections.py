"""A project's store of what detectors saw, by pixels, so that no frame costs them twice.

It is a file of its own because the threads of a run write to it. Deleting it loses only time.
"""

import json
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from wildsift.records import Boxes, Pixels

DETECTIONS_FILE = "detections.sqlite"


def remembered(
    detect: Callable[[Pixels], Boxes], version: str, project: Path
) -> Callable[[Pixels], Boxes]:
    """`detect`, called only for pixels that this version of it has not seen."""
    turn = threading.Lock()

    def execute(query: str, *values: str) -> Any:
        with (
            turn,
            suppress(sqlite3.Error),  # the catalog will report a full or failing drive
            closing(sqlite3.connect(project / DETECTIONS_FILE, isolation_level=None)) as store,
        ):
            store.execute("PRAGMA synchronous = OFF")
            store.execute("CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, boxes TEXT)")
            return store.execute(query, values).fetchone()

    def recall(pixels: Pixels) -> Boxes:
        key = xxhash.xxh3_128(f"{version} {pixels.shape}".encode())
        key.update(np.ascontiguousarray(pixels).data)
        if row := execute("SELECT boxes FROM seen WHERE key = ?", key.hexdigest()):
            corners, labels, scores = json.loads(row[0])
            xyxy = np.array(corners, np.float32).reshape(-1, 4)
            return Boxes(xyxy, np.array(labels, str), np.array(scores, np.float32))
        boxes = detect(pixels)
        columns = [column.tolist() for column in (boxes.xyxy_px, boxes.labels, boxes.scores)]
        execute("REPLACE INTO seen VALUES (?, ?)", key.hexdigest(), json.dumps(columns))
        return boxes

    return recall
