"""Queries for training: the labelled files, and the frames' cached embeddings."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog.database import Catalog


def file_count(catalog: Catalog) -> int:
    return catalog.execute("SELECT count(*) FROM originals").fetchone()[0]


def sound_files(catalog: Catalog, paths: Sequence[str]) -> list[sqlite3.Row]:
    """Those of `paths` that count and are not known to be damaged, with their `camera`."""
    return catalog.execute(
        """SELECT originals.*, camera FROM json_each(?) AS wanted
           CROSS JOIN originals ON originals.path = wanted.value
           JOIN deployments ON deployments.id = deployment_id
           WHERE problem IS NULL AND content_hash IS NOT NULL
               AND (is_video OR width_px IS NOT NULL)""",
        (json.dumps(list(paths)),),
    ).fetchall()


def forget_if_replaced(catalog: Catalog, folder: Path) -> None:
    """Empty a folder's own cache if none of its files is left as it was."""
    for path, size_bytes in catalog.execute("SELECT path, size_bytes FROM files").fetchall():
        if (
            size_bytes
            and (folder / path).is_file()
            and (folder / path).stat().st_size == size_bytes
        ):
            return
    catalog.execute("DELETE FROM files")
