"""Which events are worth reading for one species, so that a season's results need not all be."""

import json
from collections.abc import Collection

from wildsift.catalog.database import Catalog


def labelled(catalog: Catalog, species: str) -> list[str]:
    """Those in which somebody has given a file that label."""
    rows = catalog.execute(
        """SELECT DISTINCT event FROM labels CROSS JOIN files USING (content_hash)
           WHERE name = ? AND retracted_at IS NULL AND event NOTNULL""",
        (species,),
    )
    return [row[0] for row in rows]


def of_files(catalog: Catalog, paths: Collection[str]) -> list[str]:
    rows = catalog.execute(
        """SELECT DISTINCT event FROM files
           WHERE path IN (SELECT value FROM json_each(?)) AND event NOTNULL""",
        (json.dumps(list(paths)),),
    )
    return [row[0] for row in rows]


def guesses(catalog: Catalog, model: int) -> list[str]:
    """The labels that a model has given, as it spells them."""
    query = "SELECT DISTINCT label FROM predictions WHERE model_id = ? AND label NOTNULL"
    return [row[0] for row in catalog.execute(query, (model,))]


def guessed(
    catalog: Catalog, model: int, named: Collection[str], vague: Collection[str]
) -> list[str]:
    """Those with a file that is undated, or to which a model gave a label among `named`.

    An occupied frame without people counts too if it has no label, or one among `vague`.
    """
    rows = catalog.execute(
        """SELECT event FROM files WHERE camera_time ISNULL AND event NOTNULL
           UNION SELECT event FROM predictions
           CROSS JOIN frames ON frames.id = frame_id CROSS JOIN files ON files.id = file_id
           WHERE model_id = :model AND event NOTNULL AND (
               label IN (SELECT value FROM json_each(:named))
               OR verdict = 'occupied' AND has_person IS NOT 1
                   AND (label ISNULL OR label IN (SELECT value FROM json_each(:vague))))""",
        {"model": model, "named": json.dumps(list(named)), "vague": json.dumps(list(vague))},
    )
    return [row[0] for row in rows]
