"""Which of its camera's rows each file belongs to, and so what time it really was."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from wildsift.formats.traps.stations import Placement
from wildsift.intake.cards import Card, FileRow
from wildsift.intake.clocks import shifted
from wildsift.intake.naming import Cards, Named

# Summer time's hour changes no record's place and hardly any day, so such a doubt stops nothing.
HARMLESS_DOUBT = timedelta(hours=1)
_STEP_BACK = timedelta(minutes=1)  # A clip can be dated a little before the photo ahead of it.


class Clock(NamedTuple):
    """What corrects a camera's times: a shift, and the step from its zone to the station's."""

    shift: str | None = None
    zone_step: timedelta = timedelta()

    def corrected(self, camera_time: str) -> datetime:
        moment = datetime.fromisoformat(camera_time)
        if self.shift:
            moment = shifted(moment, self.shift)
        return moment + self.zone_step if self.zone_step else moment


@dataclass
class Periods:
    """Each file's corrected time, and the number of its row if it has one, by the file's id.

    `undecided` has the paths that fit rows which differ, and `roughly_timed` those of them for
    which that hardly matters. `by_noon` counts each camera's files from the day of a move.
    """

    times: dict[int, datetime | None] = field(default_factory=dict)
    rows: dict[int, int] = field(default_factory=dict)
    undecided: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    roughly_timed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    by_noon: Counter[str] = field(default_factory=Counter)


class _Run(NamedTuple):
    """Files that were taken with one setting of the clock, as far as their order shows."""

    card: Card
    files: list[FileRow]
    clocks: dict[int, Clock]


class Dating:
    """`shifts` are those given for folders, and `packaged` has files' Camtrap DP deployments."""

    def __init__(
        self,
        rows: Sequence[Placement],
        named: Named,
        shifts: Sequence[tuple[Cards, str]],
        packaged: Mapping[int, str],
    ) -> None:
        self._rows, self._named, self._packaged = rows, named, packaged
        self._given: dict[Card, tuple[Cards, str]] = {}
        for cards, shift in sorted(shifts, key=lambda each: -len(each[0])):
            self._given |= dict.fromkeys(cards, (cards, shift))
        self._periods = Periods()

    def clock(self, card: Card, at: int | None) -> Clock:
        """A shift for a folder outranks a row's, unless the row is for only a part of it."""
        cards, shift = self._given.get(card, (None, None))
        if at is None:
            return Clock(shift)
        row = self._rows[at]
        if cards is None or (row.clock_shift and self._named.cards[at] < cards):
            shift = row.clock_shift or None
        if row.clock_zone and row.time_zone and not row.true_time:
            return Clock(shift, row.zone_step(row.clock_zone, row.time_zone))
        return Clock(shift)

    def place(self, cards: Sequence[Card]) -> Periods:
        cameras = defaultdict(list)
        for card in cards:
            found = self._named.rows[card]
            if len(found) > 1:
                cameras[card.plain, found].append(card)
            else:
                at = found[0] if found else None
                self._settle(card.files, at, self.clock(card, at))
        for members in cameras.values():
            runs = [run for card in members for run in self._runs(card)]
            for run, own_row in zip(runs, self._own_rows(runs), strict=True):
                self._place_run(run, own_row)
        return self._periods

    def _settle(self, files: Sequence[FileRow], at: int | None, clock: Clock) -> None:
        for file in files:
            recorded = file["camera_time"]
            self._periods.times[file["id"]] = clock.corrected(recorded) if recorded else None
            if at is not None:
                self._periods.rows[file["id"]] = at

    def _runs(self, card: Card) -> Iterator[_Run]:
        clocks = {at: self.clock(card, at) for at in self._named.rows[card]}
        clocks_differ = len(set(clocks.values())) > 1
        files: list[FileRow] = []
        last = datetime.min
        for file in sorted(card.files, key=lambda file: _as_numbered(file["path"])):
            if clocks_differ and file["camera_time"]:
                moment = datetime.fromisoformat(file["camera_time"])
                if last - moment > _STEP_BACK:
                    yield _Run(card, files, clocks)
                    files = []
                last = moment
            files.append(file)
        yield _Run(card, files, clocks)

    def _own_rows(self, runs: Sequence[_Run]) -> list[int | None]:
        """For each run that is one visit's files, the only row that can be that visit."""
        row_count = len(runs[0].clocks)
        fitting = [self._fitting_all(run) for run in runs]
        if len(runs) == row_count:  # Each row has a run, so the certain ones leave fewer choices.
            for _ in runs:
                taken = {at for found in fitting if len(found) == 1 for at in found}
                fitting = [found - taken or found for found in fitting]
        is_replaced = len({run.card.serial for run in runs} - {None}) > 1
        own: list[int | None] = []
        for run, found in zip(runs, fitting, strict=True):
            was_reset = len(runs) == row_count and len(set(run.clocks.values())) > 1
            is_visit = run.card.folder != run.card.plain or (is_replaced and run.card.serial)
            own.append(min(found) if len(found) == 1 and (is_visit or was_reset) else None)
        return own

    def _fitting_all(self, run: _Run) -> set[int]:
        """The rows that cover each of the run's files that any row covers."""
        found = set(run.clocks)
        for file in run.files:
            found &= self._covering(file, run).keys() or found
        recorded = {file["camera_time"] for file in run.files} - {None}
        return {at for at in found if self._rows[at].clock_time in recorded} or found

    def _covering(self, file: FileRow, run: _Run) -> dict[int, datetime]:
        if not file["camera_time"]:
            return {}
        by_clock = {c: c.corrected(file["camera_time"]) for c in set(run.clocks.values())}
        texts = {clock: moment.isoformat() for clock, moment in by_clock.items()}
        return {
            at: by_clock[clock]
            for at, clock in run.clocks.items()
            if self._rows[at].covers(texts[clock])
        }

    def _place_run(self, run: _Run, own_row: int | None) -> None:
        """An undated file stays with the file before it."""
        by_name = {self._rows[at].name: at for at in run.clocks if self._rows[at].details}
        at = min(run.clocks) if own_row is None else own_row
        for file in run.files:
            if self._packaged.get(file["id"]) in by_name:
                at = by_name[self._packaged[file["id"]]]
            elif file["camera_time"] and own_row is None:
                at = self._row_of(file, run)
            elif own_row is not None:
                at = own_row
            self._settle([file], at, run.clocks[at])

    def _row_of(self, file: FileRow, run: _Run) -> int:
        covering = self._covering(file, run)
        if not covering:
            return min(run.clocks, key=lambda at: self._distance(file, at, run.clocks[at]))
        if len(covering) == 1:
            return min(covering)
        rows, camera = self._rows, run.card.plain
        inside = [at for at, time in covering.items() if _is_inside(time, rows[at])]
        found = sorted(inside or covering, key=lambda at: rows[at].period[0])
        latest_start = rows[found[-1]].period[0]
        # A row without an end lasts until the next one starts.
        found = [at for at in found if rows[at].ends_at or rows[at].period[0] == latest_start]
        found = [at for at in found if rows[at].clock_time == file["camera_time"]] or found
        found = [at for at in found if rows[at].works_at(covering[at].isoformat())] or found
        times = [covering[at] for at in found]
        if len({rows[at].station for at in found}) > 1 or max(times) - min(times) > HARMLESS_DOUBT:
            self._periods.undecided[camera].append(file["path"])
        elif max(times) > min(times):
            self._periods.roughly_timed[camera].append(file["path"])
        elif any(_differ(at, found[0], covering, rows) for at in covering):
            self._periods.by_noon[camera] += 1
        return found[0]

    def _distance(self, file: FileRow, at: int, clock: Clock) -> timedelta:
        moment, (start, end) = clock.corrected(file["camera_time"]), self._rows[at].period
        return max(start - moment, moment - end)


def _differ(one: int, other: int, times: Mapping[int, datetime], rows: Sequence[Placement]) -> bool:
    """Whether it matters which of two rows a file is given."""
    return (rows[one].station, times[one]) != (rows[other].station, times[other])


def _is_inside(moment: datetime, row: Placement) -> bool:
    start, end = row.period
    return start <= moment < end


def _as_numbered(path: str) -> str:
    """A key by which IMG_9 comes before IMG_10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(10), path)
