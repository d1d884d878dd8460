"""Seasons whose truth is known, as a model would see them, and audits of them without a project."""

import random
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from wildsift.ecology.drawing import Glance, draws, stratify
from wildsift.ecology.stratified import Checks, total

SHARES = {"deer": 0.25, "boar": 0.08, "fox": 0.03, "lynx": 0.01, "wolf": 0.004, "otter": 0.001}
SPECIES = list(SHARES)


class Season(NamedTuple):
    """For each event: its name and how many independent events it is, and the model's word."""

    truth: np.ndarray
    counts: np.ndarray
    guesses: np.ndarray
    scores: np.ndarray
    target_scores: np.ndarray


def hard_season(seed, size=3000, cameras=30):
    """Cameras differ in their animals and in how often the model errs, and it is too sure."""
    chance = np.random.default_rng(seed)
    names = np.array([*SPECIES, "empty"])
    shares = np.array([*SHARES.values(), 1 - sum(SHARES.values())])
    at = chance.choice(cameras, size, p=chance.dirichlet(np.full(cameras, 2.0)))
    local = chance.dirichlet(20 * shares, cameras).cumsum(1)
    truth = (chance.random((size, 1)) > local[at]).sum(1).clip(max=len(SPECIES))
    is_empty = truth == len(SPECIES)
    is_wrong = chance.random(size) < chance.beta(0.6, 3, cameras)[at] * np.where(is_empty, 0.3, 1)
    habit = chance.integers(len(names), size=cameras)[at]  # as when a stump passes for a wolf
    mistake = np.where(chance.random(size) < 0.3, len(SPECIES), habit)
    guesses = names[np.where(is_wrong, mistake, truth)]
    scores = np.where(is_wrong, chance.beta(6, 1, size), chance.beta(9, 1, size))
    counts = 1 + (chance.random(size) < 0.05) * chance.integers(1, 3, size)
    return Season(names[truth], counts, guesses, scores, np.zeros(size))


def target_season(seed, telling_scores, size=5000):
    """A lynx in 5% of events, with a recall and precision of 90%. Half of the rest are empty."""
    chance = np.random.default_rng(seed)
    lynxes, slips = size // 20, size // 200
    truth = chance.choice(["empty", "deer", "fox"], size, p=[0.5, 0.4, 0.1]).astype("U5")
    guesses, order = truth.copy(), chance.permutation(size)
    truth[order[:lynxes]] = guesses[order[slips : lynxes + slips]] = "lynx"
    is_lynx, is_guessed = truth == "lynx", guesses == "lynx"
    scores, target_scores = np.full(size, 0.9), np.zeros(size)
    if telling_scores:
        scores = 0.5 + 0.5 * np.where(
            truth == guesses, chance.beta(5, 1, size), chance.beta(2, 2, size)
        )
        doubts = 0.5 * np.where(is_lynx, chance.beta(2, 3, size), chance.beta(0.3, 12, size))
        target_scores = np.where(is_guessed, scores, doubts * (guesses != "empty"))
    return Season(truth, np.ones(size, int), guesses, scores, target_scores)


def simple_width(size=5000, share=0.05, checked=500):
    """That of the normal interval, which is narrower than the exact one."""
    return 2 * 1.96 * size * np.sqrt(share * (1 - share) / checked * (1 - checked / size))


def audited(season, seed, species, targets=(), share=0.1):
    """The true total and the interval of each species, after checking a `share` of the events."""
    runs = [
        Glance(guess != "empty", guess if guess != "empty" else None, score, target_score)
        for guess, score, target_score in zip(
            season.guesses.tolist(),
            np.where(season.guesses == "empty", 0, season.scores).tolist(),
            (season.target_scores * bool(targets)).tolist(),
            strict=True,
        )
    ]
    strata, members = (
        dict(enumerate(each)) for each in zip(*stratify(runs, targets, share), strict=True)
    )
    stratum_of = {unit: number for number, units in members.items() for unit in units}
    checked = defaultdict(list)
    order = draws(strata, members, {}, targets, random.Random(seed))
    for unit in islice(order, int(share * len(runs))):
        checked[stratum_of[unit]].append(unit)
    found = {}
    for name in species:
        counts = season.counts * (season.truth == name)
        checks = [
            Checks.of(len(members[n]), counts[units].tolist()) for n, units in checked.items()
        ]
        found[name] = int(counts.sum()), total(checks)
    return found
