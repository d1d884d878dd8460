"""Queries for training: the labelled files, and the frames' cached embeddings."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from wildsift.catalog import models, settings
from wildsift.catalog.database import Catalog, plain_rows
from wildsift.catalog.predictions import CHANGED_REGION

BLOCK_FRAMES = 2048  # written in under 10 ms, so that a label being saved hardly waits


class Block(NamedTuple):
    """Frames, and their vectors as stored."""

    frame_ids: list[int]
    vectors: NDArray[np.float16]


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


def deployments_of(catalog: Catalog, file_ids: Collection[int]) -> list[int]:
    query = "SELECT DISTINCT deployment_id FROM files WHERE id IN (SELECT value FROM json_each(?))"
    return [row[0] for row in catalog.execute(query, (json.dumps(list(file_ids)),))]


def of_files(
    catalog: Catalog, model: int, name: str, file_ids: Collection[int], ranked_by: int
) -> dict[int, NDArray[np.float16] | None]:
    """The vector of each file that has been judged, or None if it proved damaged.

    Of a video's vectors, it is the one that is highest in column `ranked_by`.
    """
    rows = catalog.execute(
        """SELECT file_id, problem, content FROM json_each(:files) AS wanted
           CROSS JOIN files ON files.id = wanted.value CROSS JOIN frames ON files.id = file_id
           CROSS JOIN predictions ON predictions.frame_id = frames.id
           LEFT JOIN vectors ON vectors.frame_id = frames.id AND vectors.model_id = :model
               AND name = :name
           WHERE predictions.model_id = :model""",
        {"files": json.dumps(list(file_ids)), "model": model, "name": name},
    )
    found: dict[int, list[NDArray[np.float16]]] = {}
    for file_id, problem, content in rows:
        found.setdefault(file_id, []).extend([] if problem else [np.frombuffer(content, "<f2")])
    return {
        file_id: max(vectors, key=lambda vector: vector[ranked_by], default=None)
        for file_id, vectors in found.items()
    }


def blocks(catalog: Catalog, model: int, name: str) -> Iterator[Block]:
    """A model's vectors in the order of frame ids. No query is open between blocks."""
    last = -1
    while rows := _plain(
        catalog,
        """SELECT frame_id, content FROM vectors
           WHERE frame_id > ? AND model_id = ? AND name = ? ORDER BY frame_id LIMIT ?""",
        (last, model, name, BLOCK_FRAMES),
    ):
        frame_ids, contents = zip(*rows, strict=True)
        vectors = np.frombuffer(b"".join(contents), "<f2").reshape(len(rows), -1)
        yield Block(list(frame_ids), vectors)
        last = frame_ids[-1]


def set_scores(catalog: Catalog, model: int, rows: Iterable[Sequence[Any]]) -> None:
    """Replace the verdicts, scores and labels of predictions.

    A row is verdict, reason, occupied score, label, label score, has person, target score, frame.
    """
    catalog.executemany(
        f"""UPDATE predictions SET verdict = ?, reason = ?, occupied_score = ?, label = ?,
               label_score = ?, has_person = ?, target_score = ?, kept_for = NULL
            WHERE frame_id = ? AND model_id = {model:d}""",
        rows,
    )


def detector_findings(catalog: Catalog, model: int) -> list[tuple[int, str | None, float | None]]:
    """The id of each frame in which a model's detector found something, and its best box.

    The box's label and score are None for a frame that was kept without one: it shares a burst with
    a person or vehicle, or its file is of unknown size, so that no box could be stored.
    """
    return _plain(
        catalog,
        """SELECT predictions.frame_id, boxes.label, max(boxes.score) FROM predictions
           CROSS JOIN frames ON frames.id = predictions.frame_id
           CROSS JOIN files ON files.id = file_id
           LEFT JOIN boxes ON boxes.frame_id = frames.id AND boxes.model_id = ?1
               AND boxes.label != ?2
           WHERE predictions.model_id = ?1 AND (boxes.id NOTNULL
               OR verdict != 'empty' AND (has_person OR has_vehicle OR width_px ISNULL))
           GROUP BY predictions.frame_id""",
        (model, CHANGED_REGION),
    )


def is_complete(catalog: Catalog, model: int) -> bool:
    """Whether a model has a prediction for every file."""
    return not catalog.execute(
        """SELECT 1 FROM originals WHERE NOT EXISTS (
               SELECT 1 FROM frames JOIN predictions ON frames.id = frame_id
               WHERE file_id = originals.id AND model_id = ?) LIMIT 1""",
        (model,),
    ).fetchone()


def verdicts_version(catalog: Catalog) -> str | None:
    """Names the model and cards behind the project's verdicts; None unless those are finished."""
    model = settings.RUN_MODEL.get(catalog)
    head = models.head(catalog, model)
    query = "SELECT finished, fingerprint FROM sifts WHERE model_id = ? ORDER BY deployment_id"
    sifted = _plain(catalog, query, (model,))
    if head is None or not sifted or not all(finished for finished, _ in sifted):
        return None
    # Audits store this, so its form must stay.
    return xxhash.xxh3_64_hexdigest(repr((model, head, sifted)).encode())


def scored_frames(catalog: Catalog, model: int) -> list[tuple[int, int, str, float, float | None]]:
    """The id, file id, event, occupied score and target score of a model's frames, by id."""
    return _plain(
        catalog,
        """SELECT frame_id, file_id, event, coalesce(occupied_score, 0), target_score
           FROM predictions CROSS JOIN frames ON frames.id = frame_id
           CROSS JOIN originals ON originals.id = file_id WHERE model_id = ? ORDER BY frame_id""",
        (model,),
    )


def labelled_files(catalog: Catalog) -> list[tuple[int, str]]:
    """The id and event of each file that has a label."""
    return _plain(
        catalog,
        """SELECT id, event FROM originals
           WHERE content_hash IN (SELECT content_hash FROM labels WHERE retracted_at IS NULL)""",
        (),
    )


def _plain(catalog: Catalog, query: str, parameters: Sequence[Any]) -> list[Any]:
    return plain_rows(catalog, query, parameters).fetchall()
