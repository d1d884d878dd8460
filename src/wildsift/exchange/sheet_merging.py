"""What a project's rows of deployments come to when another sheet is imported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wildsift.errors import FormatError
from wildsift.formats.traps.stations import Placement
from wildsift.intake.naming import NO_CARDS, Cards, Naming
from wildsift.names import class_key, class_name
from wildsift.progress import listed

_CLOCK = ("clock_shift", "clock_photo", "clock_time", "true_time")
_AMENDED = ("station", "latitude", "longitude", "clock_zone")


@dataclass(eq=False)
class _Row:
    placement: Placement
    cards: Cards


class SheetMerge:
    """A camera's dated rows replace its earlier ones. A row without dates only adds to them."""

    def __init__(
        self, known: Sequence[Placement], naming: Naming, clock_shifts: Mapping[str, str]
    ) -> None:
        self._naming = naming
        self._rows = list(map(_Row, known, naming.of(known).cards))
        self.sheet = 1 + max((row.sheet for row in known), default=0)
        self.clock_shifts = dict(clock_shifts)
        self.notes: list[str] = []

    @property
    def rows(self) -> list[Placement]:
        return [row.placement for row in self._rows]

    def add(self, rows: Sequence[Placement], cards_of: Sequence[Cards], source: Path) -> None:
        """`cards_of` has the cards that each of the sheet's rows names."""
        spellings = {class_name(row.station): row.station for row in self.rows}
        headings = {class_key(each): each for row in self.rows for each in row.covariates}
        new = []
        for given, cards in zip(rows, cards_of, strict=True):
            station = spellings.get(class_name(given.station), given.station)
            found_in = self._naming.paths_of(cards)
            placement = replace(given, station=station, found_in=found_in, sheet=self.sheet)
            new.append(_Row(_under_known_headings(placement, headings), cards))
        self._check(new, source)
        for row in new:
            if row.placement.clock_shift:
                self._forget_shifts(row.cards)
        dated = [row for row in new if row.placement.is_dated]
        if not self._correct_clocks(dated):
            self._replace_with(dated)
        undated = [row for row in new if not row.placement.is_dated]
        earlier = list(self._rows)
        fresh = [row for row in undated if not self._amend(earlier, row)]
        self._rows += self._with_stations([row for row in fresh if self._says_anything(row)], [])

    def rewrite(
        self, rows: Sequence[Placement], cards_of: Sequence[Cards], reclocked: Iterable[Cards]
    ) -> None:
        """Make these all the rows. They inherit nothing, so a blank cell takes a value away.

        `reclocked` has the cards of each row whose clock's correction was changed.
        """
        self._rows = list(map(_Row, rows, cards_of))
        for row in self._rows:
            if not row.placement.sheet:
                found_in = self._naming.paths_of(row.cards)
                row.placement = replace(row.placement, found_in=found_in, sheet=self.sheet)
        for cards in reclocked:
            self._forget_shifts(cards)
        self._with_stations(self._rows, [])

    def _check(self, new: Sequence[_Row], source: Path) -> None:
        stations = {row.station for row in self.rows}
        adds_stations = stations and all(r.placement.station and r.placement.working for r in new)
        if not (adds_stations or any(r.cards or r.placement.station in stations for r in new)):
            example = self._naming.cards[0].plain or self._naming.root_name
            raise FormatError(
                f"No row of {source} names a camera ({new[0].placement.name} does not); name"
                f" cameras by their folders, such as {example}."
            )
        for at in repeated([row.placement for row in new], [row.cards for row in new]):
            name = new[at].placement.name
            raise FormatError(f"{source} has several rows for {name}; give each its own start.")

    def _forget_shifts(self, cards: Cards) -> None:
        """A row's shift takes the place of one that was given for the same cameras."""
        for folder in list(self.clock_shifts):
            shifted = self._naming.find(folder)
            if shifted == cards or (shifted < cards and not self._naming.is_visit(shifted)):
                del self.clock_shifts[folder]

    def _says_anything(self, row: _Row) -> bool:
        given = row.placement
        if row.cards or given.latitude is not None or given.covariates:
            return True
        self.notes.append(f"{given.name} matches no camera, or several, and is left out.")
        return False

    def _correct_clocks(self, new: Sequence[_Row]) -> bool:
        """If all that the rows say is a clock's correction for a known period, store just that."""
        corrections = []
        for row in new:
            given = row.placement
            periods = [
                old
                for old in self._rows
                if old.cards == row.cards
                and (old.placement.starts_at or "")[:10] == (given.starts_at or "")[:10]
                and (given.ends_at or "")[:10] in ("", (old.placement.ends_at or "")[:10])
            ]
            says_more = given.station or given.latitude is not None
            if says_more or not (given.clock_shift and row.cards and periods):
                return False
            corrections += [(old, given) for old in periods]
        for old, given in corrections:
            old.placement = _amended(old.placement, given)
        return True

    def _replace_with(self, new: Sequence[_Row]) -> None:
        named = NO_CARDS.union(*(row.cards for row in new))
        stations = {row.placement.station for row in new}
        replaced = [row for row in self._rows if row.cards and row.cards <= named]
        kept_sheets = {r.placement.sheet for r in self._rows if r.cards and not r.cards <= named}
        outdated = {row.placement.sheet for row in replaced} - kept_sheets
        dropped = []
        for row in self._rows:
            if row.cards:
                continue
            old = row.placement
            if any(_is_same_camera(old, each.placement) for each in new):
                replaced.append(row)
            elif old.sheet in outdated:  # Its name may have been a slip that is now corrected.
                replaced.append(row)
                dropped += [] if old.station in stations else [old.station]
        if dropped:
            self.notes.append(f"Dropped, with no photos and not in this sheet: {listed(dropped)}.")
        gone = set(replaced)
        new = self._with_stations(new, replaced)
        by_station = defaultdict(list)
        for row in self._rows:
            by_station[row.placement.station].append(row)
        described = {row.placement.station for row in new if row.placement.covariates}
        for row in new:
            station = row.placement.station
            row.placement = _inheriting(row, by_station[station], station in described)
        self._rows = [row for row in self._rows if row not in gone] + new

    def _with_stations(self, new: Sequence[_Row], replaced: Sequence[_Row]) -> list[_Row]:
        """A camera that is given no station is its own, and a new one wherever it was moved."""
        places: dict[str, dict[tuple[float | None, float | None], None]] = defaultdict(dict)
        homes = {row: self._home(row) for row in new if not row.placement.station}
        for row, home in homes.items():
            if row.placement.latitude is not None:
                places[home][row.placement.latitude, row.placement.longitude] = None
        for row, home in homes.items():
            given = row.placement
            earlier = {old.placement.station for old in replaced if old.cards & row.cards}
            station = earlier.pop() if len(earlier) == 1 else home
            if len(places[home]) > 1 and given.latitude is not None:
                number = list(places[home]).index((given.latitude, given.longitude)) + 1
                station = f"{home} (place {number})"
            row.placement = replace(given, station=station)
        return list(new)

    def _home(self, row: _Row) -> str:
        cameras = {card.plain or self._naming.root_name for card in row.cards}
        return cameras.pop() if len(cameras) == 1 else row.placement.name

    def _amend(self, earlier: Sequence[_Row], new: _Row) -> bool:
        """Add an undated row to the rows that it is about, and say whether there were any."""
        given = new.placement
        at_station = [row for row in earlier if row.placement.station == given.station]
        if at_station and not (given.camera or given.folders):
            about = at_station
        elif new.cards:
            about = [row for row in earlier if row.cards & new.cards]
            about = [row for row in about if row in at_station] or about
        else:
            about = [row for row in earlier if _is_same_camera(row.placement, given)]
        for row in about:
            own = given
            if new.cards and new.cards < row.cards:
                if not self._naming.is_visit(new.cards):  # one of the cameras that the row is for
                    folders = self._naming.paths_of(new.cards)
                    row = _Row(replace(row.placement, folders=folders), new.cards)
                    self._rows.append(row)
                elif given.clock_shift:
                    paths = self._naming.paths_of(new.cards)
                    self.clock_shifts |= dict.fromkeys(paths, given.clock_shift)
                    own = replace(given, clock_shift=None)
            row.placement = _amended(row.placement, own)
        covered = NO_CARDS.union(*(row.cards for row in about))
        return bool(about) and (about is at_station or new.cards <= covered)


