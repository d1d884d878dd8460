"""Which event to show next: the likeliest target, the most instructive, or the most alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog.species import Aliases
from wildsift.errors import WildsiftError
from wildsift.learn.cards import guesses, occupied_scores
from wildsift.learn.naming import learnt_targets, target_columns
from wildsift.models.vectors import unit_rows
from wildsift.names import SOMETHING_ELSE
from wildsift.records import EMPTY_LABEL, Flags, Floats

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Ordering:
    sketch_width: int = 96  # a search of 300,000 frames then reads 115 MB
    candidates: int = 1500  # Events weighed against each other; the cost grows with its square.
    picks: int = 150  # More events than a person labels between two retrainings.
    # Under 1, so that doubt counts for less: early models are surest of what they have never seen.
    doubt_power: float = 0.5
    anchors: int = 4000  # The most labelled events that the candidates are compared with.
    mixed_every: int = 4  # This far down a list of targets comes an event that would teach most.
    mixed_until_events: int = 300  # By then a model has met the common species.


@dataclass(frozen=True)
class Order:
    """Events, first to last, each with the frame that earned its place."""

    events: NDArray[np.object_]
    file_ids: Rows
    frame_ids: Rows
    scores: Floats

    def __len__(self) -> int:
        return len(self.events)

    def __getitem__(self, rows: slice | Rows | Flags) -> "Order":
        return Order(
            self.events[rows], self.file_ids[rows], self.frame_ids[rows], self.scores[rows]
        )


@dataclass(frozen=True)
class Queue:
    """A project's frames as columns, sorted by `events`, which index `event_names`.

    `sketches` are short unit vectors of what is in view, and `probabilities` a model's for its
    `classes`. Both are zero for a frame that is not `embedded`, which has only the last run's
    `occupied` and `target` scores. Every ranking leaves out the events named in `skip`.
    """

    event_names: NDArray[np.object_]
    events: Rows
    file_ids: Rows
    frame_ids: Rows
    occupied: Floats
    target: Floats
    embedded: Flags
    sketches: Floats
    classes: Sequence[str]
    probabilities: Floats
    aliases: Aliases = field(default_factory=dict)

    def has_learnt(self, find: Sequence[str]) -> bool:
        """Whether the model has a class for each of those names."""
        return learnt_targets(self.classes, find, self.aliases) == list(find)

    def by_target(self, find: Sequence[str] = (), skip: Collection[str] = ()) -> Order:
        """Likeliest first. With nothing to `find`, any animal is a target."""
        if not self.classes:
            return self._ranked(self.target, skip)
        if not find:
            return self._ranked(self._chances, skip)
        wanted = self.probabilities[:, target_columns(self.classes, find, self.aliases)].sum(1)
        return self._ranked(np.where(self.embedded, wanted, self.target), skip)

    def by_uncertainty(self, skip: Collection[str] = ()) -> Order:
        """Those that teach most: in doubt, like many others, and unlike any labelled or before.

        `skip` is taken for the labelled events. Scores are the doubts, from 0 to 1.
        """
        skipped = self._skipped(skip)
        embedded = self.embedded[self._telling]
        doubts = self._doubts[self._telling]
        # Embedded events come first, and within each part the most doubtful.
        events = np.flatnonzero(~skipped)
        events = events[np.lexsort((-doubts[events], ~embedded[events]))]
        pool = events[: min(Ordering.candidates, int(embedded[events].sum()))]
        anchors = np.flatnonzero(skipped & embedded)
        anchors = anchors[:: 1 + len(anchors) // Ordering.anchors]
        weights = doubts[pool] ** Ordering.doubt_power
        picks = cover(self._subjects[pool], weights, self._subjects[anchors])
        events = np.concatenate([events[picks], np.delete(events, picks)])
        return self._order(self._telling[events], self._doubts)

    def similar_to(self, frame_id: int, skip: Collection[str] = ()) -> Order:
        """Most alike first, by cosine; events that are not embedded come last, at -1."""
        row = self._row(frame_id)
        if row is None:
            raise WildsiftError("That frame is not embedded yet; label it, or wait for embedding.")
        return self._ranked(np.where(self.embedded, self.sketches @ self.sketches[row], -1), skip)

    def guess(self, frame_id: int) -> tuple[str, float] | None:
        """The model's label for a frame and its probability, if it has judged the frame."""
        row = self._row(frame_id)
        if row is None or not self.classes:
            return None
        best = guesses(self.probabilities[[row]], self.classes)[0]
        else_chance = 1 - float(self.probabilities[row].sum())
        if else_chance > self.probabilities[row, best]:
            return SOMETHING_ELSE, else_chance
        return self.classes[best], float(self.probabilities[row, best])

    def _row(self, frame_id: int) -> int | None:
        rows = np.flatnonzero(self.frame_ids == frame_id)
        return int(rows[0]) if self.embedded[rows].any() else None

    def _ranked(self, scores: Floats, skip: Collection[str]) -> Order:
        rows = self._best(scores)[~self._skipped(skip)]
        return self._order(rows[np.argsort(-scores[rows], kind="stable")], scores)

    def _order(self, rows: Rows, scores: Floats) -> Order:
        names = self.event_names[self.events[rows]]
        return Order(names, self.file_ids[rows], self.frame_ids[rows], scores[rows])

    def _best(self, scores: Floats) -> Rows:
        """The first row with the highest score in each event."""
        highest = np.maximum.reduceat(scores, self._starts)
        rows = np.flatnonzero(scores == highest[self.events])
        return rows[np.diff(self.events[rows], prepend=-1) > 0]

    def _skipped(self, skip: Collection[str]) -> Flags:
        skipped = np.zeros(len(self.event_names), bool)
        skipped[[self._numbers[name] for name in skip if name in self._numbers]] = True
        return skipped

    @cached_property
    def _starts(self) -> Rows:
        return np.flatnonzero(np.diff(self.events, prepend=-1))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.event_names)}

    @cached_property
    def _telling(self) -> Rows:
        """The frame that stands for each event: the surest to show something."""
        # Scores are at most 1, so adding the flag puts embedded frames above the others.
        return self._best(self.occupied + self.embedded)

    @cached_property
    def _subjects(self) -> Floats:
        """What each event shows: the mean of its frames, as far as they show anything."""
        weighted = self.sketches * (self.occupied[:, None] + np.float32(0.01))
        return unit_rows(np.add.reduceat(weighted, self._starts))

    @cached_property
    def _chances(self) -> Floats:
        """That anything is in each frame."""
        if EMPTY_LABEL not in self.classes:
            return self.occupied
        learnt = occupied_scores(self.probabilities, self.classes)
        return np.where(self.embedded, learnt, self.occupied)

    @cached_property
    def _doubts(self) -> Floats:
        """Whether anything is there, or else what. With no model, all that is seen is in doubt."""
        if not self.classes:
            return self.occupied
        animals = self.probabilities * (np.array(self.classes) != EMPTY_LABEL)
        chance = self._chances
        second, first = np.partition(animals, -2, axis=1)[:, -2:].T
        whether = 1 - np.abs(2 * chance - 1)
        which = chance - first + second
        return np.maximum(whether, which).clip(0, 1)


