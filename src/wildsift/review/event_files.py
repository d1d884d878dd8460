"""An event as the catalog has it now: its frames, their verdicts, and people's labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from sqlite3 import Row

import xxhash

from wildsift.catalog import events, labels
from wildsift.catalog.agreement import Agreement
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.records import EMPTY_LABEL, Observation, Scope, Verdict
from wildsift.results.table import shown_model


@dataclass(frozen=True)
class EventFile:
    """`frames` are rows of `catalog.events.frames`; `marks` are its standing labels, by id."""

    id: int
    frames: list[Row]
    marks: dict[int, Mark]

    @property
    def content_hash(self) -> str:
        return self.frames[0]["content_hash"]

    @cached_property
    def said(self) -> Agreement | None:
        return labels.agreement(self.marks.values()) if self.marks else None

    @property
    def animals(self) -> list[Observation]:
        """Those that its observers agree on."""
        observations = self.said.observations if self.said else ()
        return [each for each in observations if each.name != EMPTY_LABEL]

    @property
    def is_labelled_empty(self) -> bool:
        return self.said is not None and self.said.verdict is Verdict.EMPTY

    @property
    def has_own_label(self) -> bool:
        """Whether it was labelled apart from its event."""
        scopes = {mark.scope for mark in self.marks.values()}
        return Scope.FILE in scopes and self.said is not None and not self.said.names_differ

    @property
    def set_aside(self) -> bool:
        """Whether the model calls all of it empty."""
        return all(frame["verdict"] == Verdict.EMPTY for frame in self.frames)


def read_events(catalog: Catalog, names: Sequence[str]) -> dict[str, list[EventFile]]:
    """The files of each event that exists, in time order."""
    rows = events.frames(catalog, shown_model(catalog), names)
    marks = labels.standing(catalog, {row["content_hash"] for row in rows})
    found: dict[str, list[EventFile]] = {}
    for file_id, group in groupby(rows, lambda row: row["file_id"]):
        frames = list(group)
        file = EventFile(file_id, frames, marks[frames[0]["content_hash"]])
        found.setdefault(frames[0]["event"], []).append(file)
    return found


def species_of(files: Sequence[EventFile]) -> list[str]:
    """The files' animals. The first is in most files, or else was named first."""
    names = (name for file in files for name in dict.fromkeys(each.name for each in file.animals))
    return [name for name, _ in Counter(names).most_common()]


def stamp(files: Sequence[EventFile]) -> str:
    """Differs whenever an event's files or labels do."""
    return xxhash.xxh3_64_hexdigest(repr([(file.id, *file.marks) for file in files]).encode())