def repeated(rows: Sequence[Placement], cards_of: Sequence[Cards]) -> Iterator[int]:
    """The number of each row that has the camera and the start of an earlier one."""
    seen = set()
    for at, (row, cards) in enumerate(zip(rows, cards_of, strict=True)):
        key = cards or row.station, row.name, row.camera, row.starts_at
        if key in seen:
            yield at
        seen.add(key)


def _is_same_camera(old: Placement, new: Placement) -> bool:
    """Whether a row that has no files is for the camera of another."""
    if old.folders and old.folders == new.folders:
        return True
    is_alike = (old.camera, old.folders) == (new.camera, new.folders) or not old.is_dated
    return is_alike and (old.station == new.station or (old.name == new.name and not new.station))


def _under_known_headings(row: Placement, known: Mapping[str, str]) -> Placement:
    """A later sheet's `Habitat` is the project's `habitat`, and not a second covariate."""
    covariates = {known.get(class_key(each), each): cell for each, cell in row.covariates.items()}
    # A sheet that has both spellings means two things by them.
    return replace(row, covariates=covariates) if len(covariates) == len(row.covariates) else row


def _amended(row: Placement, given: Placement) -> Placement:
    values: dict[str, Any] = {
        name: value for name in _AMENDED if (value := getattr(given, name)) not in (None, "")
    }
    if given.clock_shift:
        values |= {name: getattr(given, name) for name in _CLOCK}
    row = row.in_zone(given.time_zone) if given.time_zone else row
    return replace(
        row,
        **values,
        pauses=given.pauses or row.pauses,
        covariates=row.covariates | given.covariates,
        sheet=given.sheet,
    )


def _inheriting(new: _Row, at_station: Sequence[_Row], has_covariates: bool) -> Placement:
    """A row keeps what its sheet has no word on: the station's position, and the camera's clock."""
    row = new.placement
    placed = [old.placement for old in at_station if old.placement.latitude is not None]
    if row.latitude is None and placed:
        row = replace(row, latitude=placed[0].latitude, longitude=placed[0].longitude)
    own = [old.placement for old in at_station if old.cards & new.cards or not old.cards]
    if not (same := [old for old in own if old.overlaps(row)] or own):
        return row
    old = same[0]
    if row.clock_shift is None and len({each.clock_shift for each in same}) == 1:
        row = replace(row, **{name: getattr(old, name) for name in _CLOCK})
    if not row.details and row.name == old.name:
        row = replace(row, details=old.details)
    return replace(
        row,
        time_zone=row.time_zone or old.time_zone,
        clock_zone=row.clock_zone or old.clock_zone,
        covariates=row.covariates if has_covariates or not old.overlaps(row) else old.covariates,
    )
