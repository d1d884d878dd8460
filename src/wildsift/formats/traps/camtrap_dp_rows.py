"""Which of an event's rows of Camtrap DP stand for it, and the box that a row has."""

from collections.abc import Sequence

from wildsift.formats.traps.camtrap_dp_deployments import Row
from wildsift.formats.traps.camtrap_dp_details import FROM_EVENT_TAG
from wildsift.formats.traps.entry import ExportedBox


def unverified(guess: Row) -> Row:
    """Other tools count an event's rows as facts, so a guess is left to its files' rows."""
    kind = "unknown" if guess["observationType"] == "unknown" else "unclassified"
    return {"observationType": kind, "classificationMethod": "machine"}


def bounds(boxes: Sequence[ExportedBox]) -> Row:
    """The standard gives an observation one box, around all its individuals."""
    if not boxes:
        return {}
    left, top = max(min(box.x for box in boxes), 0), max(min(box.y for box in boxes), 0)
    right = min(max(box.x + box.width for box in boxes), 1)
    bottom = min(max(box.y + box.height for box in boxes), 1)
    width, height = round(right - left, 4), round(bottom - top, 4)
    if min(width, height) <= 0:  # which the standard refuses
        return {}
    return {"bboxX": left, "bboxY": top, "bboxWidth": width, "bboxHeight": height}


def weight(rows: Sequence[Row]) -> tuple[bool, bool, int, int, float]:
    """Of one file's rows for a name: a person's outrank a model's, then the count, then detail."""
    first = rows[0]
    by_person = first["classificationMethod"] == "human"
    is_own = first.get("observationTags") != FROM_EVENT_TAG
    count = sum(row.get("count", 0) for row in rows)
    detail = sum(map(len, rows)) if by_person else 0
    return by_person, is_own, count, detail, first.get("classificationProbability", 0)
