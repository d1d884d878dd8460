"""Queries on files that are no longer where they were."""

import sqlite3
from collections.abc import Iterable

from wildsift.catalog.database import Catalog


def last_file_id(catalog: Catalog) -> int:
    return catalog.execute("SELECT coalesce(max(id), 0) FROM files").fetchone()[0]


def traits(catalog: Catalog) -> list[sqlite3.Row]:
    """What can show that two files hold one picture, for those that are there or only away."""
    return catalog.execute(
        """SELECT id, path, is_video, size_bytes, modified_ns, head_hash, image_head_hash,
               content_hash, camera_time, serial, duplicate_of, away
           FROM files WHERE NOT missing OR away"""
    ).fetchall()


def move(catalog: Catalog, file_id: int, path: str) -> None:
    """Give a file, with all that is known of it, the path at which it was just listed afresh."""
    catalog.execute("DELETE FROM files WHERE path = ?", (path,))
    query = "UPDATE files SET path = ?, missing = 0, away = 0 WHERE id = ?"
    catalog.execute(query, (path, file_id))
    catalog.execute(
        """UPDATE pictures SET path = ?
           WHERE content_hash = (SELECT content_hash FROM files WHERE id = ?)""",
        (path, file_id),
    )


def mark_missing(catalog: Catalog, file_ids: Iterable[int], *, away: bool = False) -> None:
    """Files that are only `away` stay among the records."""
    query = "UPDATE files SET missing = 1, away = ? WHERE id = ?"
    catalog.executemany(query, ((away, file_id) for file_id in file_ids))


def away(catalog: Catalog) -> dict[str, int]:
    """By path, the id of each file whose folder was taken away."""
    return dict(catalog.execute("SELECT path, id FROM files WHERE away ORDER BY path"))
