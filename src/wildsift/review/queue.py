"""What a review needs of learning: retraining as labels arrive, and the order of the queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wildsift.catalog import embeddings, files
from wildsift.catalog.changes import COMMAND_TAB
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import ModelError, ProjectError, WildsiftError
from wildsift.formats.labels import match_files
from wildsift.learn.cards import Card
from wildsift.learn.caution import DEFAULT_RECALL, check_recall
from wildsift.learn.dataset import TooFewLabelsError
from wildsift.learn.disputes import Dispute
from wildsift.learn.probe.applying import PROBE_FILE, note_own_probe, use_for_verdicts
from wildsift.learn.probe.embedding import VECTOR, ProbeInputs, in_view
from wildsift.learn.probe.job import FittedProbe, fit
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embed, embedding_model
from wildsift.learn.seasons import Seasons
from wildsift.learn.sources import labelled
from wildsift.models.saved import load_model, write_model
from wildsift.progress import Progress, silent
from wildsift.records import Label
from wildsift.results.table import refresh_results, shown_model
from wildsift.review.ordering import Ordering, Queue, Sketcher
from wildsift.review.proposal import Proposal, propose

SKETCH_SAMPLE_FRAMES = 4000
NOT_EMBEDDED = "Not every frame is embedded yet; try again when that is done."


@dataclass(frozen=True)
class Retrained:
    """`applied` says that the project's verdicts are now this model's, by that `change`."""

    card: Card
    notes: list[str]
    disputes: list[Dispute]
    applied: bool
    change: int | None = None


class Suggestion(NamedTuple):
    """An event to label, its best file, and the model's `guess` at that."""

    event: str
    file: str
    score: float
    guess: str | None


def retrain(
    project: Path | str = "wildsift-project",
    recall: float = DEFAULT_RECALL,
    apply: bool = True,
    progress: Progress = silent,
) -> Retrained:
    """Fit a probe to the project's labels, and save it there as `probe.wildsift`.

    With `apply`, and once every frame is embedded, it gives the project's results, and is kept as
    `applied.wildsift` for later runs; `undo_labels` takes that back. A detector's veto holds. It
    can run beside `embed` and beside labelling. Raises `TooFewLabelsError` with too few labels.
    """
    project = Path(project)
    check_recall(recall)
    probe, notes, disputes = _fit(project, recall, progress)
    change = apply_probe(project, probe) if apply and is_embedded(project) else None
    return Retrained(probe.card, notes, disputes, applied=change is not None, change=change)


def retrain_to_propose(project: Path, progress: Progress = silent) -> tuple[Probe, Proposal]:
    """A probe of the latest labels, and what `apply_probe` would change with it."""
    if not is_embedded(project):
        raise WildsiftError(NOT_EMBEDDED)
    probe = _fit(project, DEFAULT_RECALL, progress).probe
    return probe, propose(project, probe)


def apply_probe(project: Path, probe: Probe, tab: str = COMMAND_TAB) -> int:
    """Use a probe for verdicts, and write the results. Returns the number of that change."""
    if not is_embedded(project):
        raise WildsiftError(NOT_EMBEDDED)
    with open_catalog(project) as catalog:
        change = use_for_verdicts(catalog, probe, tab)
    refresh_results(project, always=True)
    return change


def _fit(project: Path, recall: float, progress: Progress) -> FittedProbe:
    with open_catalog(project) as catalog:
        with labelled(project, None, progress, job=False) as source:
            fitted = fit(Seasons(source.dataset, [source.catalog]), recall, progress)
        write_model(fitted.probe.saved(), project / PROBE_FILE)
        note_own_probe(catalog, fitted.probe)
    return fitted


def is_embedded(project: Path) -> bool:
    """Whether every frame is, as it must be before a probe gives the verdicts."""
    with open_catalog(project) as catalog:
        return embeddings.is_complete(catalog, embedding_model(catalog))


