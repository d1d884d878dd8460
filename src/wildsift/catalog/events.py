"""Queries that show events for review."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from wildsift.catalog import models, settings, verdicts
from wildsift.catalog.database import Catalog
from wildsift.catalog.predictions import CHANGED_REGION
from wildsift.records import Floats

_FINAL = verdicts.columns()
_BEFORE_RECALLS = verdicts.columns(recalls=False)


def reviewed_model(catalog: Catalog) -> int | None:
    """The model of the project's results, or else that of its first run so far."""
    return settings.RUN_MODEL.get(catalog) or settings.COMING_MODEL.get(catalog)


def can_be_reviewed(catalog: Catalog) -> bool:
    """Whether the project has results, or a first run has judged some of its files."""
    query = "SELECT 1 FROM predictions WHERE model_id = ? LIMIT 1"
    has_first = catalog.execute(query, (settings.COMING_MODEL.get(catalog),)).fetchone()
    return settings.RUN_MODEL.get(catalog) is not None or has_first is not None


def summaries(catalog: Catalog, model: int) -> Iterator[sqlite3.Row]:
    """Each event's name, camera, times and verdict, and what is said of its most telling frame.

    Recalls and people's labels are left out, since they change from moment to moment.
    """
    # SQLite takes the plain columns from the row that has the `max`.
    return catalog.execute(
        f"""WITH judged AS MATERIALIZED (
               SELECT event, frame_id, {_BEFORE_RECALLS.verdict} AS verdict, occupied_score,
                   target_score, {_FINAL.label} AS label, {_FINAL.label_score} AS label_score
               FROM originals LEFT JOIN (frames JOIN predictions ON frames.id = frame_id
                   AND model_id = ?) ON originals.id = file_id
           ), telling AS (
               SELECT *, max(CASE verdict WHEN 'occupied' THEN 6 WHEN 'unsure' THEN 3 ELSE 0 END
                   + coalesce(occupied_score, 0) + coalesce(target_score, 0))
               FROM judged GROUP BY event
           ), spans AS (
               SELECT event, deployment_id, min(captured_at) AS starts_at,
                   max(captured_at) AS ends_at, max(problem NOTNULL) AS is_damaged
               FROM originals WHERE event NOTNULL GROUP BY event)
           SELECT event, camera, starts_at, ends_at, verdict, frame_id, label, label_score,
               target_score, is_damaged
           FROM telling JOIN spans USING (event) JOIN deployments ON deployments.id = deployment_id
           ORDER BY event""",
        (model,),
    )


def of_files(catalog: Catalog) -> Iterator[sqlite3.Row]:
    """The id and event of every file that counts."""
    return catalog.execute("SELECT id, event FROM originals WHERE event IS NOT NULL")


def frames(catalog: Catalog, model: int, events: Sequence[str]) -> list[sqlite3.Row]:
    """The frames of those events in time order, with their files and what the model says.

    A file that is not judged yet has one row, with no prediction.
    """
    return catalog.execute(
        f"""SELECT event, camera, deployment_id, originals.id AS file_id, originals.path, is_video,
               content_hash, problem, captured_at, frames.id AS frame_id,
               coalesce(number, 0) AS number, coalesce(offset_seconds, 0) AS offset_seconds,
               {_FINAL.verdict} AS verdict, {_FINAL.reason} AS reason, occupied_score,
               target_score, {_FINAL.label} AS label, {_FINAL.label_score} AS label_score,
               content_hash IN (SELECT content_hash FROM resting WHERE removed_by ISNULL) AS resting
           FROM json_each(:events) AS wanted CROSS JOIN originals ON event = wanted.value
           JOIN deployments ON deployments.id = deployment_id
           LEFT JOIN frames ON originals.id = file_id AND EXISTS (
               SELECT 1 FROM predictions WHERE frame_id = frames.id AND model_id = :model)
           LEFT JOIN predictions ON frames.id = frame_id AND model_id = :model
           ORDER BY wanted.key, burst, captured_at, originals.path, number""",
        {"events": json.dumps(list(dict.fromkeys(events))), "model": model},
    ).fetchall()


