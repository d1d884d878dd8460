"""How far a probe can be trusted after its first labels, and on cameras that it has not seen.

    python -m benchmarks.first_labels TRAP HEADS

HEADS is as for `benchmarks.naming_accuracy`. The publishers' labels stand in for the reviewer.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.naming_accuracy import Trial, heads_without, is_right
from wildsift.catalog.database import open_catalog
from wildsift.learn.dataset import Dataset, Example
from wildsift.learn.probe.store import file_embeddings
from wildsift.learn.probe.training import fit_probe
from wildsift.learn.sources import labelled
from wildsift.learn.splits import split
from wildsift.project import embed, import_labels, read_results, retrain, run
from wildsift.records import Floats, Label
from wildsift.review.event_index import EventIndex, Search

FIRST_EVENTS = 30
SURE = 0.9


def sure_guesses(project: Path, truths: dict[str, Counter[str]], events: set[str]) -> str:
    """How many of the guesses that these events' tiles offer at 90% or more are right."""
    index = EventIndex(project)
    offered = [(event, *guess) for event in events if (guess := index.suggestion(event))]
    right = [
        any(name == truth or is_right(name, truth) for truth in truths[event])
        for event, name, score in offered
        if score >= SURE
    ]
    return f"{sum(right)} of {len(right)}"


def california(trial: Trial, scratch: Path, embedded_first: bool) -> None:
    """Label the first events in the order offered, calling bobcats lynx, as `--find` does."""
    project, rows = scratch / f"california-{embedded_first}", trial.rows("california")
    names = {file: row["label"].replace("bobcat", "lynx") for file, row in rows.items()}
    run(trial.trap / "california", "lynx", project=project)
    if embedded_first:
        embed(project)
    events = {result.file: result.event for result in read_results(project)}
    truths: dict[str, Counter[str]] = {event: Counter() for event in events.values()}
    for file, event in events.items():
        truths[event][names[file]] += 1
    first = set(EventIndex(project).search(Search(), (), FIRST_EVENTS)[0])
    rest = truths.keys() - first
    before = sure_guesses(project, truths, rest)
    sheet = scratch / "first.csv"
    given = [f"{file},{names[file]}" for file, event in events.items() if event in first]
    sheet.write_text("\n".join(["file,label", *given]), "utf-8")
    import_labels(sheet, project)
    embed(project)
    classes = retrain(project, apply=False).card["classes"]
    print(f"california, taught {', '.join(classes)}")
    print(f"  sure guesses right: {sure_guesses(project, truths, rest)}; with no labels {before}")
    retrain(project, apply=True)
    results = list(read_results(project))
    found = {each.event for each in results if each.label == "lynx" and each.verdict == "occupied"}
    true = {event for event, counts in truths.items() if "lynx" in counts}
    print(f"  lynx events: {len(found)} reported, {len(found & true)} of the {len(true)} true ones")
    lost = [each for each in results if each.verdict == "empty" and names[each.file] != "empty"]
    print(f"  occupied frames called empty: {len(lost)}")


def night(trial: Trial) -> None:
    """Each fifth of the cameras is named by a probe that learnt from the others."""
    examples: list[Example] = []
    rows: list[Floats] = []
    boxed = [Label(file, row["label"]) for file, row in trial.rows("night").items() if row["x"]]
    for half, folder in trial.halves("night"):
        project = trial.scratch / f"night-{half}-project"
        own = [label for label in boxed if (folder / label.file).exists()]
        with heads_without(half, trial.heads):
            run(folder, project=project)
            with labelled(project, own) as (dataset, _):
                examples += dataset.examples
            with open_catalog(project) as catalog:
                vectors = file_embeddings(catalog, [each.file_id for each in dataset.examples])
        rows += [vectors[each.file_id] for each in dataset.examples]
    dataset, embeddings = Dataset(trial.trap, examples), np.array(rows)
    right, scores = np.zeros(len(dataset), bool), np.zeros(len(dataset))
    for held in split(dataset).held_out():
        probe, _ = fit_probe(dataset.subset(np.flatnonzero(~held)), embeddings[~held])
        named, _ = probe.judge(embeddings[held])
        truths = [examples[row].labels[0] for row in np.flatnonzero(held)]
        right[held], scores[held] = np.equal(named.label, truths), named.label_score
    sure = right[scores >= SURE]
    print(f"night, by {split(dataset).unit}: accuracy {right.mean():.3f}, mean score", end=" ")
    print(f"{scores.mean():.3f}; sure guesses right: {sure.sum()} of {len(sure)}")


def main(trial: Trial) -> None:
    with heads_without(1, trial.heads), tempfile.TemporaryDirectory() as scratch:
        for embedded_first in (False, True):
            california(trial, Path(scratch), embedded_first)
    night(trial)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Trial(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary)))
