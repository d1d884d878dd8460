"""Queries on how far imported labels can test a model's guesses."""

from typing import NamedTuple

from wildsift.catalog.changes import REVIEW
from wildsift.catalog.database import Catalog

_IMPORTED = "SELECT content_hash FROM labels WHERE retracted_at IS NULL AND origin != :review"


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
    """By the model's label."""
    rows = catalog.execute(
        f"""SELECT label, count(*), sum(content_hash IN ({_IMPORTED}))
            FROM predictions JOIN frames ON frames.id = frame_id
            JOIN originals ON originals.id = file_id WHERE model_id = :model GROUP BY label""",
        {"review": REVIEW, "model": model},
    )
    return {label: Coverage(files, labelled or 0) for label, files, labelled in rows}