def next_events(
    project: Path | str = "wildsift-project",
    count: int = 20,
    *,
    uncertain: bool = False,
    find: Sequence[str] = (),
    like: str | None = None,
    progress: Progress = silent,
) -> list[Suggestion]:
    """The unlabelled events most `like` a file, else the most `uncertain`, else likeliest targets.

    It first embeds what is not yet embedded, and retrains if it can. The results stay as they are.
    """
    with open_catalog(Path(project)) as catalog:
        paths = {file.id: file.path for file in files.originals(catalog)}
    if like is not None:
        like = match_files([Label(like, "")], paths.values()).labels[0].file
    embed(project, progress)
    try:
        retrain(project, apply=False, progress=progress)
    except TooFewLabelsError:
        if find:
            raise
    queue, skip = load_queue(project), labelled_events(project)
    if like is not None:
        (file_id,) = (file_id for file_id, path in paths.items() if path == like)
        rows = np.flatnonzero(queue.file_ids == file_id)
        order = queue.similar_to(queue.frame_ids[rows[queue.occupied[rows].argmax()]], skip)
    else:
        order = queue.by_uncertainty(skip) if uncertain else queue.by_target(find, skip)
    return [
        Suggestion(event, paths[file], float(score), (queue.guess(frame) or [None])[0])
        for event, file, frame, score in zip(*vars(order[:count]).values(), strict=True)
    ]


def labelled_events(project: Path | str = "wildsift-project") -> set[str]:
    """The events in which any file has a label."""
    with open_catalog(Path(project)) as catalog:
        return {event for _, event in embeddings.labelled_files(catalog)}


def load_queue(project: Path | str = "wildsift-project") -> Queue:
    """A snapshot for ranking, with the probe that `retrain` last saved, if any."""
    probe = _last_probe(Path(project))
    with open_catalog(Path(project)) as catalog:
        rows = embeddings.scored_frames(catalog, shown_model(catalog))
        if not rows:
            raise ProjectError("No file has been judged yet; wait for the run, or start it again.")
        frame_ids, file_ids, events, occupied, target = zip(*rows, strict=True)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(events))}
        numbered = np.array([numbers[name] for name in events])
        order = np.argsort(numbered, kind="stable")
        chance, wanted = np.array([occupied, target], np.float32)[:, order]
        queue = Queue(
            event_names=np.array(list(numbers), object),
            events=numbered[order],
            file_ids=np.array(file_ids)[order],
            frame_ids=np.array(frame_ids)[order],
            occupied=chance,
            target=chance if np.isnan(wanted).all() else np.nan_to_num(wanted),
            embedded=np.zeros(len(rows), bool),
            sketches=np.zeros((len(rows), Ordering.sketch_width), np.float32),
            classes=probe.classes if probe else [],
            probabilities=np.zeros((len(rows), len(probe.classes) if probe else 0), np.float32),
            aliases=SpeciesList(catalog).aliases(),
        )
        _fill(queue, catalog, probe)
    return queue


def _last_probe(project: Path) -> Probe | None:
    """One that is absent, damaged or for other embeddings only leaves the queue without guesses.

    The labels that it learnt from are in the catalog, and the next retraining replaces it.
    """
    try:
        probe = Probe.of(load_model(project / PROBE_FILE))
    except (ModelError, OSError, LookupError, TypeError):
        return None
    return probe if probe.inputs == ProbeInputs() else None


def _fill(queue: Queue, catalog: Catalog, probe: Probe | None) -> None:
    model, by_id = embedding_model(catalog), np.argsort(queue.frame_ids)
    spread = queue.file_ids[:: 1 + len(by_id) // SKETCH_SAMPLE_FRAMES].tolist()
    sample = embeddings.of_files(catalog, model, VECTOR, spread, 0).values()
    sketcher, ids = None, queue.frame_ids[by_id]
    for block in embeddings.blocks(catalog, model, VECTOR):
        vectors = block.vectors.astype(np.float32)
        if sketcher is None:  # while few frames are embedded, the first block is all of them
            others = [vector for vector in sample if vector is not None]
            sketcher = Sketcher.fit(in_view(np.vstack([vectors, *others])))
        rows = by_id[np.minimum(np.searchsorted(ids, block.frame_ids), len(ids) - 1)]
        kept = queue.frame_ids[rows] == block.frame_ids
        queue.embedded[rows[kept]] = True
        queue.sketches[rows[kept]] = sketcher(in_view(vectors))[kept]
        if probe:
            queue.probabilities[rows[kept]] = probe.probabilities(vectors)[kept]
