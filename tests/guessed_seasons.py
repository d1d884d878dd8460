"""A project of single photos with a model's guesses, and a reviewer who knows the truth."""

import csv
import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tests.simulated_study import save_photo
from wildsift import project as ws
from wildsift.intake.ingest import ingested

FIRST_DAY = datetime(2024, 4, 1)


class Photo(NamedTuple):
    camera: str
    hour: float
    truth: str
    guess: str
    score: float = 0.9
    others: tuple[tuple[str, float], ...] = ()

    @property
    def path(self):
        return f"{self.camera}/{round(60 * self.hour):07}.jpg"


def label(project, labels):
    """Import a label for each path."""
    with (project / "answered.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("file", "label"), *labels.items()])
    ws.import_labels(project / "answered.csv", project)


def answer_sheet(project, truth, name="audit.csv", most_events=None):
    """Fill in a sheet from the `truth` of each path. Returns how many events that was."""
    with (project / name).open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    events = set(list(dict.fromkeys(row["event"] for row in rows))[:most_events])
    if events:
        label(project, {row["file"]: truth[row["file"]] for row in rows if row["event"] in events})
    return len(events)


@dataclass
class GuessedSeason:
    folder: Path
    find: tuple[str, ...] = ()
    truth: dict[str, str] = field(default_factory=dict)

    @property
    def project(self):
        return self.folder / "project"

    def add_card(self, photos):
        for photo in photos:
            taken_at = FIRST_DAY + timedelta(hours=photo.hour)
            save_photo(self.folder / "cards" / photo.path, taken_at, seed=len(self.truth))
            self.truth[photo.path] = photo.truth
        with ingested(self.folder / "cards", self.project):
            pass
        names = sorted({*self.find, *(photo.guess for photo in photos)} - {"empty"})
        images = [{"file": each.path, "detections": _detections(each, names)} for each in photos]
        results = {"images": images, "classification_categories": dict(enumerate(names))}
        (self.folder / "guesses.json").write_text(json.dumps(results))
        ws.import_results(self.folder / "guesses.json", self.project, self.find)
        return self

    def answer(self, name="audit.csv", most_events=None):
        return answer_sheet(self.project, self.truth, name, most_events)

    def table(self, name, **rules):
        ws.write_answers(self.project, **rules)
        with (self.project / "answers" / name).open(encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))


def _detections(photo, names):
    if photo.guess == "empty":
        return []
    scores = [(photo.guess, photo.score), *photo.others]
    classes = [[str(names.index(name)), score] for name, score in scores]
    return [{"category": "1", "conf": 0.99, "bbox": [0, 0, 1, 1], "classifications": classes}]
