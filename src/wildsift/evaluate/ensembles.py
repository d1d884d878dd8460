"""Choose ensembles of models, and score each way of choosing on images that it did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildsift.evaluate.folds import deal
from wildsift.evaluate.metrics import Counts, Ranking, best_f1_threshold
from wildsift.evaluate.subsets import vote_counts
from wildsift.records import Flags

MAX_MODELS = 50
"""The exhaustive search holds every subset: 2.4 million of them at this limit."""

CHOSEN = "Best ensemble"
BEST_SINGLE = "Best single model"
TUNED_SINGLE = "Best single model, tuned threshold"
AVERAGE = "Mean probability"


@dataclass(frozen=True)
class EnsembleSearch:
    min_kappa: float = 0.2  # the lynx study's cut-off
    study_sizes: tuple[int, ...] = (3, 4, 5)  # its Multi-3, Multi-4 and Multi-5
    max_size: int = 5  # its largest ensemble
    fold_count: int = 5  # the usual; each choice then sees 80% of the images
    min_cameras: int = 3  # with two, each choice would rest on a single camera


@dataclass(frozen=True)
class Ensemble:
    """Models by index, and the rule for a hit.

    The rule is at least `votes` of their hits or, where there is a `threshold` instead, a mean
    probability of at least that.
    """

    members: tuple[int, ...]
    votes: int | None = None
    threshold: float | None = None

    def decide(self, hits: Flags, probabilities: NDArray[Any]) -> tuple[Flags, NDArray[Any]]:
        """Its hits and scores, given every model's as (images, models)."""
        mean = probabilities[:, self.members].mean(1, dtype=float)
        if self.votes is None:
            return mean >= self.threshold, mean
        votes = hits[:, self.members].sum(1)
        return votes >= self.votes, (votes + mean) / (len(self.members) + 1)


@dataclass(frozen=True)
class Choice:
    """What one way of choosing picked on all the images.

    `held_out_hits` has, for each image, the decision of what the same way picked without that
    image's fold. It is None where there were no folds.
    """

    name: str
    method: str
    ensemble: Ensemble
    held_out_hits: Flags | None


def grouped_folds(
    truth: Flags, cameras: ArrayLike, events: ArrayLike, search: EnsembleSearch | None = None
) -> tuple[str | None, NDArray[np.intp]]:
    """Whether folds are of whole cameras or events, and each image's fold.

    Every fold has positives. With one positive event or none, there is one fold and no grouping.
    """
    search = search or EnsembleSearch()
    for grouping, names in (("camera", cameras), ("event", events)):
        groups = np.unique(names, return_inverse=True)[1]
        positives, negatives = np.bincount(groups, truth), np.bincount(groups, ~truth)
        mixed = np.count_nonzero(positives * negatives)
        count = min(search.fold_count, int(np.count_nonzero(positives)))
        is_enough = mixed >= search.min_cameras if grouping == "camera" else count > 1
        if is_enough:
            # Groups with positives are dealt by those alone, which leaves no fold without any.
            with_positives = positives[groups] > 0
            folds = np.zeros(len(truth), np.intp)
            for rows, counted in ((with_positives, truth), (~with_positives, ~truth)):
                if rows.any():
                    folds[rows] = deal(groups[rows], count, counted[rows, None])
            return grouping, folds
    return None, np.zeros(len(truth), np.intp)


