"""Queries on what the default model saw in its crops, from which it names the frames."""

from collections.abc import Iterable
from typing import NamedTuple

from wildsift.catalog.database import Catalog

SIGHTINGS_VECTOR = "sightings"
AWAITING_VECTOR = "awaiting a closer look"
"""On each frame of a burst that a quick run left for later."""


class SeenFrame(NamedTuple):
    """`sightings` and `awaiting` are its vectors as stored, if it has them."""

    id: int
    event: str
    burst: int
    occupied_score: float
    label: str | None
    label_score: float | None
    has_person: bool | None
    has_vehicle: bool | None
    sightings: bytes | None
    awaiting: bytes | None


def frames(
    catalog: Catalog, model: int, deployment: int, bursts: range = range(2**62)
) -> Iterable[SeenFrame]:
    """A deployment's judged frames, event by event and in time order."""
    vector = "SELECT content FROM vectors WHERE frame_id = frames.id AND model_id = :model AND name"
    rows = catalog.execute(
        f"""SELECT frames.id, event, burst, occupied_score, label, label_score, has_person,
                has_vehicle, ({vector} = :sightings), ({vector} = :awaiting)
            FROM originals CROSS JOIN frames ON originals.id = file_id
            CROSS JOIN predictions ON frames.id = frame_id AND model_id = :model
            WHERE deployment_id = :deployment AND burst >= :start AND burst < :stop
                AND occupied_score NOTNULL
            ORDER BY event, burst, camera_time, path, number""",
        {
            "model": model,
            "deployment": deployment,
            "start": bursts.start,
            "stop": bursts.stop,
            "sightings": SIGHTINGS_VECTOR,
            "awaiting": AWAITING_VECTOR,
        },
    )
    return map(SeenFrame._make, rows)


def set_names(
    catalog: Catalog, model: int, rows: Iterable[tuple[str | None, float | None, float | None, int]]
) -> None:
    """A row is a label, its score, the target score and a frame's id."""
    catalog.executemany(
        f"""UPDATE predictions SET label = ?, label_score = ?, target_score = ?
            WHERE frame_id = ? AND model_id = {model:d}""",
        rows,
    )


_AWAITING_FILES = """SELECT DISTINCT file_id FROM vectors JOIN frames ON frames.id = frame_id
                     WHERE model_id = :model AND name = :awaiting"""


def awaiting_count(catalog: Catalog, model: int | None) -> int:
    """The files that a quick run left for later."""
    query = f"SELECT count(*) FROM originals WHERE id IN ({_AWAITING_FILES})"
    return catalog.execute(query, {"model": model, "awaiting": AWAITING_VECTOR}).fetchone()[0]


def reopen_awaiting(catalog: Catalog, model: int) -> None:
    """Forget a quick run's word on those files' bursts, so that the pass comes back to them."""
    names = {"model": model, "awaiting": AWAITING_VECTOR}
    catalog.execute(
        f"""CREATE TEMP TABLE reopened AS
            SELECT frames.id, deployment_id FROM files JOIN frames ON files.id = file_id
            WHERE (deployment_id, burst) IN (
                SELECT deployment_id, burst FROM files WHERE id IN ({_AWAITING_FILES}))""",
        names,
    )
    for table in ("predictions", "vectors", "boxes"):
        reopened = "model_id = :model AND frame_id IN (SELECT id FROM reopened)"
        catalog.execute(f"DELETE FROM {table} WHERE {reopened}", names)
    catalog.execute(
        """UPDATE sifts SET finished = 0
           WHERE model_id = :model AND deployment_id IN (SELECT deployment_id FROM reopened)""",
        names,
    )
    catalog.execute("DROP TABLE reopened")
