"""Queries on capture times that files lack, or have from elsewhere."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime

from wildsift.catalog.database import Catalog


def without_own_time(catalog: Catalog) -> dict[str, int]:
    """By path, the id of each file in which no time has been found."""
    query = "SELECT path, id FROM files WHERE camera_time IS NULL"
    return dict(catalog.execute(query))


def set_time(catalog: Catalog, file_id: int, time: datetime, *, is_imported: bool) -> None:
    """An imported time is not the picture's, which is known by what its file says."""
    text = time.replace(tzinfo=None).isoformat(timespec="seconds")
    query = "UPDATE files SET camera_time = ?, time_is_imported = ? WHERE id = ?"
    catalog.execute(query, (text, is_imported, file_id))
    if not is_imported:
        catalog.execute(
            """UPDATE pictures SET camera_time = ?
               WHERE content_hash = (SELECT content_hash FROM files WHERE id = ?)""",
            (text, file_id),
        )


def of_paths(catalog: Catalog, paths: Iterable[str]) -> sqlite3.Cursor:
    """The camera and times of those files."""
    return catalog.execute(
        """SELECT originals.id, originals.path, camera, camera_time, captured_at, time_is_imported
           FROM json_each(?) CROSS JOIN originals ON originals.path = value
           JOIN deployments ON deployments.id = deployment_id ORDER BY originals.path""",
        (json.dumps(list(paths)),),
    )


def undated(catalog: Catalog) -> list[sqlite3.Row]:
    """The `count` and first `path` of files that record no time, by whether each `has_borrowed`."""
    return catalog.execute(
        """SELECT captured_at NOTNULL AS has_borrowed, count(*) AS count, min(path) AS path
           FROM originals WHERE camera_time IS NULL AND width_px NOTNULL GROUP BY 1"""
    ).fetchall()