def choose_ensembles(
    truth: Flags,
    hits: Flags,
    probabilities: NDArray[Any],
    folds: NDArray[np.intp],
    search: EnsembleSearch | None = None,
) -> list[Choice]:
    """Pick by F1 in each way: the study's recipe, exhaustive search and probability averaging.

    The first choice is the best of the last two, or the model itself if there is only one. The
    best single model is picked and scored likewise, as the figure to beat.
    """
    search = search or EnsembleSearch()
    count = int(folds.max()) + 1
    samples = [np.ones(len(truth), bool)] + [folds != fold for fold in range(count) if count > 1]
    picks = []
    for rows, votes in zip(samples, best_votes(truth, hits, folds, search.max_size), strict=False):
        ways = _ways(truth[rows], hits[rows], probabilities[rows], votes, search)
        picks.append({(name, method): ensemble for name, method, ensemble in ways})
    passing = np.count_nonzero(Counts.of(truth, hits).metric("kappa") >= search.min_kappa)
    choices = []
    for (name, method), ensemble in picks[0].items():
        if method == "study" and len(ensemble.members) > passing:
            continue
        held_out = np.zeros(len(truth), bool)
        for rows, pick in zip(samples[1:], picks[1:], strict=True):
            held_out[~rows] = pick[name, method].decide(hits[~rows], probabilities[~rows])[0]
        choices.append(Choice(name, method, ensemble, held_out if count > 1 else None))
    return choices


def best_votes(
    truth: Flags, hits: Flags, folds: NDArray[np.intp], max_size: int
) -> list[list[Ensemble]]:
    """The vote with the best F1 for each size, on all the images and then without each fold."""
    count = int(folds.max()) + 1
    parts = [hits[side & (folds == fold)] for side in (truth, ~truth) for fold in range(count)]
    takes = np.vstack([np.ones(count), 1 - np.eye(count)]).astype(np.float32)
    positives, negatives = (takes @ np.bincount(folds, side) for side in (truth, ~truth))
    best: list[dict[int, tuple[float, Ensemble]]] = [{} for _ in takes]
    for subsets, votes, counts in vote_counts(parts, max_size):
        tp, fp = (takes @ side.T.astype(np.float32) for side in np.hsplit(counts, 2))
        for sample, so_far in enumerate(best):
            f1 = _f1(Counts.of_hits(tp[sample], fp[sample], positives[sample], negatives[sample]))
            top, size = int(f1.argmax()), subsets.shape[1]
            if size not in so_far or f1[top] > so_far[size][0]:
                so_far[size] = f1[top], Ensemble(tuple(subsets[top].tolist()), votes)
    return [[ensemble for _, ensemble in so_far.values()] for so_far in best]


def _ways(
    truth: Flags, hits: Flags, probabilities: Any, votes: Sequence[Ensemble], search: EnsembleSearch
) -> Iterator[tuple[str, str, Ensemble]]:
    """The name, method and pick of each way of choosing, on these images."""

    def best(candidates: Sequence[Ensemble]) -> Ensemble:
        decisions = np.stack([each.decide(hits, probabilities)[0] for each in candidates], 1)
        return candidates[int(_f1(Counts.of(truth, decisions)).argmax())]

    precision = [Ranking.of(truth, column).average_precision() for column in probabilities.T]
    order = np.argsort(np.negative(precision), stable=True).tolist()
    averages = []
    for size in range(1, len(votes) + 1):
        mean = probabilities[:, order[:size]].mean(1, dtype=float)
        averages.append(Ensemble(tuple(order[:size]), threshold=best_f1_threshold(truth, mean)))
    if len(votes) > 1:
        yield CHOSEN, "chosen", best([*votes[1:], *averages[1:]])
        yield AVERAGE, "average", best(averages[1:])
    for vote in votes[1:]:
        yield f"Best vote of {len(vote.members)}", "exhaustive", vote
    order = np.argsort(-Counts.of(truth, hits).metric("kappa"), stable=True).tolist()
    for size in (size for size in search.study_sizes if size <= len(order)):
        for needed in range(1, size + 1):
            yield (
                f"Multi-{size}, {needed} of {size}",
                "study",
                Ensemble(tuple(order[:size]), needed),
            )
    yield BEST_SINGLE, "single", votes[0]
    yield TUNED_SINGLE, "single", averages[0]


def _f1(counts: Counts) -> NDArray[Any]:
    return np.nan_to_num(counts.metric("f1"))
