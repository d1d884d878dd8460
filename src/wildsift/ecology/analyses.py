"""The usual analyses of a study's records: rates, activity, overlap and occupancy."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wildsift.ecology import occupancy_models
from wildsift.ecology.activity import Activity, Curve, Floats, Overlap, overlap
from wildsift.ecology.answers import Answers
from wildsift.ecology.covariates import Covariate, UnusableCovariate, covariate
from wildsift.ecology.independence import DAY_SECONDS, Seconds
from wildsift.ecology.occupancy import Counts
from wildsift.ecology.occupancy_models import Model
from wildsift.ecology.rate_intervals import (
    FEWEST_STATIONS_FOR_AREA,
    Interval,
    stands_for_area,
    station_rate,
    study_rate,
)
from wildsift.ecology.records import is_a_name
from wildsift.ecology.sun import sun_hours
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.progress import listed
from wildsift.records import Values

MIN_EVENTS_FOR_ACTIVITY = 10
ROUGH_BELOW_EVENTS = 50
MAX_SPECIES_FOR_ACTIVITY = 50  # each is compared with every other
MAX_COVARIATES = 20
LONG_SEASON_DAYS = 180


class Clock(StrEnum):
    CLOCK = "clock"
    SUN = "sun"


class DailyPatterns(NamedTuple):
    """By one clock, for the species that have enough events. A pair is in the species' order."""

    hours: dict[str, Floats]
    curves: dict[str, Curve]
    overlaps: dict[tuple[str, str], Overlap]


