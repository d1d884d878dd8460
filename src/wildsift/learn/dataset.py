"""Labelled files, as every training method takes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import WildsiftError
from wildsift.records import EMPTY_LABEL, Flags

MIN_EXAMPLES = 3  # of each of two classes: one to validate on, and two to learn from
MAX_CLASSES = 1000


class TooFewLabelsError(WildsiftError):
    """The labels cannot yet support a model."""


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled file. `path` is for reading it, and must reach no feature and no split.

    `camera` is "" when unknown. `event` is None for a file with no capture time.
    """

    path: str
    labels: tuple[str, ...]
    camera: str
    event: str | None
    content_hash: str
    is_video: bool = False
    file_id: int = 0
    source: int = 0  # which of several projects `file_id` belongs to


@dataclass(frozen=True)
class Dataset:
    """Examples below `root`, free of copies. `notes` tell the user what was left out."""

    root: Path
    examples: Sequence[Example]
    notes: Sequence[str] = field(default=())

    def __len__(self) -> int:
        return len(self.examples)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many examples each class has, by name."""
        counts = Counter(name for example in self.examples for name in example.labels)
        return dict(sorted(counts.items()))

    @cached_property
    def classes(self) -> list[str]:
        return list(self.counts)

    @cached_property
    def truth(self) -> Flags:
        """(examples, classes): which labels each example has. Most have one."""
        columns = {name: column for column, name in enumerate(self.classes)}
        truth = np.zeros((len(self), len(columns)), bool)
        for row, each in enumerate(self.examples):
            truth[row, [columns[name] for name in each.labels]] = True
        return truth

    @cached_property
    def occupied(self) -> Flags:
        return np.array([EMPTY_LABEL not in each.labels for each in self.examples], bool)

    @cached_property
    def events(self) -> NDArray[np.intp]:
        """A number for each example's event. An undated file is an event of its own."""
        names = [each.event or each.content_hash for each in self.examples]
        return np.unique(names, return_inverse=True)[1]

    def subset(self, rows: Iterable[int]) -> "Dataset":
        """The examples in `rows`, whose `classes` may be fewer."""
        return Dataset(self.root, [self.examples[row] for row in rows], self.notes)

    def check(self) -> None:
        """Raise `TooFewLabelsError` unless a model can be both trained and validated."""
        listed = ", ".join(f"{count} {name}" for name, count in list(self.counts.items())[:8])
        if len(self.classes) == 1:
            raise TooFewLabelsError(
                f"The labels have only one class ({listed}); label some files as another, "
                f"such as {'an animal' if self.classes == [EMPTY_LABEL] else EMPTY_LABEL}."
            )
        if len(self.classes) > MAX_CLASSES:
            raise WildsiftError(
                f"The labels have {len(self.classes):,} classes, over the limit of "
                f"{MAX_CLASSES:,}; check that the label column holds species."
            )
        if sum(count >= MIN_EXAMPLES for count in self.counts.values()) < 2:
            raise TooFewLabelsError(
                f"There are too few labels ({listed or 'none'}); "
                f"label at least {MIN_EXAMPLES} files of each of two classes."
            )
        if sum(len(set(self.events[column])) > 1 for column in self.truth.T) < 2:
            raise TooFewLabelsError(
                f"The labels ({listed}) come from too few events to validate a model; "
                "label two classes in at least 2 events each."
            )
