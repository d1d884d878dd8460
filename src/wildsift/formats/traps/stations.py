"""A study's stations, and the deployments of cameras at them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone

from wildsift.formats.traps import dates

METRES_PER_DEGREE = 111_320  # of latitude

Period = tuple[datetime, datetime]

_NEVER = "9999-01-01"


@dataclass(frozen=True)
class Placement:
    """A row of a deployments sheet. Times are ISO 8601 in `time_zone`, and may be bare dates.

    `folders` hold its files for certain, whereas `name`, `camera` and `station` may name a folder.
    `found_in` are the folders that those meant at its import, in case a namesake comes later.
    `details` is its row in a Camtrap DP. `clock_shift` is None if the sheet has no column for it.
    A shift may come from one moment, `true_time`, at which the camera showed `clock_time`, as it
    does on `clock_photo`. `clock_zone` is the zone that the camera was set to, where that is known
    apart from `time_zone`. Rows that were imported together share their `sheet`.
    """

    name: str
    camera: str = ""
    station: str = ""
    starts_at: str | None = None
    ends_at: str | None = None
    time_zone: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    pauses: list[list[str]] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    found_in: list[str] = field(default_factory=list)
    covariates: dict[str, str] = field(default_factory=dict)
    clock_shift: str | None = None
    clock_photo: str | None = None
    clock_time: str | None = None
    true_time: str | None = None
    clock_zone: str | None = None
    sheet: int = 0

    @property
    def is_dated(self) -> bool:
        return bool(self.starts_at or self.ends_at)

    @property
    def period(self) -> Period:
        """As in camtrapR, a camera is set and fetched at noon unless the time is given."""
        start, end = self.starts_at or "0001-01-01", self.ends_at or _NEVER
        return _at_noon(start), _at_noon(end)

    @property
    def outages(self) -> list[Period]:
        """In time order. A bare date stands for its whole day."""
        return sorted(
            (datetime.fromisoformat(start), _at_end_of_day(end)) for start, end in self.pauses
        )

    @property
    def working(self) -> list[Period]:
        """The time that counts as effort: none unless both its ends are known."""
        if not (self.starts_at and self.ends_at):
            return []
        start, end = self.period
        periods = []
        for stop, resumption in self.outages:
            periods.append((start, min(stop, end)))
            start = max(start, resumption)
        return [(first, last) for first, last in [*periods, (start, end)] if first < last]

    def covers(self, moment: str) -> bool:
        """Whether an ISO time falls in it. A bare date stands for its whole day."""
        return _within(moment, self.starts_at or "", self.ends_at or _NEVER)

    def works_at(self, moment: str) -> bool:
        """Whether a file of that time counts."""
        if self.pauses and any(_within(moment, *pause) for pause in self.pauses):
            return False
        return self.covers(moment)

    def overlaps(self, other: "Placement") -> bool:
        """Whether the two were at work at once, beyond sharing the day of a change-over."""
        start, end = self.period
        other_start, other_end = other.period
        return max(start, other_start).date() < min(end, other_end).date()

    def utc_offset(self, time_zone: str | None = None) -> timezone:
        """That of its own zone, or of another, when it started."""
        set_at = self.starts_at or self.ends_at or self.true_time or "2000-01-01"
        return dates.clock_offset(time_zone or self.time_zone or "UTC", set_at)

    def zone_step(self, old_zone: str, new_zone: str) -> timedelta:
        """What takes one of its times from one zone to another."""
        return self.utc_offset(new_zone).utcoffset(None) - self.utc_offset(old_zone).utcoffset(None)

    def in_zone(self, time_zone: str) -> "Placement":
        """Times that came with an offset stay the same instants; others only get the zone."""
        if not (self.time_zone and (self.details or self.clock_zone)):
            return replace(self, time_zone=time_zone)
        step = self.zone_step(self.time_zone, time_zone)

        def moved(text: str) -> str:
            return (datetime.fromisoformat(text) + step).isoformat() if "T" in text else text

        return replace(
            self,
            time_zone=time_zone,
            starts_at=self.starts_at and moved(self.starts_at),
            ends_at=self.ends_at and moved(self.ends_at),
            pauses=[[moved(start), moved(end)] for start, end in self.pauses],
        )


@dataclass(frozen=True, kw_only=True)
class Deployment(Placement):
    """One camera at one station for one period: its row, completed from its files.

    `camera` is as in `results.csv`, and `camera_id` as the sheet has it. With `dates_assumed`, an
    end of it is only the time of its first or last file. One that no sheet lists is not `listed`.
    """

    id: int
    camera_id: str = ""
    listed: bool = False
    dates_assumed: bool = False
    file_count: int = 0
    first_file_at: str | None = None
    last_file_at: str | None = None


@dataclass(frozen=True)
class Station:
    """A place. A covariate on which its deployments differ has their values joined by `; `."""

    name: str
    latitude: float | None
    longitude: float | None
    time_zone: str | None
    covariates: dict[str, str]
    deployments: list[Deployment]


class Stations:
    """The whole study. Iterating gives its stations by name, with photos or without."""

    def __init__(self, deployments: Iterable[Deployment]) -> None:
        members = defaultdict(list)
        for each in sorted(deployments, key=lambda each: (each.period, each.name)):
            members[each.station].append(each)
        self.by_name = {name: _station(name, members[name]) for name in sorted(members)}
        self.deployments = [each for station in self for each in station.deployments]
        self._by_id = {each.id: each for each in self.deployments}

    def __iter__(self) -> Iterator[Station]:
        return iter(self.by_name.values())

    def __len__(self) -> int:
        return len(self.by_name)

    def deployment(self, deployment_id: int) -> Deployment:
        """The one that a result or an entry names."""
        return self._by_id[deployment_id]

    @property
    def covariates(self) -> list[str]:
        """Their headings, in the sheet's order."""
        return list(dict.fromkeys(heading for station in self for heading in station.covariates))

    @property
    def assumed(self) -> list[str]:
        """The deployments whose dates are only those of their files."""
        return [each.name for each in self.deployments if each.dates_assumed]


def _station(name: str, deployments: Sequence[Deployment]) -> Station:
    """A deployment that has no position or time zone takes its station's."""
    placed = next((each for each in deployments if each.latitude is not None), deployments[0])
    time_zone = next((each.time_zone for each in deployments if each.time_zone), None)
    values: dict[str, dict[str | float, str]] = defaultdict(dict)
    completed = []
    for each in deployments:
        for heading, value in each.covariates.items():
            values[heading].setdefault(_meaning(value), value)
        if each.latitude is None:
            each = replace(each, latitude=placed.latitude, longitude=placed.longitude)
        completed.append(replace(each, time_zone=each.time_zone or time_zone))
    covariates = {heading: "; ".join(found.values()) for heading, found in values.items()}
    return Station(name, placed.latitude, placed.longitude, time_zone, covariates, completed)


def _meaning(value: str) -> str | float:
    """What `Beech` and `beech` share, or `12` and `12.0`, as typed on two visits."""
    try:
        return float(value)
    except ValueError:
        return value.casefold()


def _within(moment: str, start: str, end: str) -> bool:
    return start <= moment and moment[: len(end)] <= end


def _at_noon(text: str) -> datetime:
    return datetime.fromisoformat(text if "T" in text else f"{text}T12:00")


def _at_end_of_day(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if "T" in text or moment.year == datetime.max.year else moment + timedelta(1)
