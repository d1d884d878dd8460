"""Find the cards that a deployments sheet's rows mean, also after their folders are renamed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from wildsift.formats.traps.stations import Placement
from wildsift.intake.cards import Card, Renames, former_paths
from wildsift.names import class_name

Cards = frozenset[Card]
NO_CARDS: Cards = frozenset()

ONE_OF_A_PAIR = re.compile(
    r"(cam(era)?|ct)[ _.-]*(\d+|[a-d])|[a-dlr]|left|right|(north|south)?[ _-]?(east|west)?"
    r"|upper|lower|front|back|(up|down)stream",
    re.IGNORECASE,
)
"""Names that people give to the cameras of one station."""


def _loosely(name: str) -> str:
    """`S01`, `s-1` and `S 1` are one name, and a spreadsheet turns `007` into `7`."""
    words = re.findall(r"\d+|[^\W\d_]+", class_name(name))
    return " ".join(word.lstrip("0") or "0" for word in words) or name


class _Index:
    """Cards by any run of whole folder names in their paths."""

    def __init__(self, paths: Iterable[tuple[str, Card]], key: Callable[[str], str]) -> None:
        self._key = key
        self._runs: dict[tuple[str, ...], dict[tuple[str, ...], set[Card]]] = defaultdict(dict)
        for path, card in paths:
            names = self._split(path)
            visits = set(self._split(card.folder)) - set(self._split(card.plain))
            for start in range(len(names)):
                above = names[:start]
                if names[start] not in visits:  # Visits above a camera do not make it another.
                    above = tuple(name for name in above if name not in visits)
                for end in range(start + 1, len(names) + 1):
                    self._runs[names[start:end]].setdefault(above, set()).add(card)

    def _split(self, path: str) -> tuple[str, ...]:
        return tuple(self._key(name) for name in re.split(r"[\\/]", path) if name not in ("", "."))

    def places(self, name: str) -> list[set[Card]]:
        """The cards in each folder of that name; only in the top one, if there is such."""
        found = self._runs.get(self._split(name), {})
        return [found[()]] if () in found else list(found.values())


class _Folders:
    """Looks names up as they are typed, and failing that loosely."""

    def __init__(self, paths: Sequence[tuple[str, Card]], root_names: Sequence[str]) -> None:
        with_serial = [(f"{path} ({card.serial})", card) for path, card in paths if card.serial]
        self._indexes = [_Index(paths, class_name), _Index(with_serial, class_name)]
        self._indexes.append(_Index(paths, _loosely))
        self._root_names = root_names

    def places(self, name: str) -> list[set[Card]]:
        name = name.replace("\\", "/")
        below_root = [name.partition(f"{root}/")[2] for root in self._root_names]
        for each in filter(None, (name, *below_root)):
            for index in self._indexes:
                if found := index.places(each):
                    return found
        return []

    def one(self, name: str) -> Cards:
        """The cards in the only folder of that name."""
        found = self.places(name)
        return frozenset(found[0]) if len(found) == 1 else NO_CARDS


@dataclass
class Named:
    """`cards` has those of each row, and `rows` the numbers of each card's rows."""

    cards: list[Cards]
    rows: dict[Card, tuple[int, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Naming:
    """The names by which a project's cards go."""

    def __init__(self, cards: Sequence[Card], root_name: str, renames: Renames) -> None:
        self.cards = cards
        is_taken = any(root_name == card.plain for card in cards)
        self.root_name = f"{root_name} (top folder)" if is_taken else root_name
        self._root_names = [root_name, *former_paths(root_name, renames)]
        paths = [(p or self.root_name, card) for card in cards for p in {card.folder, card.plain}]
        former = [(old, card) for path, card in paths for old in former_paths(path, renames)]
        self._folders = [_Folders(each, self._root_names) for each in (paths, former)]
        self._serials: dict[str, set[Card]] = defaultdict(set)
        self._cameras: dict[str, set[Card]] = defaultdict(set)
        for card in cards:
            self._serials[class_name(card.serial or "")].add(card)
            self._cameras[card.plain].add(card)
        self._serials.pop("", None)

    def find(self, name: str) -> Cards:
        """The cards in the folder that has that name, or else that had it."""
        found = next(filter(None, (folders.one(name) for folders in self._folders)), NO_CARDS)
        return found or self._by_root([name], self._folders[-1])

    def paths_of(self, cards: Cards) -> list[str]:
        """Whole paths that mean those cards: their camera's, unless they are only a part of it."""
        paths = set()
        for card in cards:
            camera = self._cameras[card.plain]
            path = (card.plain if camera <= cards else card.folder) or self.root_name
            others = {each.serial for each in camera - cards if each.folder == card.folder}
            paths.add(f"{path} ({card.serial})" if card.serial and others - {None} else path)
        return sorted(paths)

    def namesakes(self, name: str) -> Cards:
        """The cards in all the folders of that name."""
        return NO_CARDS.union(*self._folders[0].places(name))

    def is_visit(self, cards: Cards) -> bool:
        """Whether these are only some of a camera's cards."""
        return any(not self._cameras[card.plain] <= cards for card in cards)

    def of(self, rows: Sequence[Placement]) -> Named:
        """Each way of naming is tried on every row before the next, which gets what is left."""
        named = Named([NO_CARDS] * len(rows))
        by_station = self._sheets_by_station(rows, named.notes)

        def by_one_column(row: Placement, folders: _Folders) -> Cards:
            if not row.camera or (row.station and row.sheet in by_station):
                return self._by_station(row, folders)
            return folders.one(row.camera)

        def by_the_other(row: Placement, folders: _Folders) -> Cards:
            if any(each.one(row.station) for each in self._folders):
                return self._by_station(row, folders)
            if row.sheet in by_station:  # A number is more likely the hardware's than a folder's.
                return NO_CARDS if row.camera.isdigit() else folders.one(row.camera)
            return NO_CARDS

        claims: dict[Card, list[Placement]] = defaultdict(list)
        for way in (self._by_folder, self._by_both, by_one_column, by_the_other, self._by_rest):
            for folders in self._folders:
                found = {}
                for at, row in enumerate(rows):
                    if not named.cards[at] and (way == self._by_folder or not row.folders):
                        meant = way(row, folders)
                        found[at] = frozenset(c for c in meant if _may_share(row, c, claims[c]))
                for at, cards in found.items():
                    named.cards[at] = cards
                    for card in cards:
                        claims[card].append(rows[at])
        named.rows = self._rows_of_cards(rows, named.cards)
        return named

    def _by_folder(self, row: Placement, folders: _Folders) -> Cards:
        if row.folders:
            found = NO_CARDS.union(*map(folders.one, row.folders))
            return found or self._by_root(row.folders, folders)
        return NO_CARDS if row.name in (row.camera, row.station) else folders.one(row.name)

    def _by_both(self, row: Placement, folders: _Folders) -> Cards:
        if not (row.station and row.camera):
            return NO_CARDS
        if found := folders.one(f"{row.station}/{row.camera}"):
            return found
        with_serial = self._serials.get(class_name(row.camera), ())
        return folders.one(row.station) & NO_CARDS.union(with_serial, *folders.places(row.camera))

    def _by_station(self, row: Placement, folders: _Folders) -> Cards:
        cards = folders.one(row.station)
        if row.camera and ONE_OF_A_PAIR.fullmatch(row.camera):
            # A's files are not those of a B that has no folder.
            names = {card.plain.rpartition("/")[2] for card in cards if "/" in card.plain}
            if any(map(ONE_OF_A_PAIR.fullmatch, names)):
                return NO_CARDS
        return cards

    def _by_rest(self, row: Placement, folders: _Folders) -> Cards:
        with_serial = frozenset(self._serials.get(class_name(row.camera), ()))
        found = NO_CARDS.union(*map(folders.one, row.found_in)) or with_serial
        return found or self._by_root([row.camera, row.station], folders)

    def _by_root(self, names: Sequence[str], folders: _Folders) -> Cards:
        is_root = set(map(class_name, names)) & set(map(class_name, self._root_names))
        return frozenset(self.cards) if is_root and folders is self._folders[-1] else NO_CARDS

    def _sheets_by_station(self, rows: Sequence[Placement], notes: list[str]) -> set[int]:
        """The sheets whose stations name the folders, so that `camera` is the hardware's name."""
        lead: dict[int, int] = defaultdict(int)
        disagreeing: dict[int, Placement] = {}
        for row in rows:
            if row.folders or not (row.station and row.camera):
                continue
            if not any(self._by_both(row, folders) for folders in self._folders):
                at_station, in_camera = bool(self.find(row.station)), bool(self.find(row.camera))
                lead[row.sheet] += at_station - in_camera
                if at_station and in_camera:
                    disagreeing.setdefault(row.sheet, row)
        for sheet, row in disagreeing.items():
            column = "station" if lead[sheet] >= 0 else "camera"
            notes.append(
                f"The station {row.station} and its camera {row.camera} both name folders. The"
                f" {column} column was taken for the folders; head a column `folder` to be sure."
            )
        return {sheet for sheet, by in lead.items() if by > 0 or (by == 0 and sheet in disagreeing)}

    def _rows_of_cards(
        self, rows: Sequence[Placement], cards_of: Sequence[Cards]
    ) -> dict[Card, tuple[int, ...]]:
        """A row for a subfolder outranks its folder's. A new visit takes its camera's rows."""
        naming = defaultdict(list)
        for at, cards in enumerate(cards_of):
            for card in cards:
                naming[card].append(at)
        is_visit = [self.is_visit(cards) for cards in cards_of]

        def outranks(one: int, other: int) -> bool:
            is_narrower = cards_of[one] < cards_of[other]
            return is_narrower and (is_visit[one] or rows[one].overlaps(rows[other]))

        own = {
            card: [at for at in found if not any(outranks(other, at) for other in found)]
            for card, found in naming.items()
        }
        result = {}
        for card in self.cards:
            siblings = (at for each in self._cameras[card.plain] for at in own.get(each, ()))
            result[card] = tuple(own.get(card) or sorted(set(siblings)))
        return result


def _may_share(row: Placement, card: Card, claims: Sequence[Placement]) -> bool:
    """Whether a row can mean a card that others name better: as another period of that camera."""
    is_the_camera = class_name(row.camera) == class_name(card.plain)
    return all(
        not row.overlaps(other) and (is_the_camera or row.station == other.station)
        for other in claims
    )
