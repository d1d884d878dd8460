"""When a trained model may call a frame empty: the threshold for a recall, and the verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wildsift.errors import WildsiftError
from wildsift.records import Flags, Floats, Verdict

DEFAULT_RECALL = 0.98
RULINGS = (
    (Verdict.UNSURE, "unlike the frames that the model was validated on"),
    (Verdict.OCCUPIED, "the model sees something"),
    (Verdict.EMPTY, "the model sees nothing, in a view like those it was validated on"),
    (Verdict.UNSURE, "too few labelled events to call anything empty"),
    (Verdict.UNSURE, "the model cannot rule an animal out"),
)


@dataclass(frozen=True)
class Caution:
    # With fewer occupied events, even a model that missed none could have a recall under 74%.
    fewest_events: int = 10
    # A threshold from few events is trusted less. With this many, it may miss only half of the
    # animals that the wanted recall allows, and is then halved for a margin.
    half_trust_events: int = 12
    confidence: float = 0.95  # Of the lower bound on recall.
    occupied: float = 0.5  # From this score up, an animal is more likely than not.
    plainly_occupied: float = 0.9  # Without labels. No probe may call such an animal empty.
    # From 30 occupied events to 55, the label-free score that a probe may overrule rises to 1. The
    # first labels are of plain animals, and say nothing of faint ones.
    overruling_events: tuple[int, int] = (30, 55)
    overruled_scores: tuple[float, float] = (0.25, 1)
    # Frames kept to compare new ones with; this many cost under a tenth of a millisecond a frame.
    exemplars: int = 512
    # This share of the validated frames counts as familiar; the rest are too odd to set the limit.
    familiar_share: float = 0.98
    # The limit is at least this share of the validated frames' median cosine, so that a few odd
    # events cannot make every view familiar.
    typical_share: float = 0.67


@dataclass(frozen=True)
class Threshold:
    """Frames that score under `score` may be called empty; at 0, none may.

    `recall` (of occupied frames) and `set_aside` (of empty ones) are what validation saw.
    `recall_lower_bound` counts each of the occupied `events` as one observation.
    """

    score: float
    wanted_recall: float
    events: int
    recall: float = 1.0
    recall_lower_bound: float = 0.0
    set_aside: float = 0.0


def check_recall(recall: float) -> None:
    if not 0.5 <= recall <= 1:
        raise WildsiftError(f"A recall of {recall:g} is out of range; give 0.5 to 1, as in 0.98.")


def choose_threshold(
    scores: Floats, occupied: Flags, events: NDArray[np.intp], recall: float = DEFAULT_RECALL
) -> Threshold:
    """The threshold on held-out `scores` (0 to 1) that keeps `recall` of the occupied frames.

    With few events, it allows fewer misses and keeps further below the lowest scores.
    """
    from scipy.special import betaincinv

    event_of = np.unique(events[occupied], return_inverse=True)[1]
    event_sizes = np.bincount(event_of)
    event_count = len(event_sizes)
    if event_count < Caution.fewest_events or occupied.all():
        return Threshold(score=0.0, wanted_recall=recall, events=event_count)
    animal_scores = scores[occupied].astype(float)
    lowest_first = np.argsort(animal_scores)
    trust = event_count / (event_count + Caution.half_trust_events)
    allowed_share = (1 - recall) * trust
    # Misses are limited both as a share of the frames and with every event weighing the same, so
    # that neither one long event nor many short ones can hide the misses among the others.
    lost_events = np.cumsum(1 / event_sizes[event_of[lowest_first]]) / event_count
    allowed_misses = min(
        int(allowed_share * len(animal_scores)), int((lost_events <= allowed_share).sum())
    )
    score = float(min(animal_scores[lowest_first[allowed_misses]], Caution.occupied) * trust)

    missed = animal_scores < score
    missed_by_event = (missed / event_sizes[event_of]).sum() / event_count
    kept_events = event_count * (1 - max(missed.mean(), missed_by_event))
    # Clopper and Pearson's one-sided bound.
    lower_bound = betaincinv(kept_events, event_count - kept_events + 1, 1 - Caution.confidence)
    return Threshold(
        score=score,
        wanted_recall=recall,
        events=event_count,
        recall=float(1 - missed.mean()),
        recall_lower_bound=float(lower_bound),
        set_aside=float((scores[~occupied] < score).mean()),
    )


def rulings(scores: Floats, familiar: Flags, thresholds: ArrayLike) -> NDArray[np.intp]:
    """For each occupied score, the place in `RULINGS` of its verdict and the reason for it."""
    # In the order of `RULINGS`. The first case that holds decides; if none does, the last ruling.
    cases = [
        ~familiar,
        scores >= Caution.occupied,
        np.less(scores, thresholds),
        np.equal(thresholds, 0),
    ]
    return np.select(cases, list(range(len(cases))), len(cases))


def decide(score: float, familiar: bool, threshold: Threshold) -> tuple[Verdict, str]:
    """The verdict for one occupied score, and the reason for it."""
    return RULINGS[rulings(np.array([score]), np.array([familiar]), threshold.score)[0]]