def mixed(targets: Sequence[int], teaching: Sequence[int]) -> Rows:
    """As many events as there are `targets`, with some of the `teaching` ones among them."""
    taken: dict[int, None] = {}
    sources = iter(targets), iter(teaching)
    for place in range(1, len(targets) + 1):
        source = chain(sources[place % Ordering.mixed_every == 0], targets)
        taken[next(event for event in source if event not in taken)] = None
    return np.array(list(taken), np.intp)


def cover(vectors: Floats, weights: Floats, anchors: Floats) -> Rows:
    """Pick unit vectors one by one, each bringing the most weight nearer to a pick or anchor."""
    covered = (vectors @ anchors.T).max(1, initial=0)
    gains = weights[:, None] * np.maximum(vectors @ vectors.T - covered[:, None], 0)
    totals, picks = gains.sum(0), []
    for _ in range(min(Ordering.picks, len(vectors))):
        pick = int(totals.argmax())
        picks.append(pick)
        rows = np.flatnonzero(gains[:, pick])
        taken = np.minimum(gains[rows], gains[rows, pick, None])
        gains[rows] -= taken
        totals -= taken.sum(0)
        totals[pick] = -np.inf
    return np.array(picks, np.intp)


@dataclass(frozen=True)
class Sketcher:
    """Shortens vectors to the directions in which a sample of them differs most."""

    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, sample: Floats) -> "Sketcher":
        # Just short of the mean, so that a sample of one vector keeps its direction.
        centre = sample.mean(0) * (1 - 1 / len(sample))
        axes = np.linalg.eigh((sample - centre).T @ (sample - centre))[1]
        return cls(centre, np.ascontiguousarray(axes[:, -Ordering.sketch_width :]))

    def __call__(self, vectors: Floats) -> Floats:
        return unit_rows((vectors - self.centre) @ self.axes)
