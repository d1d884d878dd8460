"""Every file with all that the exports say of it, streamed."""

import json
from collections.abc import Iterator
from typing import Any

from wildsift.catalog import results, settings
from wildsift.catalog.boxes import MODEL_OF_FILE
from wildsift.catalog.database import Catalog, plain_rows
from wildsift.catalog.models import LIKENESS_MODEL
from wildsift.catalog.predictions import CHANGED_REGION
from wildsift.catalog.results import Result
from wildsift.formats.traps.detections import Confidence
from wildsift.formats.traps.entry import Entry, ExportedBox, species_of
from wildsift.names import Subject, subject
from wildsift.records import PEOPLES_SOURCES, Verdict

IMPORTED_MODEL = "imported"
PERSON_CHECK_MODEL = "person check"

_QUERY = f"""
WITH result({", ".join(results.QUERY_COLUMNS)}) AS ({results.QUERY})
SELECT result.*, problem, width_px, height_px, frame_rate,
    latitude NOTNULL, (SELECT number FROM frames WHERE id = result.frame_id),
    CASE WHEN files.is_video THEN (
        SELECT json_group_array(number) FROM frames WHERE frames.file_id = files.id) END,
    (SELECT json_group_array(json_array(
            boxes.label, round(score, 4), round(x_min / width_px, 4), round(y_min / height_px, 4),
            round((x_max - x_min) / width_px, 4), round((y_max - y_min) / height_px, 4), number))
        FROM frames JOIN boxes ON frames.id = boxes.frame_id
        WHERE frames.file_id = files.id AND boxes.label != :region AND model_id = {MODEL_OF_FILE}),
    {MODEL_OF_FILE} IS :boxer,
    (SELECT content FROM package_rows WHERE content_hash = files.content_hash)
FROM result JOIN files ON files.id = result.file_id WHERE duplicate_of IS NULL
ORDER BY camera, result.event, result.captured_at, file
"""


def gives_likenesses(catalog: Catalog, model: int | None) -> bool:
    """Whether a model's labels only say what a frame resembles, and so are not species."""
    query = "SELECT 1 FROM models WHERE id = ? AND name = ?"
    return bool(catalog.execute(query, (model, LIKENESS_MODEL)).fetchone())


def entries(catalog: Catalog, model: int | None) -> Iterator[Entry]:
    """The files that count, by camera and in time order."""
    likenesses, width = gives_likenesses(catalog, model), len(results.QUERY_COLUMNS)
    values = {"model": model, "region": CHANGED_REGION}
    values["boxer"] = settings.BOX_MODEL.get(catalog)
    corrected = results.Corrector(catalog)
    for row in plain_rows(catalog, _QUERY, values):
        yield _entry(corrected(row[:width]), likenesses, row[width:])


def _entry(result: Result, likenesses: bool, more: tuple[Any, ...]) -> Entry:
    problem, width, height, rate, placed, best, frames, found, by_detector, rows = more
    assert result.verdict and result.event
    by_person = result.label_source == "person"
    is_unsure = result.verdict == Verdict.UNSURE
    is_guess = result.label_source not in PEOPLES_SOURCES
    species = species_of(result.verdict, result.label, likenesses and is_guess)
    for said in result.observations:
        if said.name in species and said.count:
            species[said.name] = (species[said.name] or 0) + said.count
    boxes = [] if found == "[]" else [ExportedBox(*box) for box in json.loads(found)]
    if (
        result.verdict == Verdict.OCCUPIED
        and is_guess
        and by_detector  # a model's own boxes say no more than its label
        and any(box.label == Subject.ANIMAL and box.score >= Confidence.sure for box in boxes)
        and Subject.ANIMAL not in map(subject, species)
    ):
        species[Subject.ANIMAL.value] = None
    return Entry(
        result.file,
        result.camera,
        result.event,
        result.captured_at,
        result.verdict,
        problem,
        result.occupied_score,
        species,
        result.label_score if result.label in species else None,
        by_person and (bool(species) or result.verdict == Verdict.EMPTY),
        result.has_person,
        result.has_vehicle,
        boxes,
        (width, height) if width and width > 1 else None,
        result.is_video,
        rate,
        json.loads(frames) if frames else [],
        best or 0,
        result.captured_at != result.camera_time,
        placed,
        rows and json.loads(rows),
        observations=result.observations,
        deployment_id=result.deployment_id,
        by_event=result.label_source == "event",
        disputed=tuple(str(result.label).split("; ")) if by_person and is_unsure else (),
    )


def cleared(catalog: Catalog) -> set[str]:
    """The files in whose every frame the check before publishing, or an import, saw nobody."""
    rows = catalog.execute(
        """SELECT path FROM predictions JOIN frames ON frames.id = frame_id
           JOIN files ON files.id = file_id
           WHERE model_id IN (SELECT id FROM models WHERE name IN (?, ?))
           GROUP BY file_id, model_id HAVING min(has_person IS 0)""",
        (PERSON_CHECK_MODEL, IMPORTED_MODEL),
    )
    return {row[0] for row in rows}


def undated(catalog: Catalog) -> list[tuple[str, bool]]:
    """The files with no capture time, and whether each is damaged."""
    query = "SELECT path, problem NOTNULL FROM counted WHERE captured_at IS NULL ORDER BY path"
    return [tuple(row) for row in catalog.execute(query)]
