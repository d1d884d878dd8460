"""Queries on what hints at a person in an event, short of a flag or a label."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.catalog.models import LIKENESS_MODEL
from wildsift.names import Subject
from wildsift.records import Floats

SIGNS_VECTOR = "signs of people"
"""Stored with any model's prediction, only for a frame in which the cheap pass saw such signs."""

_FRAMES = """json_each(:events) AS wanted CROSS JOIN originals ON event = wanted.value
             CROSS JOIN frames ON originals.id = file_id"""


def hinted(catalog: Catalog, events: Sequence[str]) -> set[str]:
    """Those of the events with signs of people, or a box around one, however doubtful."""
    rows = catalog.execute(
        f"""SELECT DISTINCT event FROM {_FRAMES}
            WHERE EXISTS (SELECT 1 FROM boxes WHERE frame_id = frames.id AND label = :person)
               OR EXISTS (SELECT 1 FROM vectors WHERE frame_id = frames.id AND name = :signs)""",
        {"events": json.dumps(list(events)), "person": Subject.PERSON, "signs": SIGNS_VECTOR},
    )
    return {row[0] for row in rows}


def likenesses(catalog: Catalog, events: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """The event and ImageNet probabilities of each of their frames that 0.1.0's default saw."""
    rows = catalog.execute(
        f"""SELECT event, content FROM {_FRAMES} CROSS JOIN vectors ON frames.id = frame_id
            WHERE name = 'probabilities'
                AND model_id IN (SELECT id FROM models WHERE name = :model)""",
        {"events": json.dumps(list(events)), "model": LIKENESS_MODEL},
    )
    for event, content in rows:
        yield event, np.frombuffer(content, "<f2").astype(np.float32)
