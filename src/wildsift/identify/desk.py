"""What the page shows: an animal beside its candidates, and each individual's sheet."""

import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from wildsift.catalog import coats, events
from wildsift.catalog.database import Catalog
from wildsift.errors import SourceError
from wildsift.identify.body import placed
from wildsift.identify.pattern import COAT_WH
from wildsift.identify.register import Candidate, Proposing, Register, View, identity
from wildsift.identify.sightings import Sighting
from wildsift.records import Pixels

MARGIN = 0.05  # of a coat's picture on each side, for the head and legs
ZOOM = 2
SHOWN_CANDIDATES = 8
BEST_PICTURES = 2  # of each flank


@dataclass(frozen=True)
class Seen:
    """A picture of a sighting. Without a `coat`, there is only the whole frame to show."""

    file: str
    file_id: int
    number: int
    content_hash: str
    coat: int | None
    event: str
    station: str
    time: str | None
    flank: str
    individuals: tuple[str, ...]


@dataclass(frozen=True)
class Offer:
    """`score` is None for one seen at the same moment. `patches` are shares of each picture."""

    own: Seen
    other: Seen
    score: float | None
    patches: list[list[float]]


@dataclass(frozen=True)
class Case:
    seen: Seen
    offers: list[Offer]
    is_probably_new: bool | None
    look_alikes: int


@dataclass(frozen=True)
class Sheet:
    name: str
    best: list[Seen]
    sightings: list[Seen]
    stations: list[str]


def next_case(register: Register, file: str | None, skipped: set[str]) -> Case | None:
    """That of `file`, or else the surest match not `skipped`. Those with no coat come last."""

    def promise(sighting: Sighting) -> float:
        if any(each.individuals for each in _company(register, sighting)):
            return 2  # above any score: a known animal was there at the same moment
        if candidates := register.candidates[sighting]:
            return candidates[0].score
        return 0 if register.views_of[sighting] else -1

    def turn(sighting: Sighting) -> tuple[bool, bool, float]:
        paths = {shot.path for shot in sighting.shots}
        return file in paths, not paths & skipped, promise(sighting)

    return _case(register, max(register.unnamed, key=turn)) if register.unnamed else None


def _case(register: Register, sighting: Sighting) -> Case:
    own, group = _seen(register, sighting), register.groups.get(sighting)
    company = [Offer(own, _seen(register, each), None, []) for each in _company(register, sighting)]
    known, candidates = register.known_candidates(sighting), register.candidates[sighting]
    unnamed = [each for each in candidates if not each.other.sighting.individuals]
    shown = known + unnamed[: SHOWN_CANDIDATES - len(known)]
    offers = sorted(company + [_offer(each) for each in shown], key=_precedence, reverse=True)
    is_beside_known = any(each.other.individuals for each in company)
    return Case(
        seen=own,
        offers=offers,
        is_probably_new=None if is_beside_known else register.is_probably_new(sighting),
        look_alikes=list(register.groups.values()).count(group) - 1 if group else 0,
    )


def _precedence(offer: Offer) -> tuple[bool, float]:
    """A likely known animal comes first, or joining two unnamed ones would make it twice."""
    score = 1.0 if offer.score is None else offer.score
    return bool(offer.other.individuals) and score >= Proposing.new_below, score


def _company(register: Register, sighting: Sighting) -> list[Sighting]:
    rejected = register.rejected[sighting]
    return [e for e in sighting.company if len(e.individuals) < 2 and identity(e) not in rejected]


def sheets(register: Register) -> list[Sheet]:
    members = defaultdict(list)
    for sighting in sorted(register.sightings, key=lambda each: each.times[:1]):
        for name in sighting.individuals:
            members[name].append(sighting)
    return [_sheet(register, name, members[name]) for name in sorted(members, key=str.casefold)]


def _sheet(register: Register, name: str, sightings: list[Sighting]) -> Sheet:
    views = [v for each in sightings if not each.is_ambiguous for v in register.views_of[each]]
    views.sort(key=lambda view: -view.quality)
    best = [
        _of_view(view)
        for flank in ("left", "right", "")
        for view in [view for view in views if view.flank == flank][:BEST_PICTURES]
    ]
    seen = [_seen(register, each) for each in sightings]
    return Sheet(name, best or seen[:1], seen, sorted({each.station for each in sightings}))


def _seen(register: Register, sighting: Sighting) -> Seen:
    views = register.views_of[sighting]
    return _of_view(views[0] if views else View(None, sighting, sighting.shots[0], 0, 0))


def _of_view(view: View) -> Seen:
    sighting, shot = view.sighting, view.shot
    return Seen(
        file=shot.path,
        file_id=shot.file_id,
        number=view.number,
        content_hash=shot.content_hash,
        coat=view.coat,
        event=sighting.event,
        station=sighting.station,
        time=min(sighting.times, default=None),
        flank=view.flank,
        individuals=sighting.individuals,
    )


def _offer(candidate: Candidate) -> Offer:
    shares = np.reshape(candidate.patches_px, (-1, 4)) / np.tile(COAT_WH, 2)
    patches = ((shares + MARGIN) / (1 + 2 * MARGIN)).round(4).tolist()
    return Offer(_of_view(candidate.own), _of_view(candidate.other), candidate.score, patches)


def close_up(catalog: Catalog, file_id: int, number: int, frame: Pixels) -> Pixels:
    """The animal in a frame, at the size and place that it has in every other close-up."""
    row = events.file_frame(catalog, file_id, number)
    if not (row and (stored := coats.placing_of_frame(catalog, row["frame_id"]))):
        raise SourceError("No coat was found in that picture; reload the page.")
    placing = np.array(json.loads(stored))
    placing[:, 2] += MARGIN * np.array(COAT_WH)
    width, height = (round(ZOOM * (1 + 2 * MARGIN) * side) for side in COAT_WH)
    return placed(frame, ZOOM * placing, (width, height))
