"""Queries that store what other tools say."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from wildsift.catalog.database import Catalog


def add_taxa(catalog: Catalog, scientific_names: Mapping[str, str]) -> None:
    catalog.executemany("REPLACE INTO taxa VALUES (?, ?)", scientific_names.items())


def keep_rows(catalog: Catalog, content_hash: str, rows: Mapping[str, Any]) -> None:
    catalog.execute("REPLACE INTO package_rows VALUES (?, ?)", (content_hash, json.dumps(rows)))


def paths_and_times(catalog: Catalog, file_ids: Iterable[int]) -> list[tuple[int, str, str | None]]:
    """The id, path and camera time of each of those files."""
    query = """SELECT files.id, files.path, camera_time
               FROM json_each(?) CROSS JOIN files ON files.id = value"""
    return [tuple(row) for row in catalog.execute(query, (json.dumps(list(file_ids)),))]


def ids_of_copied(catalog: Catalog) -> dict[str, int]:
    """By path, the files that have a duplicate."""
    query = "SELECT path, id FROM originals WHERE id IN (SELECT duplicate_of FROM files)"
    return dict(catalog.execute(query))


def count_unjudged(catalog: Catalog, model: int) -> int:
    """How many of the files that count have no prediction by a model."""
    return catalog.execute(
        """SELECT count(*) FROM originals WHERE NOT EXISTS (
               SELECT 1 FROM frames JOIN predictions ON frames.id = frame_id
               WHERE file_id = originals.id AND model_id = ?)""",
        (model,),
    ).fetchone()[0]


def hash_listed(catalog: Catalog) -> None:
    """Files that are only listed have no content, so their labels hold on to their paths."""
    catalog.execute("UPDATE files SET content_hash = head_hash WHERE content_hash IS NULL")


def set_frame_rate(catalog: Catalog, file_id: int, frame_rate: float | None) -> None:
    """Keep a video's frame rate if none is known."""
    query = "UPDATE files SET frame_rate = coalesce(frame_rate, ?) WHERE id = ?"
    catalog.execute(query, (frame_rate, file_id))


def forget_predictions(catalog: Catalog, model: int, file_id: int) -> None:
    for table in ("predictions", "boxes"):
        catalog.execute(
            f"""DELETE FROM {table}
                WHERE model_id = ? AND frame_id IN (SELECT id FROM frames WHERE file_id = ?)""",
            (model, file_id),
        )
