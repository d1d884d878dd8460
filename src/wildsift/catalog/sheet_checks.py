"""Queries on how far imported labels can test a model's guesses."""

from typing import NamedTuple

from wildsift.catalog import files
from wildsift.catalog.changes import IDENTIFY, RENAME, REVIEW, UNDO
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList

MOST_FILES_COUNTED = 50_000  # a sample of this many gives each guess's share well enough

_REWRITTEN = f"origin IN ('{RENAME}', '{UNDO}', '{IDENTIFY}')"
# Whether the label `now` stands and came from a sheet. One from review does not become a sheet's
# by being renamed, or put back by an undo.
_IS_IMPORTED = f"""now.retracted_at IS NULL AND '{REVIEW}' != CASE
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
    # Hashes are in no order that means anything, and their index lets the search stop early.
    rows = catalog.execute(
        f"""SELECT DISTINCT event FROM labels AS now INDEXED BY current_labels
            CROSS JOIN originals USING (content_hash)
            WHERE {_IS_IMPORTED} ORDER BY now.content_hash LIMIT ?""",
        (most,),
    )
    return [row[0] for row in rows]


def coverage(catalog: Catalog, model: int) -> dict[str | None, Coverage]:
    """By the model's label, as the species list spells it now. Of many files, for a sample."""
    # Knuth's multiplier scatters the ids evenly over 32 bits, and out of step with bursts.
    rows = catalog.execute(
        f"""SELECT label, count(*), sum(EXISTS (
                SELECT 1 FROM labels AS now
                WHERE content_hash = originals.content_hash AND {_IS_IMPORTED}))
            FROM originals CROSS JOIN frames ON originals.id = file_id
            CROSS JOIN predictions ON frames.id = frame_id AND model_id = :model
            WHERE originals.id * 2654435761 % 4294967296 < 4294967296 * :share GROUP BY label""",
        {"model": model, "share": MOST_FILES_COUNTED / max(files.count(catalog), 1)},
    )
    present = SpeciesList(catalog).guesses()
    found: dict[str | None, Coverage] = {}
    for label, count, labelled in rows.fetchall():
        earlier = found.get(present[label], Coverage(0, 0))
        found[present[label]] = Coverage(earlier.files + count, earlier.labelled + labelled)
    return found