def file_counts(catalog: Catalog, events: Sequence[str]) -> dict[str, int]:
    rows = catalog.execute(
        """SELECT event, count(*) FROM json_each(?) AS wanted
           CROSS JOIN originals ON event = wanted.value GROUP BY event""",
        (json.dumps(list(events)),),
    )
    return dict(rows)


def recalled(catalog: Catalog) -> list[str]:
    """The events in which a resting animal may be in view."""
    query = f"SELECT DISTINCT event FROM originals WHERE {verdicts.is_recalled()}"
    return [row[0] for row in catalog.execute(query)]


def results_version(catalog: Catalog) -> object:
    """Changes when a job beside the review has given other files, events or verdicts."""
    model = reviewed_model(catalog)
    sifted = catalog.execute(
        "SELECT group_concat(fingerprint || finished) FROM sifts WHERE model_id = ?", (model,)
    )
    return (
        model,
        sifted.fetchone()[0],
        catalog.execute("SELECT max(id) FROM frames").fetchone()[0],
        models.head(catalog, model),
        models.concluded(catalog, model),
        settings.EVENTS_CHECKSUM.get(catalog),
    )


def file_frame(catalog: Catalog, file_id: int, number: int = 0) -> sqlite3.Row | None:
    """A file that counts, with the `frame_id` and `offset_seconds` of one frame, if it has it."""
    return catalog.execute(
        """SELECT originals.*, frames.id AS frame_id, offset_seconds FROM originals
           LEFT JOIN frames ON originals.id = file_id AND number = ? WHERE originals.id = ?""",
        (number, file_id),
    ).fetchone()


def vector(catalog: Catalog, model: int, frame: int, name: str) -> Floats | None:
    query = "SELECT content FROM vectors WHERE frame_id = ? AND model_id = ? AND name = ?"
    row = catalog.execute(query, (frame, model, name)).fetchone()
    return np.frombuffer(row[0], "<f2").astype(np.float32) if row else None


def background(catalog: Catalog, model: int, camera: str) -> list[sqlite3.Row]:
    """The `id` and `event` of the files that stand for a camera's background, in time order."""
    return catalog.execute(
        """SELECT originals.id, event FROM deployments
           JOIN sifts ON deployments.id = sifts.deployment_id AND model_id = ?
           CROSS JOIN json_each(background_file_ids) AS reference
           CROSS JOIN originals ON originals.id = reference.value
           WHERE camera = ? ORDER BY captured_at, originals.path""",
        (model, camera),
    ).fetchall()


def triggers(catalog: Catalog, model: int, deployment: int) -> list[sqlite3.Row]:
    """A deployment's frames that are not empty, by event, with the most occupied first.

    A row is the event, whether the frame is occupied, and its changed region as shares of the
    frame, which is all zeros where it has none.
    """
    return catalog.execute(
        f"""SELECT event, {_BEFORE_RECALLS.verdict} = 'occupied' AS is_occupied,
               coalesce(x_min / width_px, 0), coalesce(y_min / height_px, 0),
               coalesce(x_max / width_px, 0), coalesce(y_max / height_px, 0)
           FROM originals CROSS JOIN frames ON originals.id = file_id
           CROSS JOIN predictions ON frames.id = predictions.frame_id AND predictions.model_id = ?1
           LEFT JOIN boxes ON boxes.frame_id = frames.id AND boxes.model_id = ?1
               AND boxes.label = ?3
           WHERE deployment_id = ?2 AND {_BEFORE_RECALLS.verdict} != 'empty'
           ORDER BY event, occupied_score DESC""",
        (model, deployment, CHANGED_REGION),
    ).fetchall()


def unhashed(catalog: Catalog, events: Sequence[str]) -> list[tuple[int, str]]:
    """The id and path of those events' files that nothing has read whole."""
    rows = catalog.execute(
        """SELECT originals.id, originals.path FROM json_each(?) AS wanted
           CROSS JOIN originals ON event = wanted.value
           WHERE +content_hash IS NULL""",
        (json.dumps(list(events)),),
    )
    return [tuple(row) for row in rows]
