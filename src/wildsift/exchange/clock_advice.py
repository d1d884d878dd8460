"""Say how to correct a camera's clock so that its files have the times of an imported sheet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from wildsift.catalog import placements
from wildsift.catalog.database import Catalog
from wildsift.intake.cards import Card
from wildsift.intake.clocks import shift_between, shifted
from wildsift.intake.grouping import naming_of, stored_layout
from wildsift.intake.ingest import source_folder
from wildsift.intake.periods import Dating
from wildsift.progress import listed

SAME_SECONDS = 60  # Spreadsheets drop the seconds.
MAX_SHIFT_YEARS = 100  # More is a slip in typing.


class Timed(NamedTuple):
    """A file that records a time. It `differs` unless `given` is that time, corrected or not."""

    given: datetime
    path: str
    id: int
    recorded: datetime
    differs: bool


class _Period(NamedTuple):
    """A card's files under one row of the deployments sheet, or under none."""

    card: Card
    row: int | None


class ClockAdvice:
    """A `--clock` option is advised only once it has been tried on the camera's files."""

    def __init__(self, catalog: Catalog) -> None:
        self._layout = stored_layout(catalog)
        self._naming = naming_of(catalog, source_folder(catalog).name, self._layout)
        self._rows = placements.stored(catalog)
        self._named = self._naming.of(self._rows)
        self._packaged = placements.packaged(catalog)
        self._cards = {file["id"]: card for card in self._naming.cards for file in card.files}
        self._dating = self._dating_with({})
        self._now = self._dating.place(self._naming.cards)

    def note(self, camera: str, timed: Sequence[Timed]) -> str:
        """For a camera's files in the sheet, of which some differ."""
        differing = [each for each in timed if each.differs]
        first = differing[0]
        start = (
            f"Warning: the times of {len(differing):,} files of {camera} differ from the camera's,"
            f" and are not taken: {first.path} is {first.given} there, and"
            f" {self._now.times[first.id]} here."
        )
        periods = defaultdict(list)
        for each in differing:
            periods[self._period(each.id)].append(each)
        shifts = {}
        for period, own in periods.items():
            zone_step = self._dating.clock(period.card, period.row).zone_step
            if (shift := common_shift(own, zone_step)) is None:
                return f"{start} They differ by various amounts, so no one correction fits."
            shifts[period] = shift
        options = self._options(shifts)
        if self._would_correct(options, timed, shifts):
            words = " ".join(f'--clock "{folder}={shift}"' for folder, shift in options.items())
            return f"{start} If its clock was wrong, correct it with `wildsift run FOLDER {words}`."
        spans = (
            f"{shifts[period]} from {min(own).given} to {max(own).given}"
            for period, own in periods.items()
        )
        return (
            f"{start} If its clock was wrong for a while, give that period its own row in the"
            f" deployments sheet, with the `clock shift` {listed(spans)}."
        )

    def _period(self, file_id: int) -> _Period:
        return _Period(self._cards[file_id], self._now.rows.get(file_id))

    def _dating_with(self, options: Mapping[str, str]) -> Dating:
        given = self._layout.with_shifts(options).clock_shifts
        shifts = [(self._naming.find(folder), shift) for folder, shift in given.items()]
        return Dating(self._rows, self._named, shifts, self._packaged)

    def _options(self, shifts: Mapping[_Period, str]) -> dict[str, str]:
        cards = defaultdict(set)
        for period, shift in shifts.items():
            cards[shift].add(period.card)
        return {
            folder: shift
            for shift, own in cards.items()
            for folder in self._naming.paths_of(frozenset(own))
        }

    def _would_correct(
        self, options: Mapping[str, str], timed: Sequence[Timed], wrong: Iterable[_Period]
    ) -> bool:
        """Whether the files that differ would get the sheet's times, and other periods' stay."""
        cards = {self._cards[each.id] for each in timed}.union(*map(self._naming.find, options))
        cameras = {card.plain for card in cards}
        then = self._dating_with(options).place(
            [card for card in self._naming.cards if card.plain in cameras]
        )
        moved = {
            file_id for file_id, time in then.times.items() if time != self._now.times[file_id]
        }
        # A camera's clips record no serial number, so they are another card in the same folder.
        may_move = {(period.card.folder, period.row) for period in wrong}
        if any((card.folder, row) not in may_move for card, row in map(self._period, moved)):
            return False
        return all(
            is_near(then.times[each.id] or each.recorded, each.given)
            for each in timed
            if each.differs or each.id in moved
        )


def is_near(one: datetime, other: datetime) -> bool:
    return abs(one - other) < timedelta(seconds=SAME_SECONDS)


def common_shift(differing: Sequence[Timed], zone_step: timedelta = timedelta()) -> str | None:
    """As `--clock` takes it, ahead of `zone_step`. Years stay years, as their length differs."""
    first = differing[0]
    years = first.given.year - first.recorded.year
    if abs(years) > MAX_SHIFT_YEARS:
        return None
    for shift in (f"{years:+}y", shift_between(first.recorded + zone_step, first.given)):
        if all(
            is_near(shifted(each.recorded, shift) + zone_step, each.given) for each in differing
        ):
            return shift
    return None
