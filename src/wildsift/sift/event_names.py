"""Name a project's frames from their stored crops, pooling the evidence of each event."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from wildsift.catalog.sightings import SeenFrame
from wildsift.models.animal_names import meaning
from wildsift.names import Subject
from wildsift.records import EMPTY_LABEL, Floats
from wildsift.sift.naming import Name, Namer, certainty

BLOCK_CROPS = 512
_NOT_NAMED = (EMPTY_LABEL, Subject.PERSON, Subject.VEHICLE)

Row = tuple[str | None, float | None, float | None, int]


@dataclass(frozen=True)
class Pooling:
    second_species: float = 0.9  # two animals in one frame are both named if each is this sure
    presence_power: float = 1.6  # over 1, since the occupied score is cautious
    next_burst: float = 0.5  # how far a burst with no crop shares in its event's animal


def named(frames: Iterable[SeenFrame], namer: Namer, width: int) -> list[Row]:
    """Their labels and target scores. A stored crop is `width` numbers, then its animal share."""
    events = (list(event) for _, event in groupby(frames, lambda frame: frame.event))
    rows: list[Row] = []
    for block in _blocks(events):
        stored = b"".join(frame.sightings or b"" for event in block for frame in event)
        crops = np.frombuffer(stored, "<f2").reshape(-1, width + 1).astype(np.float32)
        odds = namer.odds(crops[:, :-1]) if len(crops) else np.zeros((0, 1), np.float32)
        start = 0
        for event in block:
            counts = [len(frame.sightings or b"") // (2 * width + 2) for frame in event]
            own, start = slice(start, start + sum(counts)), start + sum(counts)
            places = np.repeat(np.arange(len(event)), counts)
            rows += _event_rows(event, places, odds[own], crops[own, -1], namer)
    return rows


def _blocks(events: Iterator[list[SeenFrame]]) -> Iterator[list[list[SeenFrame]]]:
    block: list[list[SeenFrame]] = []
    crops = 0
    for event in events:
        block.append(event)
        crops += sum(frame.sightings is not None for frame in event)
        if crops >= BLOCK_CROPS:
            yield block
            block, crops = [], 0
    yield block


def pooled(odds: Floats, animal_shares: Floats) -> tuple[Floats, Floats]:
    """The odds of an event's crops with the others' help, and those of the event as a whole.

    A clear crop keeps its own, so a fox that follows a deer stays a fox.
    """
    clarity = certainty(odds) * np.minimum(2 * animal_shares, 1)
    whole = np.average(odds, axis=0, weights=clarity**2 + 1e-4)
    return whole + clarity[:, None] ** 2 * (odds - whole), whole


def _event_rows(
    event: Sequence[SeenFrame], places: np.ndarray, odds: Floats, shares: Floats, namer: Namer
) -> Iterator[Row]:
    """`places` has the frame of each crop. A frame is named by the nearest of its burst."""
    if not len(places):
        yield from (_row(frame, None, 0, namer) for frame in event)
        return
    odds, whole = pooled(odds, shares)
    names = [namer.name(each) for each in odds]
    of_burst: dict[int, list[int]] = {}
    for crop, place in enumerate(places):
        of_burst.setdefault(event[place].burst, []).append(crop)
    of_event = namer.name(whole)
    for place, frame in enumerate(event):
        if crops := of_burst.get(frame.burst):
            nearest = min(crops, key=lambda crop: abs(places[crop] - place))
            together = [crop for crop in crops if places[crop] == places[nearest]]
            name = _together([names[crop] for crop in together])
            yield _row(frame, name, float(odds[together, -1].max()), namer)
        else:
            name = of_event._replace(score=Pooling.next_burst * of_event.score)
            yield _row(frame, name, Pooling.next_burst * float(whole[-1]), namer)


def _together(names: Sequence[Name]) -> Name:
    """The surest name for the animals of one frame, or two if they are plainly of two kinds."""
    sure = [name for name in names if name.score >= Pooling.second_species]
    kinds = {frozenset(meaning(name.label).kinds): name for name in sure}
    if len(kinds) == 2 and not frozenset.intersection(*kinds):
        one, other = sorted(kinds.values())
        return Name(f"{one.label}; {other.label}", min(one.score, other.score))
    return names[0]


def presence(occupied_scores: Any) -> Any:
    """A frame shares in its burst's animal only as far as it seems to hold anything."""
    return 1 - (1 - occupied_scores) ** Pooling.presence_power


def _row(frame: SeenFrame, name: Name | None, target: float, namer: Namer) -> Row:
    share = float(presence(frame.occupied_score))
    label, score = frame.label, frame.label_score
    if name and label not in _NOT_NAMED:
        label, score = name.label, name.score * share
    if frame.awaiting:
        target = _likeness(np.frombuffer(frame.awaiting, "<f2"), namer)
    if frame.label in (Subject.PERSON, Subject.VEHICLE):
        target = 0
    flags = {Subject.PERSON: frame.has_person, Subject.VEHICLE: frame.has_vehicle}
    if any(flags.get(subject) for subject in namer.wanted_subjects):
        target = 1
    return label, score, min(target * share, 1) if namer.wanted_subjects else None, frame.id


def _likeness(imagenet_chances: Floats, namer: Namer) -> float:
    """All that a quick run knows of the target: the cheap network's view of the whole frame."""
    return float(imagenet_chances[namer.imagenet_targets].sum(dtype=np.float32))
