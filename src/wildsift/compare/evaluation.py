"""Score a results file, or bare counts, against people's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wildsift.errors import FormatError
from wildsift.evaluate.bootstrap import Assessor
from wildsift.evaluate.metrics import confusion
from wildsift.formats.label_sources import read_matched
from wildsift.formats.labels import Matching, positive_names
from wildsift.formats.results import ScoredRow, open_results, read_counts
from wildsift.records import EMPTY_LABEL, Flags, Label, Status, Verdict

DEFAULT_THRESHOLD = 0.5
MAX_CLASSES = 1000
OTHER = "(other)"


@dataclass(frozen=True)
class Evaluation:
    """How well results match the labels.

    `scores` has the counts and metrics of the question that `rule` states, with their `intervals`
    and the same `by_event`; undefined values are None. `classes` has as much for each label
    against the rest. `confusion` has `labels`, and a `matrix` with a row for each true one.
    """

    rule: str
    scores: dict[str, Any]
    matching: Matching
    notes: list[str]
    classes: dict[str, dict[str, Any]] = field(default_factory=dict)
    confusion: dict[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        """One object, with the counts and metrics by frame at its top level."""
        parts = {name: getattr(self, name) for name in ("rule", "classes", "confusion", "notes")}
        left_out = {"unmatched": self.matching.unmatched, "ambiguous": self.matching.ambiguous}
        return self.scores | parts | left_out


def evaluate_counts(path: Path) -> list[dict[str, Any]]:
    """Every metric for each row of a table of `model,tp,tn,fp,fn`; None where undefined."""
    return [{"model": name, **counts.row()} for name, counts in read_counts(path)]


def evaluate(
    results: Path,
    truth: Path,
    positive: Sequence[str] = (),
    *,
    threshold: float | None = None,
    by_label: bool = False,
) -> Evaluation:
    """Score a results table, or a project's, on the files that `truth` labels.

    With `positive` labels, a hit is a `target_score` of at least `threshold`; `by_label`, or
    without such scores, it is one of those labels. Otherwise the question is occupied or empty,
    and a hit is whatever was not called empty.
    """
    scored = open_results(results / "results.csv" if results.is_dir() else results, positive)
    matching = read_matched(truth, scored.times)
    labelled = matching.by_file()
    wanted = positive_names(positive, matching.labels)
    table = scored.rows(labelled)
    score_name = "target_score" if wanted else "occupied_score"
    rows = {file: table[file] for file in labelled if _was_judged(table[file])}
    # Where a person's label has won, only the scores are still the model's.
    own = {file: row for file, row in rows.items() if not row.label_is_a_persons}
    has_scores = any(getattr(row, score_name) is not None for row in rows.values())
    has_labels = any(row.label for row in own.values())
    if threshold is not None and (by_label or not has_scores):
        raise FormatError(f"A threshold needs to go by a {score_name} column; leave it out.")
    # Unless asked otherwise, hits go by verdicts, failing those by scores, and last by labels.
    has_verdicts = any(row.verdict for row in own.values())
    by_verdict = has_verdicts and not wanted and not by_label and threshold is None
    by_label = by_label or not (by_verdict or has_scores)
    if by_label and not has_labels:
        raise FormatError(
            f"{results} has no {score_name} or model's label for the labelled files; "
            "evaluate the results of `run --find`, made before these labels were imported."
        )
    left_out = {
        "have no label, and are left out": len(scored.times) - len(labelled),
        "are duplicates or have no result, and are left out": len(labelled) - len(rows),
        "show a person's label and verdict, so only their scores can count": len(rows) - len(own),
    }
    notes = scored.notes + [f"{count:,} files {why}." for why, count in left_out.items() if count]
    rows = own if by_label or by_verdict else rows

    names = [{label.name for label in labelled[file]} for file in rows]
    is_positive = [_is_wanted(each, wanted) for each in names]
    scores = np.array([getattr(row, score_name) or 0.0 for row in rows.values()])
    if by_label:
        hits = [_is_wanted(set(_guesses(row)), wanted) for row in rows.values()]
        rule = "such a label"
    elif by_verdict:
        hits = [row.verdict != Verdict.EMPTY for row in rows.values()]
        rule = "any verdict but empty"
    else:
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        hits = (scores >= threshold).tolist()
        rule = f"{score_name} >= {threshold:g}"
    assessor = Assessor([row.event for row in rows.values()])
    ranked = scores if has_scores and not by_label else None
    assessed = assessor.assess(np.array(is_positive), np.array(hits), ranked)
    classes, confused = _by_class(own, labelled) if has_labels else ({}, None)
    return Evaluation(
        rule=f"Positive: {', '.join(sorted(wanted)) or 'any label but empty'}. Hit: {rule}.",
        scores=assessed,
        matching=matching,
        notes=notes,
        classes=classes,
        confusion=confused,
    )


def _was_judged(row: ScoredRow) -> bool:
    if row.status == Status.DUPLICATE:
        return False
    if row.target_score is not None or row.occupied_score is not None:
        return True
    return row.status != Status.DAMAGED and bool(row.verdict or row.label)


def _is_wanted(names: set[str], wanted: set[str]) -> bool:
    """With nothing `wanted`, any name but `empty` is."""
    return bool(names & wanted if wanted else names - {EMPTY_LABEL})


def _guesses(row: ScoredRow) -> list[str]:
    """A model may name two species in a file, as in `fox; roe deer`."""
    if names := [name.strip() for name in row.label.split(";") if name.strip()]:
        return names
    return [EMPTY_LABEL if row.verdict == Verdict.EMPTY else OTHER]


def _by_class(
    rows: Mapping[str, ScoredRow], labelled: Mapping[str, list[Label]]
) -> tuple[dict[str, dict[str, Any]], dict[str, Any] | None]:
    """Nothing, unless the model and the people share at least one name."""
    names = [[label.name for label in labelled[file]] for file in rows]
    known = {name for each in names for name in each}
    if len(known) > MAX_CLASSES:
        raise FormatError(f"There are over {MAX_CLASSES:,} different labels; check that column.")
    guesses = [[name for name in _guesses(row) if name in known] for row in rows.values()]
    if not any(guesses):
        return {}, None
    assessor = Assessor([row.event for row in rows.values()])
    classes = {
        name: assessor.assess(_having(names, name), _having(guesses, name))
        for name in sorted(known)
    }
    cells = list(map(_confusion_cell, names, guesses))
    order, matrix = confusion([truth for truth, _ in cells], [guess for _, guess in cells])
    return classes, {"labels": order, "matrix": matrix.tolist()}


def _having(names_of_files: Sequence[Sequence[str]], name: str) -> Flags:
    return np.array([name in names for names in names_of_files])


def _confusion_cell(labels: Sequence[str], guesses: Sequence[str]) -> tuple[str, str]:
    """A file counts once: as right if any of its guesses is any of its labels."""
    for guess in guesses:
        if guess in labels:
            return guess, guess
    return labels[0], guesses[0] if guesses else OTHER
