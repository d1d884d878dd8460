"""The ecologist's figures, from the files that show something."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple, Self

import numpy as np

from wildsift.catalog import absences, audits, exports, placements, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.results import Result
from wildsift.ecology import independence, occasions
from wildsift.ecology.effort import Effort, effort_at, working_spans
from wildsift.ecology.independence import Seconds, Since, Spans
from wildsift.ecology.occasions import WHOLE_STUDY, Season, Start
from wildsift.ecology.records import (
    VERIFIED,
    Evidence,
    Trust,
)
from wildsift.ecology.sample import Sample
from wildsift.ecology.sightings import Sighting, by_species_and_station, record_of
from wildsift.ecology.targets import Targets
from wildsift.ecology.trust import notes_on_rule, trust_of
from wildsift.errors import WildsiftError
from wildsift.formats.traps.camtrapr import Record
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.formats.traps.stations import Stations
from wildsift.progress import listed
from wildsift.records import Verdict


@dataclass(frozen=True)
class Rules:
    gap_minutes: float = 30.0  # the most used threshold in the literature
    since: str = Since.LAST_INDEPENDENT  # the rule of camtrapR's own examples
    occasion_days: int = 7
    occasions_from: str = Start.STUDY
    min_effort_days: float | None = None
    covariates: Sequence[str] = ()
    records: str | float = VERIFIED


class Rate(NamedTuple):
    """One species over all stations. `events` follows the chosen rule, and so does the rest."""

    species: str
    events: int
    events_since_last_record: int
    events_since_last_independent: int
    stations: int
    per_100_trap_days: float | None
    share_confirmed: float
    by_hour: list[int]


@dataclass
class Answers:
    """Collects results with `add`, then answers from the records among them.

    An event that is kept but is no record counts once, as the species `unverified`.
    `mismatches` say where the deployments sheet and the files disagree. Each undated file is an
    event, and there may be millions, so only an audit or `keeps_undated` puts them in `evidence`.
    """

    stations: Stations
    rules: Rules
    likenesses: bool
    trust: Trust = field(default_factory=Trust)
    sample: Sample | None = None
    mismatches: list[str] = field(default_factory=list)
    targets: Targets = field(default_factory=Targets)
    season: Season = WHOLE_STUDY
    keeps_undated: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    evidence: dict[str, Evidence] = field(default_factory=lambda: defaultdict(Evidence))
    _files: dict[str, list[Sighting]] = field(default_factory=lambda: defaultdict(list))
    _starts: dict[tuple[tuple[str, str], Since], np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, catalog: Catalog, model: int | None, rules: Rules | None = None) -> Self:
        """An empty collection, by default under the rules that the project remembers."""
        rules = rules or Rules(**settings.ANSWER_RULES.get(catalog))
        likenesses = exports.gives_likenesses(catalog, model)
        stations, sample = placements.stations(catalog), None
        if (audit := audits.latest_of_species(catalog)) is not None:
            sample = Sample.of(catalog, audit, stations, rules.gap_minutes)
        trust = trust_of(catalog, model, rules.records, sample)
        targets = Targets.of(catalog)
        return cls(stations, rules, likenesses, trust, sample, mismatches(catalog), targets)

    def add(self, result: Result) -> Result:
        """Count `result`, and hand it on."""
        if result.verdict is None or result.event is None:
            return result
        if result.captured_at or self.sample or self.keeps_undated:
            self.evidence[result.event].add(result, self.likenesses)
        if result.verdict == Verdict.EMPTY:
            return result
        if why := self.why_left_out(result.captured_at, result.deployment_id):
            self.left_out[why] += 1
            return result
        station = self.stations.deployment(result.deployment_id).station
        self._files[result.event].append(Sighting.of(result, station, self.likenesses))
        return result

    def why_left_out(self, time: str | None, deployment_id: int) -> str | None:
        """Why files of that time and deployment are not counted, if they are not."""
        if time is None:
            return "have no capture time"
        if not self.season.holds(time):
            return "lie outside the season"
        if not self.stations.deployment(deployment_id).works_at(time):
            return "lie outside their camera's working dates"
        return None

    @cached_property
    def _sightings(self) -> dict[tuple[str, str], list[Sighting]]:
        return by_species_and_station(self._files, self.evidence, self.trust)

    def recorded_events(self, key: tuple[str, str]) -> list[str]:
        """The event of each of `seconds[key]`."""
        assert key in self.seconds
        return [each.event for each in self._sightings[key]]

    @cached_property
    def seconds(self) -> dict[tuple[str, str], Seconds]:
        """The time of every record, in order, by species and station."""
        for sightings in self._sightings.values():
            sightings.sort()
        return {
            key: _seconds([each.captured_at for each in self._sightings[key]])
            for key in sorted(self._sightings)
        }

    @cached_property
    def spans(self) -> dict[str, Spans]:
        """For each station, when any of its cameras worked."""
        return {each.name: working_spans(each.deployments, self.season) for each in self.stations}

    @cached_property
    def effort(self) -> list[Effort]:
        return [effort_at(each, self.season) for each in self.stations]

    def starts(self, key: tuple[str, str], since: str | None = None) -> np.ndarray:
        """The records of a species at a station that start an independent event."""
        rule = Since(since or self.rules.since)
        if (key, rule) not in self._starts:
            is_start = independence.independent(
                self.seconds[key], 60 * self.rules.gap_minutes, rule
            )
            self._starts[key, rule] = np.flatnonzero(is_start)
        return self._starts[key, rule]

    def event_starts(self, species: str) -> tuple[Seconds, list[int]]:
        """The time and the deployment's id of each of a species' independent events."""
        keys = [key for key in self.seconds if key[0] == species]
        firsts = [self._sightings[key][start] for key in keys for start in self.starts(key)]
        return _seconds([e.captured_at for e in firsts]), [e.deployment_id for e in firsts]

    def records(self) -> Iterator[Record]:
        """The independent events, by station and species."""
        for key in sorted(self.seconds, key=lambda key: key[::-1]):
            seconds, starts = self.seconds[key], self.starts(key)
            earlier = starts - 1 if self.rules.since == Since.LAST_RECORD else np.roll(starts, 1)
            deltas = (seconds[starts] - seconds[earlier]) * (starts > 0)
            sizes = np.diff(starts, append=len(seconds)).tolist()
            for start, delta, size in zip(starts, deltas, sizes, strict=True):
                sightings = self._sightings[key][start : start + size]
                yield record_of(key[0], sightings, self.evidence, int(delta))

    def guessed_files(self) -> dict[tuple[str, str], dict[str, list[str]]]:
        """For each record's species and first file, its files that nobody has named, by event.

        Unverified events that follow each other are one row, which speaks for those of its guess.
        """
        records = {}
        for key, seconds in self.seconds.items():
            for start, end in pairwise([*self.starts(key), len(seconds)]):
                sightings = self._sightings[key][start:end]
                if key[0] == UNVERIFIED_LABEL:
                    guesses = [self.evidence[each.event].best_guess[0] for each in sightings]
                    sightings = list(compress(sightings, (each == guesses[0] for each in guesses)))
                events = defaultdict(list)
                for each in sightings:
                    if not each.is_labelled:
                        events[each.event].append(each.file)
                records[key[0], sightings[0].file] = dict(events)
        return records

    @cached_property
    def rates(self) -> list[Rate]:
        """The targets first, then other animals from the commonest, and unverified events last."""
        keys = defaultdict(list)
        for key in self.seconds:
            keys[key[0]].append(key)
        rates, trap_days = [], sum(each.trap_days for each in self.effort)
        for species, places in keys.items():
            times, confirmed = [], 0
            for key in places:
                times.append(self.seconds[key][starts := self.starts(key)])
                by_person = [each.is_labelled for each in self._sightings[key]]
                confirmed += int(np.logical_or.reduceat(by_person, starts).sum())
            hours = (np.concatenate(times) // 3600 % 24).astype(int)
            last_record, last_independent = (
                sum(len(self.starts(key, since)) for key in places) for since in Since
            )
            rates.append(
                Rate(
                    species=species,
                    events=len(hours),
                    events_since_last_record=last_record,
                    events_since_last_independent=last_independent,
                    stations=len(places),
                    per_100_trap_days=per_100(len(hours), trap_days),
                    share_confirmed=0 if species == UNVERIFIED_LABEL else confirmed / len(hours),
                    by_hour=np.bincount(hours, minlength=24).tolist(),
                )
            )
        return sorted(rates, key=lambda rate: (self.targets.rank(rate.species), -rate.events))

    @cached_property
    def edges(self) -> dict[str, Seconds]:
        """The bounds of each station's occasions. All stations have equally many."""
        times = {station: [occasions.moments_of(spans)] for station, spans in self.spans.items()}
        for (_, station), seconds in self.seconds.items():
            times[station].append(seconds)
        return occasions.occasion_edges(
            {station: np.concatenate(each) for station, each in times.items()},
            self.rules.occasion_days,
            Start(self.rules.occasions_from),
            self.season,
        )

    @property
    def occasions(self) -> list[str]:
        """Each one's first day, or its number if stations start on their own first days."""
        days = occasions.dates_of(next(iter(self.edges.values()), np.zeros(1)))
        if self.rules.occasions_from == Start.STUDY:
            return days
        return [f"occasion{number}" for number in range(1, len(days) + 1)]

    def occasions_at(self, station: str, seconds: Seconds) -> np.ndarray:
        """The occasion of each of those times at a station, from 1. It is 0 outside them all."""
        edges = self.edges[station]
        return np.searchsorted(edges, seconds, side="right") % len(edges)

    @cached_property
    def occasion_effort(self) -> dict[str, np.ndarray]:
        """Each station's trap-days in each occasion."""
        return {
            station: independence.effort_by_occasion(spans, self.edges[station])
            for station, spans in self.spans.items()
        }

    def history(self, species: str) -> dict[str, np.ndarray]:
        """Each station's detection history. Every record counts, independent or not."""
        return {
            station: occasions.history(
                self.seconds.get((species, station), np.zeros(0)),
                effort,
                self.edges[station],
                self.rules.min_effort_days,
            )
            for station, effort in self.occasion_effort.items()
        }

    def notes_on_files(self) -> list[str]:
        return [
            f"{count:,} files that are not empty {why}, and are not counted."
            for why, count in self.left_out.items()
        ]

    def notes(self) -> list[str]:
        """What a reader must know before using the figures."""
        notes = self.notes_on_files()
        if assumed := self.stations.assumed:
            notes.append(
                f"Effort at {listed(assumed, most=3)} runs from"
                " the first file to the last, which overstates rates; correct the sheet that"
                " `wildsift export --format deployments` writes, and import it."
            )
        notes += notes_on_rule(self.trust.rule)
        for rate in self.rates:
            if rate.species == UNVERIFIED_LABEL:
                notes.append(
                    f"{rate.events:,} events are unverified, and any species may be in them, so"
                    " counts and histories are a minimum. `wildsift audit` estimates the rest."
                )
        return notes


def mismatches(catalog: Catalog) -> list[str]:
    """Where the sheet and the files disagree, and which files are counted though they are away."""
    stored = settings.MISMATCHES.get(catalog)
    found = stored["undecided"] + stored["warnings"]
    if away := absences.away(catalog):
        folder = PurePosixPath(min(away)).parent
        found.append(
            f"{len(away):,} files are no longer in the source folder, such as those of {folder}."
            " Their records still count; `wildsift run --forget FOLDER` drops them."
        )
    return [f"Warning: {each}" for each in found]


def require_decided(catalog: Catalog) -> None:
    """Raise `WildsiftError` if there are files of which the station or the time is not known."""
    if undecided := settings.MISMATCHES.get(catalog)["undecided"]:
        raise WildsiftError(f"No table was written. {' '.join(undecided)}")


def per_100(events: float, trap_days: float) -> float | None:
    return 100 * events / trap_days if trap_days else None


def _seconds(times: list[str]) -> Seconds:
    return np.array(times, "datetime64[s]").astype(np.float64)
