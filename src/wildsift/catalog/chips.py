"""Queries for correcting a survey's boxes chip by chip."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wildsift.catalog import models, predictions, settings
from wildsift.catalog.database import Catalog
from wildsift.formats.annotations.shapes import Annotated
from wildsift.records import Prediction


def set_annotations(catalog: Catalog, images: Iterable[Annotated]) -> None:
    """Keep the annotations that were audited, as the boxes of a model, so that review has them."""
    catalog.execute("DELETE FROM models WHERE id = ?", (annotations(catalog),))
    model = models.model_id(catalog, "audited annotations", "")
    ids = dict(catalog.execute("SELECT path, id FROM originals"))
    for image in images:
        if image.file in ids:
            frame = predictions.frame_id(catalog, ids[image.file])
            predictions.add(catalog, model, frame, Prediction())
            predictions.add_boxes(catalog, model, frame, image.boxes)
    settings.SURVEY_ANNOTATIONS.set(catalog, model)


def annotations(catalog: Catalog) -> int | None:
    """The model that holds the audited annotations, if there was an audit."""
    return settings.SURVEY_ANNOTATIONS.get(catalog)


def class_counts(catalog: Catalog, cards: Mapping[int, dict[str, Any]]) -> list[sqlite3.Row]:
    """Each class and its count: in those models' detections, the audit's and people's boxes."""
    least = {model: card["threshold"] for model, card in cards.items()}
    return catalog.execute(
        """SELECT label, count(*) FROM (
               SELECT label FROM json_each(?) JOIN boxes ON model_id = CAST(key AS INTEGER)
               WHERE score >= value UNION ALL
               SELECT name FROM labels WHERE x_min IS NOT NULL AND retracted_at IS NULL
           ) GROUP BY label""",
        (json.dumps({annotations(catalog) or 0: 0, **least}),),
    ).fetchall()


def marked_classes(catalog: Catalog) -> list[str]:
    """The classes of people's boxes on the frames that the folder has now."""
    rows = catalog.execute(
        """SELECT DISTINCT name FROM labels JOIN originals USING (content_hash)
           WHERE x_min IS NOT NULL AND retracted_at IS NULL ORDER BY name"""
    )
    return [row[0] for row in rows]


def detections(catalog: Catalog, model: int, least_score: float) -> Iterator[sqlite3.Row]:
    """A model's boxes, each with its file's `id`, `content_hash` and size."""
    return catalog.execute(
        """SELECT originals.id, content_hash, width_px, height_px, score, x_min, y_min, x_max, y_max
           FROM boxes JOIN frames ON frames.id = frame_id JOIN originals ON originals.id = file_id
           WHERE model_id = ? AND score >= ?""",
        (model, least_score),
    )


def findings(catalog: Catalog, file_id: int | None = None) -> list[sqlite3.Row]:
    """The label audit's findings, worst first, each with its file's `content_hash` and size."""
    return catalog.execute(
        """SELECT findings.*, content_hash, width_px, height_px
           FROM findings JOIN originals ON originals.id = file_id
           WHERE width_px IS NOT NULL AND coalesce(file_id = ?, 1) ORDER BY findings.id""",
        (file_id,),
    ).fetchall()


def checked(catalog: Catalog, content_hash: str | None = None) -> dict[str, set[int]]:
    """The numbers of the checked chips of one content, or of all."""
    found: dict[str, set[int]] = {}
    only = "" if content_hash is None else "WHERE content_hash = :hash"
    query = f"SELECT content_hash, chip FROM checked_chips {only}"
    for content, chip in catalog.execute(query, {"hash": content_hash}):
        found.setdefault(content, set()).add(chip)
    return found


def touched(catalog: Catalog) -> set[str]:
    """The contents that have a checked chip, or an animal that a person marked."""
    rows = catalog.execute(
        """SELECT content_hash FROM checked_chips UNION
           SELECT content_hash FROM labels WHERE x_min IS NOT NULL AND retracted_at IS NULL"""
    )
    return {row[0] for row in rows}


def check(catalog: Catalog, change: int, content_hash: str, chip: int) -> None:
    query = "INSERT OR IGNORE INTO checked_chips VALUES (?, ?, ?)"
    catalog.execute(query, (content_hash, chip, change))
