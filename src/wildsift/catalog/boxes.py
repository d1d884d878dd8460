"""Which boxes a file shows, in review and in the exports."""

from dataclasses import dataclass

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.predictions import CHANGED_REGION

MODEL_OF_FILE = f"""coalesce((
    SELECT model_id FROM frames AS own CROSS JOIN boxes AS found ON own.id = found.frame_id
    WHERE own.file_id = files.id AND model_id = :boxer AND found.label != '{CHANGED_REGION}'
), :model)"""
"""An expression for whose boxes a row of `files` shows.

They are the `:boxer`'s, a detector or an import, if it found any there. Otherwise they are those of
the `:model` that gave the results.
"""


@dataclass(frozen=True)
class Box:
    """`xyxy` is in shares of the frame's width and height."""

    label: str
    score: float
    xyxy: tuple[float, float, float, float]


def of_frame(catalog: Catalog, model: int | None, frame: int | None) -> list[Box]:
    """The animals, people and vehicles in a frame, the surest first."""
    rows = catalog.execute(
        f"""SELECT label, score,
               x_min / width_px, y_min / height_px, x_max / width_px, y_max / height_px
            FROM frames JOIN files ON files.id = file_id JOIN boxes ON frames.id = frame_id
            WHERE frames.id = :frame AND label != '{CHANGED_REGION}' AND model_id = {MODEL_OF_FILE}
            ORDER BY score DESC""",
        {"frame": frame, "model": model, "boxer": settings.BOX_MODEL.get(catalog)},
    )
    return [Box(label, score, tuple(xyxy)) for label, score, *xyxy in rows]