class Analyses:
    """Each is computed when it is first asked for, of all species or the first `limit`.

    A species' figures do not depend on which others are analysed.
    """

    def __init__(self, answers: Answers, limit: int | None = None) -> None:
        self.answers = answers
        names = [rate.species for rate in answers.rates if rate.species != UNVERIFIED_LABEL]
        self.all_species = list(filter(is_a_name, names))
        self.species = self.all_species[:limit]

    def events_by_station(self, species: str) -> dict[str, int]:
        found = self.answers
        keys = ((species, station.name) for station in found.stations)
        return {key[1]: len(found.starts(key)) if key in found.seconds else 0 for key in keys}

    def station_rates(self, species: str) -> dict[str, Interval | None]:
        events = self.events_by_station(species)
        return {
            e.station: station_rate(events[e.station], e.trap_days) for e in self.answers.effort
        }

    @cached_property
    def study_rates(self) -> dict[str, Interval | None]:
        """For every row of the answers' `rates`."""
        trap_days = self._trap_days
        return {
            species: study_rate(np.array([*self.events_by_station(species).values()]), trap_days)
            for species, *_ in self.answers.rates
        }

    @property
    def _trap_days(self) -> Values:
        return np.array([each.trap_days for each in self.answers.effort])

    @property
    def rates_stand_for_area(self) -> bool:
        """Whether the intervals of `study_rates` allow for the differences between stations."""
        return stands_for_area(self._trap_days)

    def rate_notes(self) -> list[str]:
        if self.rates_stand_for_area or not any(self.study_rates.values()):
            return []
        return [
            f"With under {FEWEST_STATIONS_FOR_AREA} stations, the rates' intervals hold for these"
            " stations only. The rate over the whole area is far less certain."
        ]

    @cached_property
    def patterns(self) -> dict[Clock, DailyPatterns]:
        return {clock: self._patterns(clock) for clock in Clock}

    def _patterns(self, clock: Clock) -> DailyPatterns:
        activities = {
            species: Activity(hours[clock], seed=zlib.crc32(species.encode()))
            for species, hours in self._hours.items()
            if len(hours[clock]) >= MIN_EVENTS_FOR_ACTIVITY
        }
        return DailyPatterns(
            {species: each.hours for species, each in activities.items()},
            {species: each.curve for species, each in activities.items()},
            {(a, b): overlap(activities[a], activities[b]) for a, b in combinations(activities, 2)},
        )

    @cached_property
    def _hours(self) -> dict[str, dict[Clock, Floats]]:
        found = {}
        for species in self.species[:MAX_SPECIES_FOR_ACTIVITY]:
            seconds, deployment_ids = self.answers.event_starts(species)
            by_sun = self._sun_hours(seconds, deployment_ids)
            found[species] = {
                Clock.CLOCK: seconds % DAY_SECONDS / 3600,
                Clock.SUN: by_sun[~np.isnan(by_sun)],
            }
        return found

    def _sun_hours(self, seconds: Seconds, deployment_ids: Sequence[int]) -> Floats:
        places = np.array([self._places[each] for each in deployment_ids], float)
        offsets, latitudes, longitudes = places.T
        return sun_hours(seconds - offsets, latitudes, longitudes)

    @cached_property
    def _places(self) -> dict[int, tuple[float | None, ...]]:
        """Each deployment's offset from UTC in seconds, latitude and longitude."""
        return {
            each.id: (
                each.utc_offset().utcoffset(None).total_seconds() if each.time_zone else None,
                each.latitude,
                each.longitude,
            )
            for each in self.answers.stations.deployments
        }

    @cached_property
    def covariates(self) -> dict[str, Covariate]:
        """Those that a model can take: the ones that the rules name, then the sheet's first."""
        return {key: each for key, each in self._headings.items() if isinstance(each, Covariate)}

    @property
    def unusable(self) -> dict[str, str]:
        """The other covariates, each with the reason."""
        return {key: each for key, each in self._headings.items() if isinstance(each, str)}

    @cached_property
    def _headings(self) -> dict[str, Covariate | str]:
        stations = self.answers.stations
        found: dict[str, Covariate | str] = {}
        named = [each for each in self.answers.rules.covariates if each in stations.covariates]
        for heading in dict.fromkeys([*named, *stations.covariates]):
            if sum(isinstance(each, Covariate) for each in found.values()) == MAX_COVARIATES:
                found[heading] = f"only {MAX_COVARIATES} are"
                continue
            try:
                cells = [station.covariates.get(heading, "") for station in stations]
                found[heading] = covariate(heading, cells)
            except UnusableCovariate as why:
                found[heading] = str(why)
        return found

    @cached_property
    def occupancy(self) -> dict[str, list[Model]]:
        """The constant model first, then one for each covariate, then that of the rules."""
        sets = [[each] for each in self.covariates.values()]
        together = self.answers.rules.covariates
        if len(together) > 1 and set(together) <= set(self.covariates):
            sets.append([self.covariates[each] for each in together])
        return {
            species: occupancy_models.models(self._counts(species), sets)
            for species in self.species
        }

    def _counts(self, species: str) -> Counts:
        return Counts.of(np.array([*self.answers.history(species).values()]))

    def activity_notes(self) -> list[str]:
        """What the curves leave out, and which are rough."""
        counts = {species: len(hours[Clock.CLOCK]) for species, hours in self._hours.items()}
        few = [species for species, count in counts.items() if count < MIN_EVENTS_FOR_ACTIVITY]
        drawn = [species for species in counts if species not in few]
        notes = []
        if few:
            notes.append(
                f"With under {MIN_EVENTS_FOR_ACTIVITY} events there is no activity curve or overlap"
                f" for {listed(few)}."
            )
        if rough := [species for species in drawn if counts[species] < ROUGH_BELOW_EVENTS]:
            notes.append(
                f"Activity and overlap are rough for {listed(rough)}, with under"
                f" {ROUGH_BELOW_EVENTS} events."
            )
        if len(self.species) > MAX_SPECIES_FOR_ACTIVITY:
            notes.append(f"Activity is estimated for the first {MAX_SPECIES_FOR_ACTIVITY} species.")
        if lost := sum(counts[each] - len(self._hours[each][Clock.SUN]) for each in drawn):
            notes.append(
                f"Sun time leaves out {lost:,} events. It needs a station's position and time zone,"
                " and a day on which the sun rises and sets."
            )
        return notes

    def occupancy_notes(self) -> list[str]:
        """What holds for every species. Each model has its own warnings too."""
        if not any(models[0].psi for models in self.occupancy.values()):
            return []
        unfitted = [
            f"The covariate {heading} is not fitted, because {why}."
            for heading, why in self.unusable.items()
        ]
        return unfitted + self.doubts

    @cached_property
    def doubts(self) -> list[str]:
        """Why none of this study's occupancy models may be taken at its word."""
        notes = []
        if self.answers.stations.assumed:
            notes.append(
                "Occupancy is overstated without the cameras' true dates: a station that saw"
                " nothing has no occasions."
            )
        if any(rate.species == UNVERIFIED_LABEL for rate in self.answers.rates):
            notes.append("Unverified events count as no detection, which may understate p and psi.")
        lengths = [np.ptp(spans) for spans in self.answers.spans.values() if len(spans)]
        longest = max(lengths, default=0) / DAY_SECONDS
        if longest > LONG_SEASON_DAYS:
            notes.append(
                f"Occupancy assumes that no station changed over up to {longest:,.0f}"
                " days. Choose one season with `wildsift answers --from DATE --to DATE`."
            )
        return notes

    def warnings(self) -> list[str]:
        """Those of the constant models, each once, with the species that it concerns."""
        concerned = defaultdict(list)
        for species, models in self.occupancy.items():
            for warning in models[0].warnings:
                concerned[warning].append(species)
        return [f"Occupancy of {listed(names)}. {text}" for text, names in concerned.items()]
