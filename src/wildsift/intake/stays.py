"""Lay the sheet beside the files: every deployment, with its camera, its station and its files."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

from wildsift.catalog.placements import Stay
from wildsift.formats.traps.stations import Placement
from wildsift.intake import cameras as camera_rules
from wildsift.intake.cameras import Cameras, Span
from wildsift.intake.cards import Card
from wildsift.intake.naming import Named, Naming
from wildsift.intake.periods import Dating, Periods


@dataclass
class Study:
    """`stay_of` has the place in `stays` of each file's, by the file's id."""

    rows: Sequence[Placement]
    naming: Naming
    named: Named
    periods: Periods
    cameras: Cameras
    stays: list[Stay]
    stay_of: dict[int, int]


def reconcile(
    rows: Sequence[Placement],
    naming: Naming,
    named: Named,
    camera_level: int | None,
    clock_shifts: Mapping[str, str],
    packaged: Mapping[int, str],
    species: Container[str],
    copies: Container[int],
) -> Study:
    """Files find their rows and times, and only then cards their cameras."""
    cards = naming.cards
    shifts = [(naming.find(folder), shift) for folder, shift in clock_shifts.items()]
    dating = Dating(rows, named, shifts, packaged)
    periods = dating.place(cards)
    spans = camera_rules.spans_of(cards, periods.times, copies)
    if camera_level is None:
        cameras = camera_rules.by_evidence(cards, naming.root_name, named.rows, spans, species)
    else:
        cameras = camera_rules.by_level(cards, naming.root_name, camera_level)
    study = Study(rows, naming, named, periods, cameras, [], {})
    builder = _Builder(study, dating, copies)
    builder.add_listed()
    builder.add_unlisted(spans)
    study.stays = _with_unique_names(study.stays, rows)
    return study


class _Builder:
    def __init__(self, study: Study, dating: Dating, copies: Container[int]) -> None:
        self._study, self._dating, self._copies = study, dating, copies
        self._cards_of_camera: dict[str, set[Card]] = defaultdict(set)
        for card, camera in study.cameras.names.items():
            self._cards_of_camera[camera].add(card)

    def add_listed(self) -> None:
        study = self._study
        cards_of_row = defaultdict(list)
        for card, found in study.named.rows.items():
            for at in found:
                cards_of_row[at].append(card)
        stay_of_card: dict[tuple[Card, int], int] = {}
        for at, row in enumerate(study.rows):
            cards = cards_of_row[at] or sorted(study.named.cards[at], key=lambda card: card.folder)
            if not cards:
                label = _label(row)
                study.stays.append(Stay(_name(row, label), label, row.station, at, row.folders))
            by_camera = self._by_camera(at, cards)
            for camera, own in by_camera.items():
                stay_of_card |= {(card, at): len(study.stays) for card in own}
                name = _name(row, camera) if len(by_camera) == 1 else camera
                named = [card for card in own if card in study.named.cards[at]]
                self._add(name, camera, row.station, at, named or own)
        for card, found in study.named.rows.items():
            for file in card.files if found else ():
                study.stay_of[file["id"]] = stay_of_card[card, study.periods.rows[file["id"]]]

    def _by_camera(self, at: int, cards: Sequence[Card]) -> dict[str, list[Card]]:
        """A row for a folder of cameras is a deployment of each, unless each has a row."""
        study, row = self._study, self._study.rows[at]
        names, shared = study.cameras.names, study.cameras.shared
        # Clips record no serial number, which does not make them one more camera's.
        hosts = {shared[card]: names[card] for card in cards if card in shared and card.serial}
        by_camera = defaultdict(list)
        for card in cards:
            is_hosted = card in shared and not card.serial
            by_camera[hosts.get(names[card], names[card]) if is_hosted else names[card]].append(
                card
            )
        real = [camera for camera, own in by_camera.items() if self._hold_originals(own)]
        for camera in sorted(by_camera.keys() - real) if real else ():
            by_camera[real[0]] += by_camera.pop(camera)
        sharing = [study.rows[n] for n in {n for card in cards for n in study.named.rows[card]}]
        has_partner = any(other.camera != row.camera and other.overlaps(row) for other in sharing)
        if len(by_camera) > 1 and (row.details or len(row.folders) > 1 or has_partner):
            return {min(by_camera): list(cards)}
        return by_camera

    def _hold_originals(self, cards: Sequence[Card]) -> bool:
        """A folder of copies is no camera."""
        return any(file["id"] not in self._copies for card in cards for file in card.files)

    def add_unlisted(self, spans: Mapping[Card, Span]) -> None:
        """A camera that no sheet lists is a station of its own."""
        study = self._study
        for camera, cards in sorted(self._cards_of_camera.items()):
            unlisted = [card for card in cards if not study.named.rows[card]]
            unlisted.sort(key=lambda card: (card.folder, card.serial or ""))
            if not unlisted:
                continue
            is_one_folder = len({card.folder for card in unlisted}) == 1
            for own in [unlisted] if is_one_folder else camera_rules.unbroken(unlisted, spans):
                number = len(study.stays)
                study.stay_of |= {file["id"]: number for card in own for file in card.files}
                self._add(camera, camera, camera, None, own)

    def _add(
        self, name: str, camera: str, station: str, at: int | None, cards: Sequence[Card]
    ) -> None:
        naming, own = self._study.naming, frozenset(cards)
        folders = [camera] if naming.find(camera) == own else naming.paths_of(own)
        shifts = {self._dating.clock(card, at).shift for card in cards}
        own_shift = None if at is None else self._study.rows[at].clock_shift
        shift = shifts.pop() if len(shifts) == 1 else own_shift
        self._study.stays.append(Stay(name, camera, station, at, folders, shift))


def _label(row: Placement) -> str:
    """What to call a camera that has no files."""
    if row.folders:
        return row.folders[0]
    return "/".join(dict.fromkeys(filter(None, (row.station, row.camera))))


def _name(row: Placement, camera: str) -> str:
    has_own = row.details or row.name not in (row.camera, row.station, " | ".join(row.folders))
    return row.name if has_own else camera


def _with_unique_names(stays: Sequence[Stay], rows: Sequence[Placement]) -> list[Stay]:
    uses = Counter(stay.name for stay in stays)
    taken = {name for name, count in uses.items() if count == 1}
    unique = []
    for stay in stays:
        if uses[stay.name] > 1:
            start = None if stay.row is None else rows[stay.row].starts_at
            stem = name = f"{stay.name} {start}" if start else stay.name
            number = 1
            while name in taken:
                number += 1
                name = f"{stem} ({number})"
            taken.add(name)
            stay = replace(stay, name=name)
        unique.append(stay)
    return unique
