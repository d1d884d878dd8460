"""Label a random sample of events, to learn what the rest hold and how far to believe the model."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from wildsift.catalog import audits, exports, labels, results
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.ecology.answers import Answers
from wildsift.ecology.candidates import Candidate, candidates
from wildsift.ecology.drawing import Kind
from wildsift.ecology.estimates import USUAL_PRECISION, Estimate, estimates, most_of_unseen
from wildsift.ecology.records import Evidence, Precision, evidence_of
from wildsift.ecology.sample import Sample
from wildsift.ecology.wanted import peoples_targets
from wildsift.errors import WildsiftError
from wildsift.names import Subject, subject
from wildsift.results.answers import gather
from wildsift.results.table import run_model
from wildsift.review.audit_sample import draw_sample, results_version, unreached_runs
from wildsift.review.audit_sheets import SHEET_FILE, complete_sheet, require_imported, write_sheet
from wildsift.review.misses import Misses, estimate_misses

DEFAULT_SAMPLE_EVENTS = 300  # about half an hour's labelling
CANDIDATES_FILE = "candidates.csv"


@dataclass(frozen=True)
class AuditedEvent:
    """`missed` is None until a file is labelled as an animal, or all are labelled empty.

    Then it says whether an animal was called empty. `found` has what people named in it and the
    model did not.
    """

    event: str
    files: list[str]
    missed: bool | None
    found: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Audit:
    """A sample of `events`, in the order drawn, and what it shows.

    The figures rest on the `checked` events before the first unlabelled one, since those who skip
    the hard ones would bias them. `misses` is of the `population` that was called empty, and is
    None until one of those is checked. An audit that is not `current` was drawn under an earlier
    model, or before some `unreached` events came, such as a new card's. A species that is not among
    the `estimates` has up to `most_of_unseen` events.
    """

    drawn_at: str
    population: int
    events: list[AuditedEvent]
    misses: Misses | None
    current: bool
    checked: int
    estimates: list[Estimate] = field(default_factory=list)
    precisions: list[Precision] = field(default_factory=list)
    unreached: int = 0
    most_of_unseen: int | None = None

    @property
    def complete(self) -> bool:
        return all(event.missed is not None for event in self.events)

    def summary(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        summary: dict[str, Any] = asdict(self) | {"complete": self.complete}
        summary["precisions"] = [each._asdict() for each in self.precisions]
        for row, each in zip(summary["estimates"], self.estimates, strict=True):
            row["per_100_trap_days"] = each.per_100_trap_days
        if self.misses:
            derived = ("rate", "rate_interval", "events")
            summary["misses"] |= {name: getattr(self.misses, name) for name in derived}
        return summary


@dataclass(frozen=True)
class Drawing:
    """What the page asks of `draw_audit`."""

    size: int = DEFAULT_SAMPLE_EVENTS
    more: bool = False
    find: tuple[str, ...] = ()
    empties: bool = False


def draw_audit(
    project: Path | str = "wildsift-project",
    size: int = DEFAULT_SAMPLE_EVENTS,
    seed: int | None = None,
    *,
    more: bool = False,
    find: Sequence[str] = (),
    empties: bool = False,
) -> Audit:
    """Start a new audit of about `size` events, or add as many `more`, and write `audit.csv`.

    Guesses of the species to `find`, by default the last run's, are drawn most often. With
    `empties`, only events that were called empty are drawn.
    """
    if size < 1:
        raise WildsiftError(f"Cannot audit {size} events; give 1 or more.")
    with open_catalog(Path(project)) as catalog:
        require_imported(catalog, SHEET_FILE)
        targets = peoples_targets(catalog, find)
        draw_sample(catalog, size, random.Random(seed), targets, more=more, empties=empties)
        audit = _latest(catalog, USUAL_PRECISION)
        assert audit is not None
        write_sheet(catalog, SHEET_FILE, _waiting(audit))
    return audit


def ensure_sheet(project: Path, audit: Audit) -> None:
    """See that `audit.csv` lists the events that wait for a label."""
    with open_catalog(project) as catalog:
        complete_sheet(catalog, SHEET_FILE, _waiting(audit))


def _waiting(audit: Audit) -> dict[str, list[str]]:
    return {each.event: each.files for each in audit.events if each.missed is None}


def read_audit(
    project: Path | str = "wildsift-project", *, precision: float = USUAL_PRECISION
) -> Audit | None:
    """The latest audit as the labels now stand, or None if none was drawn.

    `checks_needed` is for intervals that reach `precision` times the estimate to each side.
    """
    if not 0 < precision <= 1:
        raise WildsiftError("Give a --precision above 0 and up to 1, such as 0.2 for 20% each way.")
    with open_catalog(Path(project)) as catalog:
        return _latest(catalog, precision)


def history_candidates(
    project: Path | str = "wildsift-project", *, find: Sequence[str] = (), sheet: bool = False
) -> list[Candidate]:
    """The events whose labels could change a detection history, the likeliest first.

    They are for the species to `find`: by default the last run's, or else all. With `sheet`, they
    are also written to `candidates.csv`. Once they are labelled, the next best take their place.
    """
    with open_catalog(Path(project)) as catalog:
        answers = gather(catalog, run_model(catalog))
        names = {name for each in answers.evidence.values() for name in each.named}
        targets = peoples_targets(catalog, find)
        found = candidates(answers, audits.event_spans(catalog), targets, names)
        if sheet:
            require_imported(catalog, CANDIDATES_FILE)
            write_sheet(catalog, CANDIDATES_FILE, audits.paths(catalog, [c.event for c in found]))
    return found


def _latest(catalog: Catalog, precision: float) -> Audit | None:
    stored = audits.latest(catalog)
    if stored is None:
        return None
    current = stored["model_version"] == results_version(catalog)
    if stored["id"] != audits.latest_of_species(catalog):
        return _of_empties(catalog, stored, current)
    model = run_model(catalog)
    answers = Answers.of(catalog, model)
    sample = answers.sample
    assert sample is not None
    labelled = {file.event for file in labels.labelled_files(catalog, with_away=True)}
    for result in results.of_events(catalog, model, labelled.union(sample.events_to_check)):
        answers.add(result)
    unreached = sum(map(len, unreached_runs(answers, sample)))
    population, misses = _misses(sample, answers.evidence)
    return Audit(
        drawn_at=stored["drawn_at"],
        population=population,
        events=_events(catalog, model, answers, sample),
        misses=misses,
        current=current and not unreached,
        checked=len(
            {e for unit in sample.checked(answers.evidence) for e in sample.to_check(unit)}
        ),
        estimates=estimates(answers, peoples_targets(catalog), precision),
        precisions=list(answers.trust.precisions.values()),
        unreached=unreached,
        most_of_unseen=most_of_unseen(answers),
    )


def _events(catalog: Catalog, model: int, answers: Answers, sample: Sample) -> list[AuditedEvent]:
    alone = results.of_events(catalog, model, sample.events_to_check, labelled=False)
    guessed = evidence_of(alone, exports.gives_likenesses(catalog, model))
    events = []
    for event, files in audits.paths(catalog, sample.events_to_check).items():
        said, names = answers.evidence[event], answers.trust.species
        seen = _seen(said)
        found = seen - {names.get(guess, guess) for guess in guessed[event].guesses}
        missed = bool(seen) and not guessed[event].is_kept if said.is_settled else None
        events.append(AuditedEvent(event, files, missed, sorted(found)))
    return events


def _seen(evidence: Evidence) -> set[str]:
    """What people named in an event. The servicing of a camera is nothing that could be missed."""
    return {name for name in evidence.named if subject(name) is not Subject.SET_UP}


def _misses(sample: Sample, evidence: Mapping[str, Evidence]) -> tuple[int, Misses | None]:
    """Each card's empties are drawn at one rate, so together they are a simple random sample."""
    empty = {number for number, stratum in sample.strata.items() if stratum.kind == Kind.EMPTY}
    sizes = Counter(unit.stratum for unit in sample.units if unit.stratum in empty)
    checked = [unit for unit in sample.checked(evidence) if unit.stratum in empty]
    if not checked:
        return sizes.total(), None
    reached = sum(sizes[stratum] for stratum in {unit.stratum for unit in checked})
    found = sum(any(_seen(evidence[event]) for event in unit.events) for unit in checked)
    return sizes.total(), estimate_misses(reached, len(checked), found)


def _of_empties(catalog: Catalog, stored: Any, current: bool) -> Audit:
    """An audit that wildsift 0.1.0 drew, from the empties alone."""
    events = []
    for _, group in groupby(audits.files(catalog, stored["id"]), lambda row: row["place"]):
        rows = list(group)
        animals = {row["animal"] for row in rows}
        missed = True if 1 in animals else None if None in animals else False
        events.append(AuditedEvent(rows[0]["event"], [row["path"] for row in rows], missed))
    done = [bool(each.missed) for each in takewhile(lambda e: e.missed is not None, events)]
    misses = estimate_misses(stored["population"], len(done), sum(done)) if done else None
    return Audit(stored["drawn_at"], stored["population"], events, misses, current, len(done))
