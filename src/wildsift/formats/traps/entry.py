"""A file as the exports describe it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TextIO

from wildsift.formats.traps.detections import Confidence
from wildsift.names import Subject, subject
from wildsift.records import EMPTY_LABEL, Observation, Verdict

UNSURE_LABEL = "unsure"
UNIDENTIFIED_LABEL = "unidentified"
UNVERIFIED_LABEL = "unverified"
"""In tables of events, this stands for the species of one that is kept but is no record."""


class Source(StrEnum):
    """On whose word a file has a name."""

    PERSON = "person"
    EVENT = "event"
    MODEL = "model"


class ExportedBox(NamedTuple):
    """A detection, as shares of the frame's width and height."""

    label: str
    score: float
    x: float
    y: float
    width: float
    height: float
    frame_number: int


@dataclass(slots=True)
class Entry:
    """A file that is not a copy.

    `species` has what an occupied file is known to show, with counts: a person's labels, or else
    the model's, unless that is a mere likeness. `frames` has a video's judged frame numbers, and
    `best_frame` the one that decided it. `rows` is what an imported Camtrap DP said of it.
    `observations` are people's for this file. One that is `by_event` has its species only because
    a person named another file of its event. `disputed` are the names that observers differ on.
    `model_records` has the species that each of the model's names is a record of, in its event.
    """

    file: str
    camera: str
    event: str
    captured_at: str | None
    verdict: str
    problem: str | None
    occupied_score: float | None
    species: dict[str, int | None]
    label_score: float | None
    by_person: bool
    has_person: bool | None
    has_vehicle: bool | None
    boxes: list[ExportedBox]
    size_wh: tuple[int, int] | None
    is_video: bool
    frame_rate: float | None
    frames: list[int]
    best_frame: int
    clock_corrected: bool
    has_position: bool
    rows: dict[str, Any] | None
    public: bool | None = None
    observations: tuple[Observation, ...] = ()
    by_event: bool = False
    disputed: tuple[str, ...] = ()
    deployment_id: int = 0
    model_records: Mapping[str, str] = field(default_factory=dict)

    def names(self) -> dict[str, int | None]:
        return names_of(self.verdict, self.species, self.has_person, self.has_vehicle)

    def observed(self) -> Iterator[tuple[Observation, Source]]:
        """All of `names`, or else empty, in as many parts as people noted, each with its source."""
        for name, count in (self.names() or {EMPTY_LABEL: None}).items():
            if self.by_person and (name in self.species or name == EMPTY_LABEL):
                own = [each for each in self.observations if each.name == name]
                yield from ((each, Source.PERSON) for each in own or [Observation(name, count)])
            elif self.by_event and name in self.species:
                yield Observation(name), Source.EVENT
            else:
                yield Observation(name, count), Source.MODEL

    def standing(self, name: str, source: Source) -> str:
        """Whose record an `observed` name is: `person` or `model`, or else `unverified`."""
        if source is not Source.MODEL:
            return Source.PERSON.value
        return Source.MODEL.value if name in self.model_records else UNVERIFIED_LABEL

    def boxes_of(self, name: str) -> list[ExportedBox]:
        """A photo's sure boxes around what is `observed` under a name.

        With two species in view, nothing says which box is whose, so neither has any.
        """
        kind = _box_kind(name)
        boxes = [box for box in self.boxes if box.label == kind and box.score >= Confidence.sure]
        if not boxes or self.is_video:
            return []
        kinds = [_box_kind(said.name) for said, _ in self.observed()]
        return boxes if kinds.count(kind) == 1 else []

    @property
    def shows_person(self) -> bool:
        """Whoever sets a camera up is likely to be in its pictures."""
        kinds = set(map(subject, self.species))
        return bool(self.has_person or kinds & {Subject.PERSON, Subject.SET_UP})


def _box_kind(name: str) -> Subject:
    """What could not be named is boxed as an animal."""
    return Subject.ANIMAL if subject(name) is Subject.UNKNOWN else subject(name)


def species_of(verdict: str, label: str | None, is_likeness: bool) -> dict[str, int | None]:
    """The names in a result's label that can be counted."""
    if verdict != Verdict.OCCUPIED or is_likeness or not label:
        return {}
    return {name: None for name in label.split("; ") if name != EMPTY_LABEL}


def names_of(
    verdict: str, species: dict[str, int | None], has_person: bool | None, has_vehicle: bool | None
) -> dict[str, int | None]:
    """`species` and what the flags add, or else a word for the doubt. An empty file has none."""
    if verdict == Verdict.EMPTY:
        return {}
    if verdict == Verdict.UNSURE:
        species = {UNSURE_LABEL: None}
    if has_person or has_vehicle:
        named = set(map(subject, species))
        flags = (Subject.PERSON, has_person), (Subject.VEHICLE, has_vehicle)
        return species | {kind.value: None for kind, on in flags if on and kind not in named}
    return species or {UNIDENTIFIED_LABEL: None}


def write_json_list(stream: TextIO, items: Iterable[object]) -> None:
    """Write a JSON list, an item a line, without holding it in memory."""
    stream.write("[")
    separator = "\n"
    for item in items:
        stream.write(separator + json.dumps(item))
        separator = ",\n"
    stream.write("\n]")
