"""How well a run with no labels finds and names animals, and flags people.

    python -m scripts.make_locators TRAP --held-out HEADS
    python -m benchmarks.naming_accuracy TRAP HEADS

Each camera is judged with heads that learnt from the other half of the data.
"""

import csv
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image
from sklearn.metrics import average_precision_score, roc_auc_score

from scripts.locator_data import PEOPLE_IN_MIXED, half_of
from wildsift.catalog import boxes
from wildsift.catalog.database import open_catalog
from wildsift.catalog.results import Result
from wildsift.evaluate.overlap import iou
from wildsift.models.animal_names import meaning
from wildsift.project import read_results, run
from wildsift.results.table import run_model
from wildsift.sift import locator

NOT_ANIMALS = {"empty", "person", "vehicle"}
NIGHT_SPECIES = ["bobcat", "coyote", "deer", "opossum", "rabbit", "raccoon"]
JURA_SPECIES = ["badger", "cat", "chamois", "fox", "hare", "lynx", "roe deer", "wild boar"]


class Judged(NamedTuple):
    row: dict[str, str]
    result: Result
    best_box: tuple[float, ...] | None

    @property
    def truth(self) -> str:
        return self.row["label"]


@contextmanager
def heads_without(half: int, heads: Path | None) -> Iterator[None]:
    """Without a folder of `heads`, those that ship stay in use."""
    with patch.object(locator, "FOLDER", heads / f"without-{half}" if heads else locator.FOLDER):
        for cached in (locator.locator, locator.people_locator):
            cached.cache_clear()
        yield
    for cached in (locator.locator, locator.people_locator):
        cached.cache_clear()


class Trial:
    def __init__(self, trap: Path, heads: Path | None, scratch: Path) -> None:
        self.trap, self.heads, self.scratch = trap, heads, scratch

    def rows(self, name: str) -> dict[str, dict[str, str]]:
        with (self.trap / f"{name}.csv").open(encoding="utf-8") as sheet:
            return {row["file"]: row for row in csv.DictReader(sheet)}

    def halves(self, name: str) -> Iterator[tuple[int, Path]]:
        """A set's folder, or a copy of each half of its cameras."""
        for half in sorted({half_of(name, file) for file in self.rows(name)}):
            folder = self.scratch / f"{name}-{half}" if name == "night" else self.trap / name
            if not folder.exists():
                for camera in (self.trap / name).iterdir():
                    if half_of(name, camera.name) == half:
                        shutil.copytree(camera, folder / camera.name)
            yield half, folder

    def judged(self, name: str, find: str = "none", species: Sequence[str] = ()) -> list[Judged]:
        rows, found = self.rows(name), []
        for half, folder in self.halves(name):
            project = self.scratch / f"{name}-{half}-project"
            with heads_without(half, self.heads):
                run(folder, find, species=species or "none", project=project)
            with open_catalog(project) as catalog:
                for result in read_results(project):
                    best = boxes.of_frame(catalog, run_model(catalog), result.frame_id)[:1]
                    found.append(Judged(rows[result.file], result, best[0].xyxy if best else None))
        return found

    def night(self) -> dict[str, float]:
        judged = [each for each in self.judged("night", "bobcat", NIGHT_SPECIES) if each.row["x"]]
        scores = {"boxes at IoU 0.3": np.mean([self._overlap(each) >= 0.3 for each in judged])}
        for words, halves in (("", (0, 1)), (", cameras not tuned on", (1,))):
            own = [each for each in judged if half_of("night", each.row["file"]) in halves]
            scores[f"accuracy{words}"] = accuracy(own)
            scores[f"bobcat AP{words}"] = average_precision_score(
                [each.truth == "bobcat" for each in own], [each.result.target_score for each in own]
            )
        return scores | {"mean score": np.mean([each.result.label_score or 0 for each in judged])}

    def _overlap(self, judged: Judged) -> float:
        x, y, width, height = (float(judged.row[key]) for key in ("x", "y", "width", "height"))
        with Image.open(self.trap / "night" / judged.row["file"]) as image:
            found = np.array([judged.best_box or (0, 0, 0, 0)]) * np.tile(image.size, 2)
        return float(iou(found, np.array([[x, y, x + width, y + height]]))[0, 0])


def accuracy(judged: Sequence[Judged]) -> float:
    return float(np.mean([each.result.label == each.truth for each in judged]))


def is_right(label: str, truth: str) -> bool:
    """The name, a group that holds it, or a species of a true name that is itself a group."""
    true = meaning({"cat": "domestic cat / wildcat", "elk": "wapiti"}.get(truth, truth))
    said = [meaning(name) for name in label.split("; ")]
    return all(each.covers(true) or true.covers(each) for each in said)


def by_event(judged: Sequence[Judged]) -> list[list[Judged]]:
    events = defaultdict(list)
    for each in judged:
        events[each.result.event].append(each)
    return list(events.values())


def without_a_list(judged: Sequence[Judged]) -> dict[str, float]:
    """An event's name is that of its animal's frame with the highest occupied score."""
    animals = [each for each in judged if each.truth not in NOT_ANIMALS]
    named = [each for each in animals if each.result.label not in (None, "empty")]
    best = [max(event, key=lambda e: e.result.occupied_score) for event in by_event(animals)]
    vague = {None, "animal", *NOT_ANIMALS}
    return {
        "frames' names right": np.mean([is_right(e.result.label, e.truth) for e in named]),
        "events' names right": np.mean(
            [is_right(e.result.label or "animal", e.truth) for e in best]
        ),
        "events finer than animal": np.mean([e.result.label not in vague for e in best]),
        "finer than mammal": np.mean([e.result.label not in {*vague, "mammal"} for e in best]),
    }


def people(judged: Sequence[Judged]) -> str:
    counts = np.zeros((2, 2), int)
    for event in by_event(judged):
        truth = any(e.truth == "person" or e.row["file"] in PEOPLE_IN_MIXED for e in event)
        counts[int(truth), int(any(e.result.has_person for e in event))] += 1
    (others, wrong), (missed, found) = counts
    return f"people flagged: {found} of {found + missed}; others: {wrong} of {others + wrong}"


def occupied_auc(judged: Sequence[Judged], also_occupied: set[str]) -> float:
    truth = [each.truth != "empty" or each.row["file"] in also_occupied for each in judged]
    return roc_auc_score(truth, [each.result.occupied_score for each in judged])


def main(trial: Trial) -> None:
    def show(heading: str, scores: dict[str, float]) -> None:
        print(f"{heading}:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()), flush=True)

    show("night, six names", trial.night())
    show("jura, its species", {"accuracy": accuracy(trial.judged("jura", species=JURA_SPECIES))})
    for name in ("jura", "california", "mixed", "night", "singles"):
        judged = trial.judged(name)
        show(f"{name}, no list", without_a_list(judged))
        print(f"{name}: {people(judged)}")
    mixed = trial.judged("mixed")
    aucs = occupied_auc(mixed, set()), occupied_auc(mixed, PEOPLE_IN_MIXED)
    show("mixed", dict(zip(("AUC", "with its people as occupied"), aucs, strict=True)))
    california = trial.judged("california")
    aside = np.array(
        [(each.truth == "empty", each.result.verdict == "empty") for each in california]
    )
    print(f"california: {aside[aside[:, 0], 1].mean():.3f} of the empties set aside,", end=" ")
    print(f"and {aside[~aside[:, 0], 1].sum()} other frames")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Trial(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary)))
