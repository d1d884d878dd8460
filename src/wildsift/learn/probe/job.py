"""Train a probe: a model of the user's own species and empties, in seconds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wildsift.catalog.database import CATALOG_FILE, open_catalog
from wildsift.learn import cards
from wildsift.learn.caution import DEFAULT_RECALL, check_recall
from wildsift.learn.disputes import Dispute, disputes
from wildsift.learn.page import write_training_page
from wildsift.learn.probe.applying import note_own_probe
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import file_embeddings
from wildsift.learn.probe.training import fit_probe
from wildsift.learn.seasons import Seasons, Sources, labelled_together, listed_sources
from wildsift.learn.trained import Trained, report_path
from wildsift.models.saved import check_destination, save_model
from wildsift.parallel import one_thread_each
from wildsift.progress import Progress, silent
from wildsift.records import Label

SHOWN_PATH_PARTS = 3  # as in season/camera/file


class FittedProbe(NamedTuple):
    probe: Probe
    notes: list[str]
    disputes: list[Dispute]


def train(
    source: Sources,
    out: Path | str,
    labels: Path | str | Sequence[Label] | None = None,
    *,
    recall: float = DEFAULT_RECALL,
    progress: Progress = silent,
) -> Trained:
    """Train on one or more projects or folders, and save the model with a page beside it.

    Without `labels` it uses the project's, or the subfolders' names. Only labelled frames are
    embedded, once. After a `WildsiftError`, an earlier model at `out` is intact.
    """
    out = Path(out)
    check_recall(recall)
    check_destination(out)
    given = Path(labels) if isinstance(labels, str) else labels
    sources = listed_sources(source)
    with labelled_together(sources, given, progress) as examples:
        probe, notes, disputed = fit(examples, recall, progress)
    save_model(probe.saved(), out)
    if len(sources) > 1:
        disputed = [replace(each, file=_shortened(each.file)) for each in disputed]
    elif given is None and (sources[0] / CATALOG_FILE).is_file():
        with open_catalog(sources[0]) as catalog:
            note_own_probe(catalog, probe)
    page = report_path(out)
    write_training_page(
        probe.card, page, notes, "learn/probe/templates/probe.html", disputes=disputed
    )
    return Trained(out, page, probe.card, notes)


def _shortened(path: str) -> str:
    """Enough to find a file by, on a page that may be passed on."""
    return "/".join(Path(path).parts[-SHOWN_PATH_PARTS:])


def fit(source: Seasons, recall: float, progress: Progress) -> FittedProbe:
    """A cross-validated probe, and what its user should know."""
    dataset, catalogs = source
    vectors = {}
    for place, catalog in enumerate(catalogs):
        own = {each.file_id: each for each in dataset.examples if each.source == place}
        for file_id, vector in file_embeddings(catalog, own.keys(), progress).items():
            vectors[own[file_id]] = vector
    if damaged := len(dataset) - len(vectors):
        notes = [*dataset.notes, f"{damaged:,} labelled files proved damaged, and are left out."]
        sound = [each for each in dataset.examples if each in vectors]
        dataset = replace(dataset, examples=sound, notes=notes)
        dataset.check()
    rows = np.stack([vectors[each] for each in dataset.examples])
    with one_thread_each():  # small matrices, whose threads would spin while the cores are busy
        probe, probabilities = fit_probe(dataset, rows, recall)
    notes = [*dataset.notes, *cards.caveats(dataset, probe.card)]
    return FittedProbe(probe, notes, disputes(dataset, probabilities))
