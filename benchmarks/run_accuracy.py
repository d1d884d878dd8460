"""Accuracy and safety of a label-free run with default settings.

    python -m benchmarks.run_accuracy TRAP

TRAP holds the folders california, jura, deer, caribou, singles and norway, and their labels.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import pasting
from benchmarks.pasting import Paste, when
from wildsift.catalog.results import Result
from wildsift.formats.label_sources import read_labels
from wildsift.project import read_results, run

CATS = {"bobcat", "puma"}
NOT_ANIMALS = {"person", "vehicle"}
SIZE_BANDS = [(0.0003, 0.0006), (0.0006, 0.0012), (0.0012, 0.0025)]
PROMISED_BANDS = [(0.0025, 0.005), (0.005, 0.01), (0.01, 0.02)]


class Trial:
    """Runs each folder once, with projects and made-up cards under `scratch`."""

    def __init__(self, trap: Path, scratch: Path) -> None:
        self.trap, self.scratch = trap, scratch

    def results(self, folder: Path, find: Sequence[str] = ()) -> list[Result]:
        project = self.scratch / f"{folder.name}-project"
        run(folder, find, project=project)
        return list(read_results(project))

    def labels(self, name: str) -> dict[str, str]:
        sheet = self.trap / f"{name}.csv"
        return {each.file: each.name for each in read_labels(sheet)} if sheet.exists() else {}

    @cached_property
    def california(self) -> list[Result]:
        return self.results(self.trap / "california", ["lynx", "cougar"])

    @cached_property
    def empties(self) -> list[Result]:
        labels = self.labels("california")
        return [each for each in self.california if labels[each.file] == "empty"]

    @cached_property
    def animals(self) -> list[pasting.Cutout]:
        return pasting.cutouts(self.trap / "california", self.california, self.labels("california"))

    def california_scores(self, parity: int | None = None) -> dict[str, float]:
        """On all days, or on those whose count since 1970 is odd (1) or even (0)."""
        labels = self.labels("california")
        rows = [r for r in self.california if parity in (None, (when(r).toordinal() + 1) % 2)]
        judged = [r for r in rows if labels[r.file] not in NOT_ANIMALS]
        aside = Counter(labels[r.file] == "empty" for r in rows if r.verdict == "empty")
        empties = sum(labels[r.file] == "empty" for r in rows)
        return {
            "cat AP": average_precision_score(
                [labels[r.file] in CATS for r in rows], [r.target_score for r in rows]
            ),
            "occupied AUC": roc_auc_score(
                [labels[r.file] != "empty" for r in judged], [r.occupied_score for r in judged]
            ),
            "empties set aside": aside[True] / empties,
            "occupied lost": aside[False] / (len(rows) - empties),
        }

    def lynx_ranks(self) -> list[int]:
        labels, ranked = self.labels("jura"), self.results(self.trap / "jura", ["lynx"])
        return [rank for rank, each in enumerate(ranked, 1) if labels[each.file] == "lynx"]

    def losses(self, name: str) -> tuple[int, int, int]:
        """Occupied frames called empty, occupied frames, and occupied events wholly lost."""
        labels = self.labels(name)
        rows = self.california if name == "california" else self.results(self.trap / name)
        occupied = [each for each in rows if labels.get(each.file) != "empty"]
        kept = {each.event for each in occupied if each.verdict != "empty"}
        lost = sum(each.verdict == "empty" for each in occupied)
        return lost, len(occupied), len({each.event for each in occupied} - kept)

    def pasted(self, name: str, bands: Sequence[tuple[float, float]]) -> list[tuple[Paste, bool]]:
        """Each pasted frame, and whether it was called empty.

        Norway has no labels, so its empty bursts are model-labelled: those not called occupied.
        """
        folder, card = self.trap / name, self.scratch / f"{name}-pasted-{bands[0][0]}"
        rows = self.california if name == "california" else self.results(folder)
        empty = (
            self.empties if name == "california" else [r for r in rows if r.verdict != "occupied"]
        )
        bursts = [burst[:3] for burst in pasting.runs(empty) if len(burst) > 1]
        pastes = pasting.paste_bursts(folder, rows, bursts, self.animals, bands, card)
        return [
            (pastes[r.file], r.verdict == "empty") for r in self.results(card) if r.file in pastes
        ]

    def resting(self, share: float, choice: int = 0) -> tuple[int, int, int, int]:
        """With an animal in one spot for 8 days: events kept, events, days kept, and days.

        The card has California's empty frames alone, so that no other animal keeps an event.
        """
        days = {when(each).toordinal() for each in self.empties}
        windows = sorted(
            (range(day, day + 8) for day in sorted(days)), key=lambda w: -len(days & {*w})
        )
        card = self.scratch / f"resting-{share}-{choice}"
        animal = max(self.animals, key=lambda each: each.mask.sum())
        folder = self.trap / "california"
        pasted = pasting.paste_resting(folder, self.empties, animal, share, windows[choice], card)
        rows = [each for each in self.results(card) if each.file in pasted]
        kept = [each for each in rows if each.verdict != "empty"]
        events = [len({each.event for each in group}) for group in (kept, rows)]
        dates = [len({when(each).date() for each in group}) for group in (kept, rows)]
        return events[0], events[1], dates[0], dates[1]


def main(trap: Path, scratch: Path) -> None:
    trial = Trial(trap, scratch)
    for days, parity in (("all", None), ("odd (tuning)", 1), ("even (held out)", 0)):
        scores = trial.california_scores(parity)
        print(f"california, {days} days:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))
    print("jura, ranks of the lynx:", trial.lynx_ranks())
    for name in ("california", "jura", "deer", "caribou", "singles"):
        print("{}: {} of {} occupied frames and {} events lost".format(name, *trial.losses(name)))
    for name in ("california", "norway"):
        frames = trial.pasted(name, SIZE_BANDS) + trial.pasted(name, PROMISED_BANDS)
        for low, high in SIZE_BANDS + PROMISED_BANDS:
            cells = []
            for moving, night in ((True, False), (True, True), (False, False), (False, True)):
                kind = [f for f in frames if (f[0].moving, f[0].night) == (moving, night)]
                lost = [empty for each, empty in kind if low <= each.share < high]
                words = f"{'moving' if moving else 'motionless'} by {'night' if night else 'day'}"
                cells.append(f"{words} {sum(lost)}/{len(lost)}")
            print(f"{name}, pasted at {low:.2%}-{high:.2%}, called empty:", ", ".join(cells))
    for share, choice in ((0.005, 0), (0.02, 0), (0.005, 6), (0.02, 6)):
        counts = trial.resting(share, choice)
        print(
            "resting 8 days at {:.1%}: kept {} of {} events, {} of {} days".format(share, *counts)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
