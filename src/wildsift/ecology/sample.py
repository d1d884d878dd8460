"""An audit's random sample, laid over the project's events as they are now."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from wildsift.catalog import audits
from wildsift.catalog.audits import EventSpan, Stratum
from wildsift.catalog.database import Catalog
from wildsift.ecology.records import Evidence
from wildsift.formats.traps.stations import Stations

MAX_RUN_EVENTS = 12  # or a time-lapse camera's whole season would be one check


def runs_of(events: Iterable[EventSpan], stations: Stations, gap_minutes: float) -> list[list[str]]:
    """The events of each station, in runs that are at least the gap apart.

    How many independent events a run holds depends on no label outside it. So runs are drawn whole.
    """
    runs: list[list[str]] = []
    open_runs: dict[str, tuple[list[str], datetime]] = {}
    # Even with no gap, events of the same second are not independent.
    gap = max(timedelta(minutes=gap_minutes), timedelta(milliseconds=1))
    for event in sorted(events, key=lambda each: (each.starts_at or "", each.name)):
        if not (event.starts_at and event.ends_at):
            runs.append([event.name])
            continue
        start, end = map(datetime.fromisoformat, (event.starts_at, event.ends_at))
        station = stations.deployment(event.deployment_id).station
        run, last = open_runs.get(station, ([], start))
        if not 0 < len(run) < MAX_RUN_EVENTS or start - last >= gap:
            runs.append(run := [])
        run.append(event.name)
        open_runs[station] = run, max(last, end)
    return runs


class Unit(NamedTuple):
    """What was one run when the audit was drawn. `place` is None unless it is in the sample."""

    number: int
    stratum: int
    place: int | None
    unseen_by: str | None
    events: list[str]


@dataclass
class Sample:
    """`units` has all that could be drawn. An event belongs to the unit of its first file."""

    audit: int
    spans: dict[str, EventSpan]
    runs: list[list[str]]
    strata: dict[int, Stratum]
    units: list[Unit]
    _counted: set[str] | None = None

    @classmethod
    def of(cls, catalog: Catalog, audit: int, stations: Stations, gap_minutes: float) -> "Sample":
        spans = {each.name: each for each in audits.event_spans(catalog)}
        runs = runs_of(spans.values(), stations, gap_minutes)
        by_file = {each.first_file: name for name, each in spans.items()}
        units = []
        for number, stratum, place, unseen_by, files in audits.units(catalog, audit):
            if events := [by_file[file] for file in files if file in by_file]:
                units.append(Unit(number, stratum, place, unseen_by, events))
        return cls(audit, spans, runs, audits.strata(catalog, audit), units)

    @cached_property
    def drawn(self) -> list[Unit]:
        """In the order drawn."""
        return sorted((u for u in self.units if u.place is not None), key=lambda u: u.place or 0)

    @cached_property
    def is_undated(self) -> bool:
        """Without any times there are no independent events, so each event counts by itself."""
        return not any(span.starts_at for span in self.spans.values())

    def counted_events(self, why_left_out: Callable[[str | None, int], str | None]) -> set[str]:
        """Those that the tables count, by their times. It asks only once."""
        if self._counted is None:
            self._counted = {
                name
                for name, span in self.spans.items()
                if self.is_undated
                or not why_left_out(span.starts_at, span.deployment_id)
                or not why_left_out(span.ends_at, span.deployment_id)
            }
        return self._counted

    @cached_property
    def _run_of(self) -> dict[str, list[str]]:
        return {event: run for run in self.runs for event in run}

    def to_check(self, unit: Unit) -> list[str]:
        """Its events, and any that have joined their runs since, in time order."""
        runs = (self._run_of[event] for event in unit.events)
        return list(dict.fromkeys(event for run in runs for event in run))

    @cached_property
    def events_to_check(self) -> list[str]:
        return list(dict.fromkeys(event for unit in self.drawn for event in self.to_check(unit)))

    def checked(self, evidence: Mapping[str, Evidence]) -> list[Unit]:
        """Those before the first that is not all labelled: who skips hard ones biases a sample."""

        def is_done(unit: Unit) -> bool:
            return all(evidence[event].is_settled for event in self.to_check(unit))

        return list(takewhile(is_done, self.drawn))

    def weights(self, checked: Iterable[Unit]) -> dict[int, float]:
        """By stratum, how many units each of those that were checked stands for."""
        sizes = Counter(unit.stratum for unit in self.units)
        done = Counter(unit.stratum for unit in checked)
        return {stratum: sizes[stratum] / count for stratum, count in done.items()}

    def outside(self, is_wanted: Callable[[str], bool]) -> list[list[str]]:
        """The wanted events that could not be drawn, such as those of a new card, by run."""
        inside = {event for unit in self.units for event in unit.events}
        runs = ([e for e in run if e not in inside and is_wanted(e)] for run in self.runs)
        return [run for run in runs if run]
