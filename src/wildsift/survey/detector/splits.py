"""Hold images out by flight or by source frame, so that no animal is on both sides of a split."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, groupby
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from wildsift.evaluate.folds import deal
from wildsift.survey.detector.card import SurveyUnit

HELD_OUT_SHARE = 0.18  # Of the animals: enough to set a threshold, while most are trained on.
MAX_HELD_OUT_SHARE = 0.4  # A flight with more of the animals than this is too dear to hold out.
RUNS = 15  # Frames are held out in runs, because consecutive frames overlap on the ground.

_COPY_MARK = re.compile(r"_(jpe?g|png)\.rf\.\w+$", re.IGNORECASE)
_CHIP_OFFSETS = re.compile(r"(?<=\w)[_-]x?\d{1,5}[_-]y?\d{1,5}$")
_NOT_FLIGHTS = frozenset({"images", "train", "val", "valid", "validation", "test"})


def flight(file: str) -> str:
    """A flight is a folder. Folders of an earlier random split, such as `train`, are not."""
    folders = PurePosixPath(file).parent.parts
    return "/".join(name for name in folders if name.casefold() not in _NOT_FLIGHTS)


def source_frames(files: Sequence[str]) -> list[str]:
    """The frame that each image is, or was cut from: chips end in offsets, as `_640_1280`."""
    stems = [f"{flight(file)}/{_COPY_MARK.sub('', PurePosixPath(file).stem)}" for file in files]
    frames = [_CHIP_OFFSETS.sub("", stem) for stem in stems]
    # Names such as `IMG_01_0042` only look like chips.
    return frames if len(set(frames)) > len(set(map(flight, files))) else stems


def _runs(files: Sequence[str], count: int) -> NDArray[np.intp]:
    """Number the images by runs of consecutive source frames."""
    frames, numbers = np.unique(source_frames(files), return_inverse=True)
    return numbers * min(count, len(frames)) // len(frames)


def folds(files: Sequence[str], count: int, unit: SurveyUnit) -> NDArray[np.intp]:
    """The fold of each image. There are fewer than `count` if there are few flights or frames."""
    if unit == SurveyUnit.FLIGHT:
        return deal([flight(file) for file in files], count)
    return deal(_runs(files, max(RUNS, 3 * count)), count)


def hold_out(
    files: Sequence[str],
    labels: Sequence[Sequence[str]],
    unit: SurveyUnit | None = None,
    corrected: Sequence[bool] | None = None,
) -> tuple[NDArray[np.bool_], SurveyUnit]:
    """The images to validate on, given each one's labels: whole flights if they can be spared.

    At least half of every class stays in training, unless flights are insisted on. So do the
    `corrected` images and their frames, unless no others can be spared. Nothing is held out when
    no split leaves animals on both sides.
    """
    frames = np.array(source_frames(files))
    learnt = np.isin(frames, frames[np.flatnonzero(corrected or [])])
    held, held_by = _held_out(files, labels, unit, learnt)
    if learnt.any() and not held.any():
        return _held_out(files, labels, unit, np.zeros(len(files), bool))
    return held, held_by


def _held_out(
    files: Sequence[str],
    labels: Sequence[Sequence[str]],
    unit: SurveyUnit | None,
    learnt: NDArray[np.bool_],
) -> tuple[NDArray[np.bool_], SurveyUnit]:
    if unit != SurveyUnit.FRAME:
        flights = np.unique([flight(file) for file in files], return_inverse=True)[1]
        held = _choose(flights, labels, flights[learnt], insist=unit == SurveyUnit.FLIGHT)
        if held.any() or unit == SurveyUnit.FLIGHT:
            return held, SurveyUnit.FLIGHT
    runs = np.full(len(files), -1)
    if not learnt.all():
        runs[~learnt] = _runs(list(compress(files, ~learnt)), RUNS)
    return _choose(runs, labels, runs[learnt], insist=False), SurveyUnit.FRAME


def _choose(
    groups: NDArray[np.intp],
    labels: Sequence[Sequence[str]],
    barred: NDArray[np.intp],
    *,
    insist: bool,
) -> NDArray[np.bool_]:
    by_group = groupby(np.argsort(groups, kind="stable"), lambda row: int(groups[row]))
    counts = {
        group: Counter(name for row in rows for name in labels[row]) for group, rows in by_group
    }
    total = sum(counts.values(), Counter[str]())
    wanted = HELD_OUT_SHARE * total.total()
    held, chosen = Counter[str](), []
    order = np.random.default_rng(0).permutation(np.setdiff1d(groups, barred)).tolist()
    # Groups that overshoot by much are a last resort, smallest first.
    order.sort(key=lambda group: max(counts[group].total(), 1.5 * wanted))
    for group in order:
        both = held + counts[group]
        spared = both.total() <= MAX_HELD_OUT_SHARE * total.total() and all(
            2 * count <= total[name] for name, count in both.items()
        )
        nearer = abs(both.total() - wanted) < abs(held.total() - wanted) or not held
        if counts[group] and nearer and (spared or (insist and both.total() < total.total())):
            held = both
            chosen.append(group)
    if chosen:
        empty = [group for group in order if not counts[group]]
        chosen += empty[: round(HELD_OUT_SHARE * len(empty))]
    return np.isin(groups, chosen)
