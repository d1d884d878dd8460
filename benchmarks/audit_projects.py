"""Audit real projects, with known labels standing in for the reviewer.

python -m benchmarks.audit_projects histories
python -m benchmarks.audit_projects PROJECT LABELS.csv [SHARE_CHECKED]
"""

import csv
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.guessed_seasons import GuessedSeason, Photo, answer_sheet, label
from tests.simulated_audits import target_season
from wildsift import project as ws
from wildsift.catalog.database import open_catalog
from wildsift.ecology.records import Standing, decide
from wildsift.results.answers import gather
from wildsift.results.table import run_model

STATIONS, DAYS = 25, 84
SAMPLES = 20
SHEET_SHARE = 0.7


def real(project: Path, sheet: Path, share: float, scratch: Path) -> None:
    with sheet.open(encoding="utf-8") as stream:
        truth = {row["file"]: row["label"] for row in csv.DictReader(stream)}
    names = defaultdict(set)
    for result in ws.read_results(project):
        names[result.event].add(truth[result.file])
    whole = shutil.copytree(project, scratch / "whole")
    ws.draw_audit(whole, len(names))
    label(whole, truth)
    totals = {each.species: each.checked_events for each in ws.read_audit(whole).estimates}

    covered: Counter[bool] = Counter()
    right: Counter[bool] = Counter()
    for seed in range(SAMPLES):
        part = shutil.copytree(project, scratch / str(seed))
        ws.draw_audit(part, round(share * len(names)), seed)
        checked = answer_sheet(part, truth)
        audit = ws.read_audit(part)
        found = {each.species: each for each in audit.estimates}
        if not seed:
            print(f"{checked} of {len(names)} events checked. The first sample:")
        for species, true in totals.items():
            each = found.get(species)
            estimate, low, high = (
                (each.estimated_events, each.low, each.high)
                if each
                else (0, 0, audit.most_of_unseen)
            )
            covered[low <= true <= high] += 1
            if not seed:
                print(f"  {species:16} true {true:4}  estimated {estimate} ({low} to {high})")
        right += model_records(part, names)
    print(f"In {SAMPLES} samples, {covered[True]} of {covered.total()} intervals hold the truth,")
    print(f"and {right[True]} of {right.total()} model records are right.")

    right.clear()
    for seed in range(SAMPLES):
        part = shutil.copytree(project, scratch / f"sheet-{seed}")
        events = np.random.default_rng(seed).permutation(sorted(names))
        listed = set(events[: round(SHEET_SHARE * len(events))])
        label(part, {r.file: truth[r.file] for r in ws.read_results(part) if r.event in listed})
        right += model_records(part, names)
    print(f"With {SHEET_SHARE:.0%} labelled in a sheet, {right[True]} of {right.total()} are.")


def model_records(project: Path, true_names: dict[str, set[str]]) -> Counter[bool]:
    """How many are right, and how many wrong."""
    with open_catalog(project) as catalog:
        answers = gather(catalog, run_model(catalog))
    right: Counter[bool] = Counter()
    for event, evidence in answers.evidence.items():
        standing, records = decide(evidence, answers.trust)
        if standing is Standing.MODEL:
            right.update(species in true_names[event] for species in set(records.values()))
    return right


def histories(scratch: Path, seed: int, telling_scores: bool) -> None:
    """The lynx lives at three stations in five."""
    season, chance = target_season(seed, telling_scores), np.random.default_rng(seed)
    hours = chance.permutation(np.linspace(1, 24 * DAYS - 1, len(season.truth)))
    photos = []
    for at, (truth, guess) in enumerate(
        zip(season.truth.tolist(), season.guesses.tolist(), strict=True)
    ):
        camera = f"s{chance.integers(STATIONS * 3 // 5 if truth == 'lynx' else STATIONS):02}"
        others = (("lynx", season.target_scores[at]),) * (guess != "lynx" and telling_scores)
        photos.append(Photo(camera, hours[at], truth, guess, season.scores[at], others))
    study = GuessedSeason(scratch, ("lynx",)).add_card(photos)
    whole = shutil.copytree(study.project, scratch / "whole")
    label(whole, study.truth)
    true = np.array(list(ws.write_answers(whole).history("lynx").values())) == 1
    ws.draw_audit(study.project, 200, seed=seed)
    checks = study.answer()
    while checks < len(photos) // 10 and ws.history_candidates(study.project, sheet=True):
        checks += study.answer("candidates.csv", min(len(photos) // 10 - checks, 100))
    got = np.array(list(ws.write_answers(study.project).history("lynx").values())) == 1
    print(
        f"telling scores {telling_scores!s:5}  {checks} checks  {(got & true).sum()} of"
        f" {true.sum()} detections  {(got & ~true).sum()} false"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        if sys.argv[1] == "histories":
            for telling in (True, False):
                histories(Path(folder, str(telling)), 0, telling)
        else:
            share_checked = float(sys.argv[3]) if sys.argv[3:] else 0.1
            real(Path(sys.argv[1]), Path(sys.argv[2]), share_checked, Path(folder))
