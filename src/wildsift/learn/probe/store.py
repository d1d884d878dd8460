"""Embed a project's frames once, and score them with any probe in seconds."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wildsift.catalog import embeddings, files, models, settings, sifts
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import SourceError
from wildsift.learn.probe import veto
from wildsift.learn.probe.embedding import LABEL_FREE_SCORE, VECTOR, EmbeddingJudge, ProbeInputs
from wildsift.learn.probe.model import Probe
from wildsift.parallel import core_count, one_thread_each, ordered_map
from wildsift.progress import Progress, silent
from wildsift.records import Floats
from wildsift.results.table import run_model
from wildsift.sift.job import model_id, parity_frames, sift
from wildsift.sift.reading import Reader

LEADING_EVENTS = 1000  # about what a person reviews while the others are embedded


def embed(project: Path | str = "wildsift-project", progress: Progress = silent) -> int:
    """Embed the labelled frames, then each event's best, then the rest; a burst at a time.

    It resumes where it stopped, and leaves the results alone. Returns how many files it read.
    """
    with open_catalog(Path(project)) as catalog:
        frames = embeddings.scored_frames(catalog, run_model(catalog))
    ranked = [(target or 0, occupied, file, event) for _, file, event, occupied, target in frames]
    best_file_of_event: dict[str, int] = {}
    for _, _, file, event in sorted(ranked, reverse=True):
        best_file_of_event.setdefault(event, file)
    best = list(best_file_of_event.values())
    with open_catalog(Path(project), job=True) as catalog:
        stages = {
            "Embedding labelled frames": {file for file, _ in embeddings.labelled_files(catalog)},
            "Embedding the leading events": set(best[:LEADING_EVENTS]),
            "Embedding each event": set(best[LEADING_EVENTS:]),
            "Embedding the rest": None,
        }
        return sum(_embed(catalog, only, stage, progress) for stage, only in stages.items())


def embedding_model(catalog: Catalog, inputs: ProbeInputs | None = None) -> int:
    """The model under which embeddings, and the latest probe's verdicts, are stored."""
    with catalog:
        return model_id(catalog, EmbeddingJudge(inputs or ProbeInputs()))


def file_embeddings(
    catalog: Catalog, file_ids: Collection[int], progress: Progress = silent
) -> dict[int, Floats]:
    """One embedding for each sound file, computed if need be: a video's most changed frame."""
    model = embedding_model(catalog)
    found = embeddings.of_files(catalog, model, VECTOR, file_ids, LABEL_FREE_SCORE)
    if missing := set(file_ids) - found.keys():
        _embed(catalog, missing, "Embedding labelled frames", progress)
        found = embeddings.of_files(catalog, model, VECTOR, file_ids, LABEL_FREE_SCORE)
    return {file: vector.astype(np.float32) for file, vector in found.items() if vector is not None}


def _embed(catalog: Catalog, only: set[int] | None, stage: str, progress: Progress) -> int:
    root = files.root(catalog)
    if only is not None and not only:
        return 0
    if root is None or not root.is_dir():
        raise SourceError(f"The photos are no longer at {root}; plug their drive in.")
    inputs = ProbeInputs()
    frames = parity_frames(catalog, inputs.min_size_wh)
    reader = Reader(root, inputs.min_size_wh, settings.FRAMES_PER_SECOND.get(catalog))
    judge = EmbeddingJudge(inputs, frames)

    def staged(_: str, done: int, total: int) -> None:
        progress(stage, done, total)

    return sift(catalog, reader, lambda: judge, frames, staged, only)[1]


def rescore(catalog: Catalog, probe: Probe, find: Sequence[str]) -> None:
    """Put a probe's verdicts beside the embeddings, in transactions that keep no label waiting.

    Nothing in which the detector of `settings.VETO_MODEL` found something becomes empty.
    """
    model = embedding_model(catalog, probe.inputs)
    veto_model = settings.VETO_MODEL.get(catalog)
    found = veto.findings(catalog, veto_model)
    with catalog:
        models.set_head(catalog, model, None)
    blocks = embeddings.blocks(catalog, model, VECTOR)
    with one_thread_each():
        for rows in ordered_map(lambda b: _scored(b, probe, find, found), blocks, core_count()):
            with catalog:
                embeddings.set_scores(catalog, model, rows)
    for deployment in files.deployments(catalog):
        with catalog:
            sifts.finish(catalog, model, deployment["id"])
    # An audit belongs to one head, and the same probe gives other verdicts under a veto.
    head = probe.saved().digest()
    with catalog:
        models.set_head(catalog, model, f"{head} under {veto_model}" if found else head)


def _scored(
    block: embeddings.Block, probe: Probe, find: Sequence[str], found: Mapping[int, veto.BestBox]
) -> list[tuple[Any, ...]]:
    vectors = block.vectors.astype(np.float32)
    named, probabilities = probe.judge(vectors)
    veto.impose(found, block.frame_ids, named)
    scores = [None] * len(vectors)
    if find:
        scores = probe.target_scores(vectors, probabilities, find).tolist()
    return list(zip(*named, scores, block.frame_ids, strict=True))
