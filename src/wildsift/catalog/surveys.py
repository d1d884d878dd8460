"""Queries on aerial surveys: the detectors in use, their boxes, camera poses, audit findings."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.media.georeference import Georeference
from wildsift.media.pose import Pose
from wildsift.records import Boxes


def set_active(catalog: Catalog, cards: Mapping[int, dict[str, Any]]) -> None:
    """Name, by id, the models whose boxes are now the survey's detections."""
    settings.SURVEY_MODELS.set(catalog, list(cards.items()))


def active(catalog: Catalog) -> dict[int, dict[str, Any]]:
    return dict(settings.SURVEY_MODELS.get(catalog))


def photos(catalog: Catalog) -> Iterator[sqlite3.Row]:
    """The photos that count, by path, each with what `pose` and `georeference` need."""
    return catalog.execute(
        """SELECT originals.*, recorded, logged, outline_px, georeference FROM originals
           LEFT JOIN poses ON id = poses.file_id LEFT JOIN mosaics ON id = mosaics.file_id
           WHERE NOT is_video ORDER BY path"""
    )


def passed_over(catalog: Catalog) -> list[sqlite3.Row]:
    """The `path` and `is_video` of the copies and videos, which a survey does not search."""
    return catalog.execute(
        """SELECT path, is_video FROM files
           WHERE NOT missing AND (is_video OR duplicate_of IS NOT NULL) ORDER BY path"""
    ).fetchall()


def boxes(catalog: Catalog, model: int, file_id: int) -> Boxes | None:
    """A model's boxes on a photo, best first; None if it has not searched the photo."""
    rows = catalog.execute(
        """SELECT boxes.label, score, x_min, y_min, x_max, y_max
           FROM frames JOIN predictions ON frames.id = predictions.frame_id
           LEFT JOIN boxes USING (frame_id, model_id)
           WHERE file_id = ? AND model_id = ? ORDER BY score DESC, boxes.id""",
        (file_id, model),
    ).fetchall()
    if not rows:
        return None
    rows = [row for row in rows if row[0] is not None]
    numbers = np.array([row[1:] for row in rows], np.float32).reshape(-1, 5)
    return Boxes(numbers[:, 1:], np.array([row[0] for row in rows], np.str_), numbers[:, 0])


def pose(photo: sqlite3.Row) -> Pose:
    recorded, logged = (Pose(**json.loads(photo[name] or "{}")) for name in ("recorded", "logged"))
    return recorded.overridden_by(logged)


def set_recorded_pose(catalog: Catalog, file_id: int, recorded: Pose) -> None:
    catalog.execute(
        "INSERT INTO poses (file_id, recorded) VALUES (?1, ?2) "
        "ON CONFLICT DO UPDATE SET recorded = ?2",
        (file_id, json.dumps(asdict(recorded))),
    )


def set_logged_poses(catalog: Catalog, logged: Mapping[int, Pose]) -> None:
    """Store a log's poses by file id. Those from the logs of other flights stay."""
    catalog.executemany(
        "INSERT INTO poses (file_id, logged) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET logged = ?2",
        ((file_id, json.dumps(asdict(each))) for file_id, each in logged.items()),
    )


def georeference(photo: sqlite3.Row) -> Georeference | None:
    stored = json.loads(photo["georeference"] or "null")
    return Georeference(stored["crs"], tuple(stored["abcdef"])) if stored else None


def reset_mosaic(catalog: Catalog, file_id: int, size_wh: tuple[int, int]) -> None:
    """Store an orthomosaic's size, and forget what detectors found in it."""
    catalog.execute(
        "UPDATE files SET width_px = ?, height_px = ? WHERE id = ?", (*size_wh, file_id)
    )
    for table in ("boxes", "predictions"):
        catalog.execute(
            f"""DELETE FROM {table} WHERE model_id IS NOT ?
                AND frame_id IN (SELECT id FROM frames WHERE file_id = ?)""",
            (settings.SURVEY_ANNOTATIONS.get(catalog), file_id),
        )


def set_outline(catalog: Catalog, file_id: int, outline_px: bytes) -> None:
    """Store, as WKB, the part of an orthomosaic that holds a picture."""
    catalog.execute(
        "INSERT INTO mosaics VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET outline_px = ?2",
        (file_id, outline_px),
    )


def set_georeference(catalog: Catalog, file_id: int, found: Georeference | None) -> None:
    text = json.dumps(asdict(found)) if found else None
    catalog.execute("UPDATE mosaics SET georeference = ? WHERE file_id = ?", (text, file_id))


def set_findings(catalog: Catalog, findings: Iterable[Mapping[str, Any]]) -> None:
    """Replace the audit's findings. Each names its `file`, and has the table's other columns."""
    catalog.execute("DELETE FROM findings")
    catalog.executemany(
        """INSERT INTO findings
           SELECT NULL, id, :kind, :severity, :detail, :labels, :proposed
           FROM files WHERE path = :file""",
        (
            {**each, "labels": json.dumps(each["labels"]), "proposed": json.dumps(each["proposed"])}
            for each in findings
        ),
    )
