"""Cut a deployment into the stretches that each have a background of their own.

A stretch ends where it has grown long enough, whatever follows. So a new card leaves the earlier
stretches, and their results, as they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog.files import File
from wildsift.sift.background import DAY_SECONDS, choose_references


@dataclass(frozen=True)
class Stretching:
    days: float = 45.0  # every frame then has references that outlast a resting animal
    events: int = 200  # twice the references, so that learning them is a small part of the work


@dataclass(frozen=True)
class Stretch:
    """`files` are judged against a background that is chosen from `surroundings`.

    Those are the same files, and the stretch before them if they are still too few.
    """

    files: Sequence[File]
    surroundings: Sequence[File]

    def references(self) -> list[File]:
        """The files that stand for the background."""
        files = self.surroundings
        rows = choose_references([file.event for file in files], camera_seconds(files))
        return [files[row] for row in rows]


def stretches(files: Sequence[File]) -> list[Stretch]:
    """Of a deployment's files, which are in time order."""
    return [stretch for view in _views(files) for stretch in _cut(view)]


def camera_seconds(files: Sequence[File]) -> NDArray[np.float64]:
    """The camera's own times: correcting its clock moves them all alike."""
    times = (file.camera_time and datetime.fromisoformat(file.camera_time) for file in files)
    return np.array([(t - datetime.min).total_seconds() if t else np.nan for t in times])


def _views(files: Sequence[File]) -> list[list[File]]:
    """Stills and videos, and frames of another shape, see the scene differently."""
    views: dict[tuple[bool, float], list[File]] = {}
    for file in files:
        aspect = round((file.width_px or 0) / (file.height_px or 1), 1)
        views.setdefault((file.is_video, aspect), []).append(file)
    return list(views.values())


def _cut(view: Sequence[File]) -> Iterator[Stretch]:
    events = [list(event) for _, event in groupby(view, lambda file: file.event)]
    previous: list[File] = []
    growing: list[File] = []
    dated: list[float] = []
    for event, seconds in zip(events, camera_seconds([each[0] for each in events]), strict=True):
        growing += event
        if not np.isnan(seconds):
            dated.append(seconds)
        if len(dated) >= Stretching.events and seconds - dated[0] >= Stretching.days * DAY_SECONDS:
            yield Stretch(growing, growing)
            previous, growing, dated = growing, [], []
    if growing:
        yield Stretch(growing, previous + growing)
