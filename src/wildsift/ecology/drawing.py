"""Sort runs of events into strata by the model's word, and draw from each as often as it matters.

A poor model or a poor choice here only widens the intervals. It cannot bias them.
"""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from wildsift.catalog.audits import Stratum


class Kind(StrEnum):
    EMPTY = "empty"
    GUESSED = "guessed"
    SELDOM_GUESSED = "seldom guessed"
    NEAR_TARGET = "near target"
    UNNAMED = "unnamed"


@dataclass(frozen=True)
class Design:
    """Neyman's allocation, for a model that is wrong about a tenth of the time."""

    target: float = 1.0  # the variance in its own guesses, as a multiple of that among the rest
    near_target: float = 0.15
    others: float = 0.8  # shared among all other guesses
    others_beside_target: float = 0.2
    unnamed: float = 6.0  # if the model names nothing, every species is among these
    least_target_score: float = 0.02
    least_checks: float = 3  # to be expected, for a guess to have a stratum of its own
    checks_a_band: float = 10  # of scores
    band_edges: tuple[float, ...] = (0.25, 0.55)  # mistakes gather among the lowest scores


class Glance(NamedTuple):
    """The model's word on a run: its best guess, if that is a name."""

    is_kept: bool
    guess: str | None = None
    score: float = 0
    target_score: float = 0


def stratify(
    runs: Sequence[Glance], targets: Collection[str], share_checked: float
) -> list[tuple[Stratum, list[int]]]:
    """The runs of each stratum, by index. `targets` are the guesses that mean a target."""
    groups: dict[Stratum, list[int]] = defaultdict(list)
    near = _near_target(runs, targets)
    for at, run in enumerate(runs):
        if not run.is_kept:
            groups[Stratum(Kind.EMPTY)].append(at)
        elif at in near:
            groups[Stratum(Kind.NEAR_TARGET)].append(at)
        elif run.guess:
            groups[Stratum(Kind.GUESSED, run.guess)].append(at)
        else:
            groups[Stratum(Kind.UNNAMED)].append(at)
    for stratum, checks in _expected_checks(groups, targets, share_checked).items():
        if stratum.name and stratum.name not in targets and checks < Design.least_checks:
            groups[Stratum(Kind.SELDOM_GUESSED)] += groups.pop(stratum)
    strata = []
    for stratum, checks in _expected_checks(groups, targets, share_checked).items():
        members = np.array(groups[stratum])
        scores = np.array([runs[at].score for at in members])
        shares = Design.band_edges[: max(int(checks / Design.checks_a_band) - 1, 0)]
        bands = np.searchsorted(np.quantile(scores, shares), scores, side="right")
        strata += [(stratum, members[bands == band].tolist()) for band in np.unique(bands)]
    return strata


def _near_target(runs: Sequence[Glance], targets: Collection[str]) -> set[int]:
    """The likeliest to hold a target among the runs that are called something else."""
    others = [
        at
        for at, run in enumerate(runs)
        if run.is_kept
        and run.guess not in targets
        and run.target_score >= Design.least_target_score
    ]
    count = max(sum(run.guess in targets for run in runs) // 2, len(runs) // 100)
    return set(heapq.nlargest(count, others, key=lambda at: runs[at].target_score))


def _expected_checks(
    groups: Mapping[Stratum, Sequence[int]], targets: Collection[str], share_checked: float
) -> dict[Stratum, float]:
    sizes = {stratum: len(members) for stratum, members in groups.items()}
    rate = rates(sizes, targets)
    scale = share_checked * sum(sizes.values()) / sum(sizes[each] * rate[each] for each in sizes)
    return {each: size * min(rate[each] * scale, 1) for each, size in sizes.items()}


def rates(sizes: Mapping[Stratum, int], targets: Collection[str]) -> dict[Stratum, float]:
    """How often to draw from each, as a multiple of how often from the empties.

    None is drawn less often than those: what may hide in the thinnest stratum sets every
    species' upper bound.
    """
    everything = sum(sizes.values())
    kept = {each: size for each, size in sizes.items() if each.kind != Kind.EMPTY}
    wanted = [each for each in kept if each.name in targets]
    others = Design.others_beside_target if wanted else Design.others
    found = dict.fromkeys(sizes, 1.0)
    for stratum, size in kept.items():
        variance = others / len(kept)
        if stratum in wanted:
            variance = Design.target * size / sum(kept[each] for each in wanted)
        elif stratum.kind == Kind.NEAR_TARGET:
            variance = Design.near_target
        elif stratum.kind == Kind.UNNAMED:
            variance = max(variance, Design.unnamed * (size / sum(kept.values())) ** 4)
        found[stratum] = math.sqrt(1 + variance * everything / size)
    return found


def draws(
    strata: Mapping[int, Stratum],
    waiting: Mapping[int, Sequence[int]],
    drawn: Mapping[int, int],
    targets: Collection[str],
    chance: random.Random,
) -> Iterator[int]:
    """The `waiting` units of each stratum, in an order of which any start is a stratified sample.

    `drawn` counts each stratum's earlier draws. One with none comes first, and then whichever is
    furthest behind its share, as seats are dealt by Sainte-Laguë's rule.
    """
    sizes = {number: len(waiting.get(number, ())) + drawn.get(number, 0) for number in strata}
    group_sizes: Counter[Stratum] = Counter()
    for number, size in sizes.items():
        group_sizes[strata[number]] += size
    rate = rates(+group_sizes, targets)
    turns = []
    for number, units in sorted(waiting.items()):
        for turn, unit in enumerate(chance.sample(units, len(units)), drawn.get(number, 0)):
            share = rate[strata[number]] * sizes[number]
            turns.append((turn > 0, (turn + 0.5) / share, chance.random(), unit))
    return (unit for *_, unit in sorted(turns))
