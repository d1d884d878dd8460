"""Any model's results as a table, and tables of bare counts."""

import unicodedata
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from wildsift.errors import FormatError
from wildsift.evaluate.metrics import COUNTS, Counts
from wildsift.formats.labels import FILE_HEADINGS
from wildsift.formats.tables import Table, read_table
from wildsift.formats.traps.collection import Medium
from wildsift.formats.traps.dates import iso, optional_moments
from wildsift.formats.traps.deepfaune import is_deepfaune
from wildsift.formats.traps.model_results import ModelResults, open_model_results
from wildsift.names import class_name
from wildsift.records import PEOPLES_SOURCES, Status, Verdict

_JUDGEMENTS = {
    "target_score": (),
    "score": ("probability",),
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


@dataclass(frozen=True)
class ScoredFiles:
    """`times` has every file, with its camera time if known. `rows` reads some of them."""

    times: Mapping[str, str | None]
    rows: Callable[[Container[str]], dict[str, ScoredRow]]
    notes: list[str] = field(default_factory=list)


def open_results(path: Path, find: Iterable[str] = ()) -> ScoredFiles:
    """The rows of `results.csv`, or of any table with a file and a score, verdict or label.

    A file with no event is an event of its own. The results of MegaDetector, SpeciesNet and
    DeepFaune are read too, with the classes in `find` as their target.
    """
    wanted = set(map(class_name, find))
    if path.suffix.lower() == ".json" or is_deepfaune(path):
        results = open_model_results(path)
        if wanted:
            wanted |= results.classes().classes_of(wanted)
        times = {file: iso(results.times.get(file)) for file in results.files}
        return ScoredFiles(times, lambda files: _chosen(results, files, wanted))
    table = read_table(path, {"file": FILE_HEADINGS}, _JUDGEMENTS | _CONTEXT)
    rows, notes = _rows(table), []
    if wanted and "target_score" not in table and _scores_own_labels(rows.values(), wanted):
        notes.append("The score is taken as the confidence in each row's own label.")
        for file, row in rows.items():
            if row.label not in wanted and row.target_score is not None:
                rows[file] = replace(row, target_score=0.0)
    return ScoredFiles(
        {file: row.camera_time for file, row in rows.items()},
        lambda files: {file: row for file, row in rows.items() if file in files},
        notes,
    )


def _scores_own_labels(rows: Iterable[ScoredRow], wanted: set[str]) -> bool:
    """Whether rows that name something else score too high for the score to be the target's."""
    hits: list[float] = []
    others: list[float] = []
    for row in rows:
        if row.label and row.target_score is not None:
            (hits if row.label in wanted else others).append(row.target_score)
    half = 50 if max(hits + others, default=0) > 1 else 0.5  # Some give percentages.
    if max(others, default=0) <= half:
        return False
    return median(others) > half or max(others) > min(hits, default=1 + 2 * half)


def _chosen(results: ModelResults, files: Container[str], find: set[str]) -> dict[str, ScoredRow]:
    media = (medium for part in results.parts() for medium in part.media)
    return {medium.file: _result(medium, find) for medium in media if medium.file in files}


def _rows(table: Table) -> dict[str, ScoredRow]:
    path = table.path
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
        table.numbers("target_score" if "target_score" in table else "score"),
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
