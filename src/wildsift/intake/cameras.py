"""Tell from folders, serial numbers, times and the sheet which camera took each card."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations

from wildsift.intake.cards import Card, lineage
from wildsift.intake.folder_names import is_known_class
from wildsift.intake.naming import ONE_OF_A_PAIR
from wildsift.names import species_key

# Cards that lie further apart are not taken for unbroken work, unless a sheet says so. It is longer
# than the usual time between two visits, and shorter than that between two seasons.
LONGEST_SILENCE = timedelta(days=60)

Span = tuple[datetime, datetime]

_MEMORY_CARD = re.compile(r"(sd[ _-]?card|sd|card)[ _.#-]*\d+", re.IGNORECASE)


@dataclass
class Cameras:
    """`names` has each card's camera. `shared` are the folders in which several worked at once.

    `sorted_into` has the cameras whose files lie in several folders for the same days.
    """

    names: dict[Card, str] = field(default_factory=dict)
    shared: dict[Card, str] = field(default_factory=dict)
    sorted_into: dict[str, list[str]] = field(default_factory=dict)


def spans_of(
    cards: Iterable[Card], times: Mapping[int, datetime | None], copies: Container[int]
) -> dict[Card, Span]:
    """The first and last corrected time of each card that has any."""
    spans = {}
    for card in cards:
        own = (times[file["id"]] for file in card.files if file["id"] not in copies)
        if dated := [time for time in own if time]:
            spans[card] = min(dated), max(dated)
    return spans


def unbroken(cards: Iterable[Card], spans: Mapping[Card, Span]) -> list[list[Card]]:
    """Cards in time order, parted wherever a silence is too long. Undated ones come last."""
    groups: list[list[Card]] = [[]]
    reach = None
    for card in sorted(cards, key=lambda card: spans.get(card, (datetime.max,))):
        if card in spans:
            start, end = spans[card]
            if reach and start - reach > LONGEST_SILENCE:
                groups.append([])
            reach = max(reach or end, end)
        groups[-1].append(card)
    return groups


def by_level(cards: Sequence[Card], root_name: str, level: int) -> Cameras:
    """That many folder levels name the camera, whatever else the files say."""
    folders = {card: "/".join(card.folder.split("/")[:level]) for card in cards}
    return Cameras({card: folder or root_name for card, folder in folders.items()})


def by_evidence(
    cards: Sequence[Card],
    root_name: str,
    rows_of: Mapping[Card, tuple[int, ...]],
    spans: Mapping[Card, Span],
    species: Container[str],
) -> Cameras:
    """A folder is a camera, with its visits, and with the subfolders that a row shows to be its.

    Serial numbers part it only if they were at work at once. `species` has `species_key`s.
    """
    cameras = Cameras()
    folders = _lifted(cards, rows_of, spans, species, cameras.sorted_into)
    members = _grouped(cards, lambda card: folders[card] or root_name)
    for name, own in members.items():
        with_serial = [card for card in own if card.serial]
        is_shared = len({card.serial for card in with_serial}) > 1 and not _took_turns(
            with_serial, spans, is_listed=any(rows_of[card] for card in own)
        )
        for card in own:
            cameras.names[card] = f"{name} ({card.serial})" if is_shared and card.serial else name
            if is_shared:
                cameras.shared[card] = name
    return cameras


def _grouped(cards: Iterable[Card], key: Callable[[Card], str]) -> dict[str, list[Card]]:
    groups = defaultdict(list)
    for card in cards:
        groups[key(card)].append(card)
    return groups


def _took_turns(cards: Sequence[Card], spans: Mapping[Card, Span], is_listed: bool) -> bool:
    """Whether cameras of several serial numbers replaced one another."""
    if not is_listed and (len(unbroken(cards, spans)) > 1 or any(c not in spans for c in cards)):
        return False
    pairs = combinations(cards, 2)
    return not any(a.serial != b.serial and _overlap([a], [b], spans) for a, b in pairs)


def _overlap(one: Sequence[Card], other: Sequence[Card], spans: Mapping[Card, Span]) -> bool:
    return any(
        spans[a][0] <= spans[b][1] and spans[b][0] <= spans[a][1]
        for a in one
        for b in other
        if a in spans and b in spans
    )


def _lifted(
    cards: Sequence[Card],
    rows_of: Mapping[Card, tuple[int, ...]],
    spans: Mapping[Card, Span],
    species: Container[str],
    sorted_into: dict[str, list[str]],
) -> dict[Card, str]:
    """Each card's folder, or the one above it where that holds one camera's files in parts."""
    folders = {card: card.plain for card in cards}
    rows_below = defaultdict(set)
    for card in cards:
        for folder in ("", *lineage(card.plain)):
            rows_below[folder].add(rows_of[card])
    for depth in range(max((card.plain.count("/") for card in cards), default=0), -1, -1):
        members = _grouped(cards, folders.__getitem__)
        families: dict[str, dict[str, list[Card]]] = defaultdict(dict)
        for folder, own in members.items():
            if folder and folder.count("/") == depth:
                parent, _, name = folder.rpartition("/")
                families[parent][name] = own
        for parent, children in families.items():
            parts = children | ({"": members[parent]} if parent in members else {})
            if len(parts) == 1 or len(rows_below[parent]) > 1:
                continue
            is_listed = rows_below[parent] != {()}
            if not (is_listed or (parent and all(map(_MEMORY_CARD.fullmatch, children)))):
                continue
            at_once = [
                (a, b) for a, b in combinations(parts, 2) if _overlap(parts[a], parts[b], spans)
            ]
            are_several = any(map(ONE_OF_A_PAIR.fullmatch, children)) or any(
                _are_two({a: parts[a], b: parts[b]}, species) for a, b in at_once
            )
            if not are_several:
                folders |= {card: parent for own in children.values() for card in own}
                if at_once and not all(_is_label(name, species) for name in children):
                    sorted_into[parent] = sorted(children)
    return folders


def _is_label(name: str, species: Container[str]) -> bool:
    return species_key(name) in species or is_known_class(name)


def _are_two(pair: Mapping[str, Sequence[Card]], species: Container[str]) -> bool:
    """Whether two folders for the same days are two cameras', and not one's sorted by species."""
    if any(name and _is_label(name, species) for name in pair):
        return False
    serials, other_serials = ({card.serial for card in own} - {None} for own in pair.values())
    if serials and other_serials:
        return serials.isdisjoint(other_serials)
    names, other_names = (
        {file["path"].rpartition("/")[2] for card in own for file in card.files}
        for own in pair.values()
    )
    # Two cameras count from the same IMG_0001.
    count_alike = 2 * len(names & other_names) >= min(len(names), len(other_names))
    return count_alike or any(re.search(r"\d", name) for name in pair)
