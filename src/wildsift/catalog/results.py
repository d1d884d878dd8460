"""One result for each file, joining a model's predictions with people's labels."""

from collections.abc import Iterator
from typing import NamedTuple

from wildsift.catalog.database import Catalog
from wildsift.catalog.predictions import CHANGED_REGION
from wildsift.records import EMPTY_LABEL


class Result(NamedTuple):
    """A row of `results.csv`, then what leads back to the frame that decided it."""

    file: str
    camera: str
    event: str | None
    captured_at: str | None
    status: str
    verdict: str | None
    occupied_score: float | None
    target_score: float | None
    label: str | None
    label_score: float | None
    label_source: str | None
    has_person: bool | None
    site: str
    reason: str | None
    camera_time: str | None
    is_video: bool
    frame_id: int | None
    offset_seconds: float | None


# A video takes the verdict and label of its most telling frame, and the highest of each score.
_QUERY = """
WITH best AS (
    SELECT file_id, frame_id, offset_seconds, verdict, reason, label, label_score, max(
        CASE verdict WHEN 'occupied' THEN 4 WHEN 'unsure' THEN 2 ELSE 0 END
        + coalesce(target_score, label_score, 0))
    FROM predictions JOIN frames ON frames.id = frame_id WHERE model_id = :model GROUP BY file_id
), highest AS (
    SELECT file_id, max(occupied_score) AS occupied, max(target_score) AS target,
        max(has_person) AS has_person
    FROM predictions JOIN frames ON frames.id = frame_id WHERE model_id = :model GROUP BY file_id
), said AS (
    SELECT content_hash, group_concat(name, '; ') AS names, min(name = :empty) AS empty,
        max(name IN ('person', 'human', 'people', 'homo sapiens')) AS person
    FROM (SELECT DISTINCT content_hash, name FROM labels WHERE retracted_at IS NULL ORDER BY name)
    GROUP BY content_hash
)
SELECT files.path, camera, files.event, files.captured_at, files.status,
    CASE WHEN original.id IS NOT NULL THEN NULL
         WHEN NOT said.empty THEN 'occupied'
         WHEN said.empty AND files.problem IS NULL THEN 'empty'
         ELSE coalesce(verdict, 'unsure') END,
    occupied, target, coalesce(said.names, label),
    CASE WHEN said.names IS NULL THEN label_score ELSE 1.0 END,
    CASE WHEN said.names IS NOT NULL THEN 'person' WHEN label IS NOT NULL THEN 'model' END,
    CASE WHEN said.person THEN 1 ELSE has_person END, site,
    coalesce('a copy of ' || original.path, files.problem,
             CASE WHEN said.names IS NOT NULL THEN 'labelled by a person' END, reason,
             'not judged yet'),
    files.camera_time, files.is_video, frame_id, offset_seconds
FROM files JOIN deployments ON deployments.id = files.deployment_id
LEFT JOIN files AS original ON original.id = files.duplicate_of
LEFT JOIN best ON best.file_id = files.id AND original.id IS NULL
LEFT JOIN highest ON highest.file_id = files.id AND original.id IS NULL
LEFT JOIN said ON said.content_hash = files.content_hash AND original.id IS NULL
WHERE NOT files.missing ORDER BY target DESC, files.path
"""


def results(catalog: Catalog, model: int) -> Iterator[Result]:
    """Every file in the folder, with the likeliest targets first, and otherwise by path."""
    return map(Result._make, catalog.execute(_QUERY, {"model": model, "empty": EMPTY_LABEL}))


def region(catalog: Catalog, model: int, frame: int) -> tuple[float, float, float, float] | None:
    """A frame's changed region, as shares of its width and height."""
    row = catalog.execute(
        """SELECT x_min / width_px, y_min / height_px, x_max / width_px, y_max / height_px
           FROM boxes JOIN frames ON frames.id = frame_id JOIN files ON files.id = file_id
           WHERE model_id = ? AND frame_id = ? AND label = ?""",
        (model, frame, CHANGED_REGION),
    ).fetchone()
    return tuple(row) if row else None
