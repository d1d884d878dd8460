"""Any model's results as a table, and tables of bare counts."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.evaluate.metrics import COUNTS, Counts
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import read_table
from wildsift.formats.traps.collection import Medium
from wildsift.formats.traps.dates import iso, optional_moments
from wildsift.formats.traps.reading import read_model_results
from wildsift.names import class_name
from wildsift.records import PEOPLES_SOURCES, Status, Verdict

_JUDGEMENTS = {
    "target_score": ("score", "probability"),
    "occupied_score": (),
    "verdict": (),
    "label": ("prediction", "predicted label", "predicted", "species", "class"),
}
_CONTEXT = {
    "event": ("event id", "sequence", "sequence id"),
    "status": (),
    "label_source": (),
    "camera_time": (),
}


@dataclass(frozen=True, slots=True)
class ScoredRow:
    """What a model said of one file. Text that the table leaves blank is empty."""

    event: str
    status: str
    verdict: str
    label: str
    label_is_a_persons: bool
    target_score: float | None
    occupied_score: float | None
    camera_time: str | None


def read_results(path: Path, find: Iterable[str] = ()) -> dict[str, ScoredRow]:
    """The rows of `results.csv`, or of any table with a file and a score, verdict or label.

    A file with no event is an event of its own. MegaDetector's and SpeciesNet's JSON is read too,
    with the classes in `find` as its target.
    """
    if path.suffix.lower() == ".json":
        collection, names = read_model_results(path), set(map(class_name, find))
        wanted = names | collection.classes_of(names)
        return {medium.file: _result(medium, wanted) for medium in collection.media}
    table = read_table(path, {"file": FILE_HEADINGS}, _JUDGEMENTS | _CONTEXT)
    if not any(column in table for column in _JUDGEMENTS):
        raise FormatError(f"{path} holds no results; add a column {' or '.join(_JUDGEMENTS)}.")
    if not len(table):
        raise FormatError(f"{path} has no rows below its header; add one for each file.")
    rows = zip(
        table["file"],
        table["event"],
        table["label"],
        _keywords(table["status"]),
        _keywords(table["verdict"]),
        _keywords(table["label_source"]),
        table.numbers("target_score"),
        table.numbers("occupied_score"),
        strict=True,
    )
    times, _ = optional_moments(table, "camera_time")
    results: dict[str, ScoredRow] = {}
    verdicts = {"", *Verdict}
    for row, (file, event, label, status, verdict, source, target, occupied) in enumerate(rows):
        if verdict not in verdicts:
            raise table.fault(row, "verdict", f"is unknown; write {', '.join(Verdict)} or nothing")
        if file in results:
            raise table.fault(row, "file", "has a second row; keep one row for each file")
        if file:
            results[file] = ScoredRow(
                event=event or f"file {file}",
                status=status or Status.OK,
                verdict=verdict,
                label=class_name(label),
                label_is_a_persons=source in PEOPLES_SOURCES,
                target_score=target,
                occupied_score=occupied,
                camera_time=iso(times[row]),
            )
    return results


def _keywords(cells: list[str]) -> list[str]:
    plain = {cell: unicodedata.normalize("NFKC", cell).lower().rstrip(".") for cell in set(cells)}
    return [plain[cell] for cell in cells]


def _result(medium: Medium, find: set[str]) -> ScoredRow:
    best = max(medium.predictions.values(), key=lambda each: each.occupied_score or 0)
    judged = best.occupied_score is not None
    return ScoredRow(
        event=f"file {medium.file}",
        status=Status.OK if judged else Status.DAMAGED,
        verdict=best.verdict or "",
        label=best.label or "",
        label_is_a_persons=False,
        target_score=medium.score_of(find) if judged and find else None,
        occupied_score=best.occupied_score,
        camera_time=iso(medium.taken_at),
    )


def read_counts(path: Path) -> list[tuple[str, Counts]]:
    """Each model's name and counts, from the columns `model,tp,tn,fp,fn`."""
    table = read_table(path, dict.fromkeys(COUNTS, ()), {"model": ("name",)})
    if not len(table):
        raise FormatError(f"{path} has no rows below its header; add one for each model.")
    columns = {name: table.counts(name) for name in COUNTS}
    for name, counts in columns.items():
        if None in counts:
            raise table.fault(counts.index(None), name, "is missing; give all four counts")
    rows = zip(table["model"], *columns.values(), strict=True)
    return [(name, Counts(*counts)) for name, *counts in rows]
