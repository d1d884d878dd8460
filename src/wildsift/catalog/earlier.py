"""Read back what one model stored for a burst, so that another need not work it out again."""

import json
from collections.abc import Sequence
from sqlite3 import Row

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.catalog.predictions import CHANGED_REGION
from wildsift.catalog.sightings import SIGHTINGS_VECTOR
from wildsift.records import Prediction, RelativeBoxes, Verdict


def default_predictions(
    catalog: Catalog, versions: Sequence[str], reader: int, photo_ids: Sequence[int]
) -> dict[int, Prediction]:
    """By file id, what a default model of one of those `versions` said of some photos.

    Left out are photos that a quick run kept for later, and those of a camera whose files or bursts
    were not the ones that the model `reader` has now. The sightings vector is flat, as stored.
    """
    rows = catalog.execute(
        """SELECT file_id, predictions.*, width_px, height_px, content AS sightings
           FROM json_each(:photos) AS wanted CROSS JOIN files ON files.id = wanted.value
           CROSS JOIN sifts AS now ON now.deployment_id = files.deployment_id
               AND now.model_id = :reader
           CROSS JOIN models ON version IN (SELECT value FROM json_each(:versions))
           CROSS JOIN sifts AS earlier ON earlier.deployment_id = files.deployment_id
               AND earlier.model_id = models.id AND earlier.fingerprint = now.fingerprint
           CROSS JOIN frames ON files.id = file_id
           CROSS JOIN predictions ON predictions.frame_id = frames.id
               AND predictions.model_id = models.id
           LEFT JOIN vectors ON vectors.frame_id = frames.id AND vectors.model_id = models.id
               AND vectors.name = :sightings
           WHERE has_person NOTNULL AND width_px NOTNULL ORDER BY models.id""",
        {
            "photos": json.dumps(list(photo_ids)),
            "reader": reader,
            "versions": json.dumps(list(versions)),
            "sightings": SIGHTINGS_VECTOR,
        },
    ).fetchall()
    return {row["file_id"]: _prediction(catalog, row) for row in rows}


def _prediction(catalog: Catalog, row: Row) -> Prediction:
    vectors = {}
    if row["sightings"]:
        vectors[SIGHTINGS_VECTOR] = np.frombuffer(row["sightings"], "<f2").astype(np.float32)
    return Prediction(
        verdict=Verdict(row["verdict"]),
        reason=row["reason"],
        occupied_score=row["occupied_score"],
        label=row["label"],
        label_score=row["label_score"],
        has_person=bool(row["has_person"]),
        has_vehicle=bool(row["has_vehicle"]),
        settled=bool(row["settled"]),
        boxes=_boxes(catalog, row),
        vectors=vectors,
    )


def _boxes(catalog: Catalog, row: Row) -> RelativeBoxes | None:
    found = catalog.execute(
        """SELECT label, score, x_min, y_min, x_max, y_max FROM boxes
           WHERE frame_id = ? AND model_id = ? AND label != ? ORDER BY id""",
        (row["frame_id"], row["model_id"], CHANGED_REGION),
    ).fetchall()
    if not found:
        return None
    xyxy_px = np.array([box[2:] for box in found])
    return RelativeBoxes(
        (xyxy_px / np.tile([row["width_px"], row["height_px"]], 2)).astype(np.float32),
        np.array([box["label"] for box in found]),
        np.array([box["score"] for box in found], np.float32),
    )
