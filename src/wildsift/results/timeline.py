"""Lay out each station's deployments, outages and photos along one axis of days."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import NamedTuple

from wildsift.formats.traps.stations import Deployment, Period, Stations

WIDTH_PX = 900
MOST_LANES = 400
# A longer time with nothing in it is cut out, so that a clock of the year 2000 flattens nothing.
LONGEST_BLANK_DAYS = 120
_BREAK_PX = 22
_PX_FOR_A_BREAK = 112  # at least, so that most of the axis is left for days
_MARK_PX = 2
_TICK_PX = 80  # room for a date


class Bar(NamedTuple):
    """`kind` is `working`, `assumed` or `outage`; for files, `counted` or `stray`."""

    x: float
    width: float
    kind: str
    title: str
    height: float = 1.0


@dataclass
class Lane:
    """One camera at one station."""

    station: str
    camera: str
    bars: list[Bar] = field(default_factory=list)
    files: list[Bar] = field(default_factory=list)
    file_count: int = 0
    stray_count: int = 0


class Timeline(NamedTuple):
    """`ticks` have a position and a date, and `breaks` the left edge of each cut in the axis."""

    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    breaks: list[float]
    left_out: int
    width: int = WIDTH_PX
    break_width: int = _BREAK_PX


class _Axis:
    """Days, as their ordinals, to pixels."""

    def __init__(self, spans: Iterable[tuple[int, int]], width_px: int) -> None:
        self._width_px = width_px
        parts: list[list[int]] = []
        for first, last in sorted(spans):
            if parts and first - parts[-1][1] <= LONGEST_BLANK_DAYS:
                parts[-1][1] = max(parts[-1][1], last + 1)
            else:
                parts.append([first, last + 1])
        while len(parts) > width_px // _PX_FOR_A_BREAK + 1:
            at = min(range(1, len(parts)), key=lambda n: parts[n][0] - parts[n - 1][1])
            parts[at - 1][1] = parts.pop(at)[1]
        days = sum(end - start for start, end in parts)
        # Each part has room for its date, however short it is.
        self._day_px = (width_px - (len(parts) - 1) * (_BREAK_PX + _TICK_PX)) / days
        longest = max(parts, key=lambda part: part[1] - part[0])
        self._parts, left = [], 0.0
        for part in parts:
            self._parts.append((part[0], part[1], left))
            padding = 0 if part is longest else _TICK_PX
            left += (part[1] - part[0]) * self._day_px + padding + _BREAK_PX

    def x(self, day: float) -> float:
        start, _, left = max((p for p in self._parts if p[0] <= day), default=self._parts[0])
        return round(left + (day - start) * self._day_px, 1)

    def bar(self, period: Period, kind: str) -> Bar:
        start, end = (self.x(each.toordinal() + each.hour / 24) for each in period)
        title = f"{kind}: {period[0]:%Y-%m-%d %H:%M} to {period[1]:%Y-%m-%d %H:%M}"
        return Bar(start, round(max(end - start, 1), 1), kind, title)

    @property
    def breaks(self) -> list[float]:
        return [round(left - _BREAK_PX, 1) for _, _, left in self._parts[1:]]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each part's first day, then the starts of months, or of weeks if there is room."""
        ticks: list[tuple[float, str]] = []
        is_weekly = 30 * self._day_px > 3 * _TICK_PX
        rights = [*self.breaks, self._width_px]
        for (start, end, left), right in zip(self._parts, rights, strict=True):
            ticks.append((round(left, 1), date.fromordinal(start).isoformat()))
            for day in map(date.fromordinal, range(start, min(end, date.max.toordinal()))):
                if day.weekday() == 0 if is_weekly else day.day == 1:
                    x = self.x(day.toordinal())
                    if ticks[-1][0] + _TICK_PX <= x <= right - _TICK_PX + _BREAK_PX / 2:
                        ticks.append((x, day.isoformat()))
        return ticks

    def marks(self, days: Mapping[str, int], kind: str) -> Iterator[Bar]:
        """A mark for the files of each day, or of as many days as one mark covers."""
        groups: dict[int, list[str]] = defaultdict(list)
        for day in sorted(days):
            groups[int(self.x(_ordinal(day)) // _MARK_PX)].append(day)
        width = round(min(max(self._day_px - 1, _MARK_PX), 8), 1)
        for own in groups.values():
            count = sum(days[day] for day in own)
            x = round(self.x(_ordinal(own[0]) + 0.5) - width / 2, 1)
            height = round(min(0.4 + 0.2 * math.log10(count), 1), 2)
            yield Bar(x, width, kind, f"{own[0]}: {count:,}", height)


def timeline(stations: Stations, files_by_day: Mapping[int, Mapping[str, int]]) -> Timeline | None:
    """`files_by_day` has each deployment's counts by date. None if nothing is dated."""
    if (axis := _axis(stations.deployments, files_by_day, WIDTH_PX)) is None:
        return None
    members = defaultdict(list)
    for each in stations.deployments:
        members[each.station, each.camera].append(each)
    lanes = [_lane(members[key], files_by_day, axis) for key in sorted(members)]
    shown = sorted(lanes, key=lambda lane: not lane.stray_count)[:MOST_LANES]
    shown.sort(key=lambda lane: (lane.station, lane.camera))
    return Timeline(shown, axis.ticks, axis.breaks, len(lanes) - len(shown))


def lane_for_each(
    deployments: Sequence[Deployment], files_by_day: Mapping[int, Mapping[str, int]], width_px: int
) -> Timeline | None:
    """As `timeline`, with a lane for every deployment, in their order."""
    if (axis := _axis(deployments, files_by_day, width_px)) is None:
        return None
    lanes = [_lane([each], files_by_day, axis) for each in deployments]
    return Timeline(lanes, axis.ticks, axis.breaks, 0, width_px)


def _axis(
    deployments: Sequence[Deployment], files_by_day: Mapping[int, Mapping[str, int]], width_px: int
) -> _Axis | None:
    spans = [(_ordinal(day), _ordinal(day)) for days in files_by_day.values() for day in days]
    dated = [each for each in deployments if each.starts_at and each.ends_at]
    spans += [(each.period[0].toordinal(), each.period[1].toordinal()) for each in dated]
    return _Axis(spans, width_px) if spans else None


def _lane(
    deployments: Sequence[Deployment], files_by_day: Mapping[int, Mapping[str, int]], axis: _Axis
) -> Lane:
    lane = Lane(deployments[0].station, deployments[0].camera)
    counted: dict[str, int] = defaultdict(int)
    stray: dict[str, int] = defaultdict(int)
    for each in deployments:
        lane.file_count += each.file_count
        if each.starts_at and each.ends_at:
            start, end = each.period
            lane.bars.append(axis.bar((start, end), "assumed" if each.dates_assumed else "working"))
            outages = [(max(first, start), min(last, end)) for first, last in each.outages]
            lane.bars += [axis.bar(span, "outage") for span in outages if span[0] < span[1]]
        for day, count in files_by_day.get(each.id, {}).items():
            (counted if _worked_on(each, day) else stray)[day] += count
    lane.files = [*axis.marks(counted, "counted"), *axis.marks(stray, "stray")]
    lane.stray_count = sum(stray.values())
    return lane


def _worked_on(deployment: Deployment, day: str) -> bool:
    """Whether any file of that date can count."""
    last = datetime.combine(date.fromisoformat(day), time(23, 59, 59)).isoformat()
    edges = [each for each in (deployment.starts_at, deployment.ends_at) if each and "T" in each]
    moments = [f"{day}T00:00:00", last, *(each for each in edges if each.startswith(day))]
    return any(map(deployment.works_at, moments))


def _ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal()
