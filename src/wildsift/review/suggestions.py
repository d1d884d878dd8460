"""The guess that each event's tile offers, for all events at once so that it can be searched."""

from collections.abc import Callable, Mapping, Sequence
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray

from wildsift.learn.cards import guesses
from wildsift.models.animal_names import meaning
from wildsift.names import SOMETHING_ELSE
from wildsift.records import EMPTY_LABEL, Flags
from wildsift.review.ordering import Queue

SUGGESTED_SCORE = 0.5  # a guess is offered for accepting only if it is likelier than not


def _is_no_label(name: str) -> bool:
    return name == SOMETHING_ELSE or "; " in name or meaning(name).is_wide


def _where(labels: NDArray[np.object_], holds: Callable[[str], bool]) -> Flags:
    """Which labels something holds for, asking once for each name."""
    names, places = np.unique(labels.astype(str), return_inverse=True)
    return np.array([bool(name) and holds(name) for name in names.tolist()], bool)[places]


class Suggestions:
    """The retrained model's guess, or the run's for what that model was not taught.

    `summaries` are those of `catalog.events`, and `frame_ids` the frames that their tiles show.
    """

    def __init__(
        self,
        summaries: Sequence[Row],
        frame_ids: NDArray[np.intp],
        queue: Queue,
        find: list[str],
        likenesses: bool,
    ) -> None:
        labels = np.array([row["label"] or "" for row in summaries], object)
        scores = np.array([row["label_score"] or 0 for row in summaries], np.float32)
        if likenesses:  # they only say what a frame resembles
            labels[labels != EMPTY_LABEL] = ""
        labels[_where(labels, _is_no_label)] = ""
        by_id = np.argsort(queue.frame_ids)
        rows = by_id[np.searchsorted(queue.frame_ids[by_id], frame_ids).clip(max=len(by_id) - 1)]
        is_retrained = (queue.frame_ids[rows] == frame_ids) & queue.embedded[rows]
        self._is_retrained = is_retrained & bool(queue.classes)
        if queue.classes:
            is_untaught = self._is_retrained & (queue.probabilities[rows].sum(1) < SUGGESTED_SCORE)
            labels[is_untaught & _where(labels, lambda name: queue.has_learnt([name]))] = ""
            self._is_retrained &= ~is_untaught
            probabilities = queue.probabilities[rows[self._is_retrained]]
            best = guesses(probabilities, queue.classes)
            labels[self._is_retrained] = np.array(queue.classes, object)[best]
            scores[self._is_retrained] = probabilities[np.arange(len(best)), best]
        self._is_target = np.zeros(len(labels), bool)
        if len(find) == 1:
            targets = np.array([row["target_score"] or 0 for row in summaries], np.float32)
            is_learnt = is_retrained & queue.has_learnt(find)
            is_named = _where(labels, lambda name: meaning(find[0]).covers(meaning(name)))
            self._is_target = (targets >= SUGGESTED_SCORE) & ~is_learnt & ~is_named
            labels[self._is_target], scores[self._is_target] = find[0], targets[self._is_target]
        is_damaged = np.array([row["is_damaged"] for row in summaries], bool)
        labels[(scores < SUGGESTED_SCORE) | (is_damaged & (labels == EMPTY_LABEL))] = ""
        self.scores = scores
        self._classes, self._codes = np.unique(labels.astype(str), return_inverse=True)

    def present_names(
        self, of_run: Mapping[str | None, str | None], of_retrained: Mapping[str | None, str | None]
    ) -> list[list[str]]:
        """What the classes are called now, by each model's mapping. Blank withdraws a guess."""
        classes = [name or None for name in self._classes.tolist()]
        return [[of_model[name] or "" for name in classes] for of_model in (of_run, of_retrained)]

    def offered(
        self, present_names: list[list[str]], is_set_aside: Flags
    ) -> tuple[list[str], NDArray[np.intp]]:
        """The names on offer, and each event's place among them. The first, blank, is no guess."""
        names = sorted({""}.union(*present_names))
        places = np.array([[names.index(name) for name in each] for each in present_names], np.intp)
        codes = places[(self._is_retrained & ~self._is_target).astype(np.intp), self._codes]
        if EMPTY_LABEL in names:  # an event is no more empty than the least empty of its files
            is_doubted = ~is_set_aside & ~self._is_retrained
            codes[(codes == names.index(EMPTY_LABEL)) & is_doubted] = 0
        return names, codes
