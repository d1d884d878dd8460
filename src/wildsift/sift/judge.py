"""The seam between the pass over a camera's frames and the model that names what is in them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.catalog.files import File
from wildsift.records import Floats, Pixels, Prediction, RelativeBoxes, Verdict
from wildsift.sift.cheap_pass import CheapPass
from wildsift.sift.verdicts import Evidence


@dataclass(frozen=True, slots=True)
class Look:
    """What the cheap pass knows of a frame.

    `label_free` holds its verdict, reason, `occupied_score` and changed region. `change` is a
    square map of how much each place differs, 0 or more; it is None with neither a burst nor a
    background to compare with. `logits` are the cheap network's
    ImageNet scores for the whole frame, and `features` its map of it. The frames of a burst that
    have not `moved` all show the same scene. `detected` has a detector's boxes,
    where it has looked and is to be believed. `earlier` is what its judge's `recall` gave for it.
    """

    pixels: Pixels
    label_free: Prediction
    change: Floats | None
    logits: Floats
    moved: bool = True
    features: Floats | None = None
    evidence: Evidence | None = None
    detected: RelativeBoxes | None = None
    read_larger: Callable[[tuple[int, int] | None], Pixels | None] | None = None
    earlier: Prediction | None = None

    def larger(self, min_size_wh: tuple[int, int] | None = None) -> Pixels:
        """The frame at that size or in full, for cutting crops from. It may read its file."""
        pixels = self.read_larger(min_size_wh) if self.read_larger else None
        return self.pixels if pixels is None else pixels

    @property
    def amount(self) -> float:
        """How much of the frame changed strongly: most when the whole animal is in view."""
        return 0.0 if self.change is None else float((self.change**2).sum())


class Judge(ABC):
    """A model as `run` applies it. Several threads call it at once.

    `version` must change whenever its predictions would. `targets` lists the entries of its
    `probabilities` vector that sum to the target score: a judge that has them leaves that score to
    the run, and the names to find out of its version, so that a new search recomputes nothing.
    Frames are decoded at no less than `min_size_wh`, where they are that large. If it
    `pools_undated`, undated photos are one event, and so never each other's background. Its
    looks come from its `cheap_pass`. `choice` tells it from other models of its `name` that a user
    may go back to: stored results of the same name and choice are superseded by its own. If it
    `decides_later`, a frame that it keeps at first may yet be called empty. If it `is_light`,
    several processes may each load a copy of it.
    """

    name: str
    version: str
    targets: Sequence[int] | None
    min_size_wh: tuple[int, int]
    pools_undated = False
    decides_later = False
    is_light = False
    cheap_pass = CheapPass()
    choice = ""

    @abstractmethod
    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        """One prediction for each frame of a burst, which may be a single shot."""

    def in_project(self) -> "Judge":
        """The judge whose predictions a project stores. It may leave work to its `conclude`."""
        return self

    def timm_weights(self) -> list[tuple[str, str]]:
        """The name and revision of published weights that are worth fetching before the pass."""
        return []

    def resume(self, catalog: Catalog, model: int) -> None:  # noqa: B027
        """Drop those of a project's predictions that this judge can improve on."""

    def recall(
        self, catalog: Catalog, model: int, burst: Sequence[File]
    ) -> Mapping[int, Prediction]:
        """By file id, another model's stored predictions that spare this judge some of its work."""
        return {}

    def keep_up(  # noqa: B027
        self, catalog: Catalog, model: int, deployment: int, bursts: range
    ) -> None:
        """Give bursts that have just been stored a first version of what `conclude` adds."""

    def conclude(self, catalog: Catalog, model: int) -> None:  # noqa: B027
        """Finish a project's predictions, once every frame has been seen."""


def telling_rows(burst: Sequence[Look]) -> list[int]:
    """The frames that show most, one of each scene and none that is empty; boxed ones first."""
    distinct = {
        row if look.moved or look.label_free.boxes else None: row
        for row, look in enumerate(burst)
        if look.label_free.verdict is not Verdict.EMPTY
    }
    rows = sorted(distinct.values(), key=lambda row: -burst[row].amount)
    return sorted(rows, key=lambda row: not burst[row].label_free.boxes)


def target_scores(probabilities: Floats, targets: Sequence[int]) -> list[float]:
    """Summed at the precision that is stored, so that a later search equals a fresh run."""
    stored = probabilities[:, list(targets)].astype(np.float16)
    return np.minimum(stored.sum(axis=1, dtype=np.float64), 1).tolist()
