"""Queries on how far imported labels can test a model's guesses."""

from typing import NamedTuple

from wildsift.catalog.changes import IDENTIFY, RENAME, REVIEW, UNDO
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList

_REWRITTEN = f"origin IN ('{RENAME}', '{UNDO}', '{IDENTIFY}')"
# A label from review does not become a sheet's by being renamed, or put back by an undo.
_IMPORTED = f"""
    SELECT content_hash FROM labels AS now WHERE retracted_at IS NULL AND :review != CASE
        WHEN {_REWRITTEN} THEN (
            SELECT origin FROM labels
            WHERE content_hash = now.content_hash AND NOT is_undone AND NOT {_REWRITTEN}
            ORDER BY id DESC LIMIT 1)
        ELSE origin END"""


class Coverage(NamedTuple):
    """Of the files with one guess. `labelled` ones have a label from a sheet."""

    files: int
    labelled: int


def events(catalog: Catalog, most: int) -> list[str]:
    """Those with a label from a sheet; of too many, a choice that is as good as random."""
    rows = catalog.execute(
        f"""SELECT event FROM originals WHERE content_hash IN ({_IMPORTED})
            GROUP BY event ORDER BY min(content_hash) LIMIT :most""",
        {"review": REVIEW, "most": most},
    )
    return [row[0] for row in rows]


def coverage(catalog: Catalog, model: int) -> dict[str | None, Coverage]:
    """By the model's label, as the species list spells it now."""
    rows = catalog.execute(
        f"""SELECT label, count(*), sum(content_hash IN ({_IMPORTED}))
            FROM predictions JOIN frames ON frames.id = frame_id
            JOIN originals ON originals.id = file_id WHERE model_id = :model GROUP BY label""",
        {"review": REVIEW, "model": model},
    )
    present = SpeciesList(catalog).guesses()
    found: dict[str | None, Coverage] = {}
    for label, files, labelled in rows.fetchall():
        earlier = found.get(present[label], Coverage(0, 0))
        found[present[label]] = Coverage(earlier.files + files, earlier.labelled + (labelled or 0))
    return found
