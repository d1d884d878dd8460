"""The events that show a species, and who people say is in each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from wildsift.catalog import coats, events, placements, settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.formats.details import individuals_in, total_count
from wildsift.identify.showing import files_showing
from wildsift.intake.ingest import ensure_hashed
from wildsift.names import Subject, check_name, subject
from wildsift.records import PEOPLES_SOURCES
from wildsift.results.table import judged_root

OTHER_FLANK = {"left": "right", "right": "left"}
PAIRED_SECONDS = 60  # the clocks of two cameras at a station are seldom set closer


class Shot(NamedTuple):
    """A file of a sighting. `flank` is `left`, `right` or blank. `said` are people's species."""

    path: str
    file_id: int
    content_hash: str
    flank: str
    said: tuple[str, ...]


@dataclass(eq=False)
class Sighting:
    """The files of one event that have the same `individuals`, who are none until it is named.

    `animals` is the most that a person counted. `company` has the sightings of the same moment:
    the rest of its event, and what the station's other cameras saw.
    """

    event: str
    camera: str
    station: str
    individuals: tuple[str, ...]
    animals: int = 1
    shots: list[Shot] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    company: list["Sighting"] = field(default_factory=list, repr=False)

    @property
    def key(self) -> str:
        return self.shots[0].path

    @property
    def flank(self) -> str:
        flanks = {shot.flank for shot in self.shots} - {""}
        return flanks.pop() if len(flanks) == 1 else ""

    @property
    def is_ambiguous(self) -> bool:
        """Whether the coat in its pictures may be another's than its name says."""
        return len(self.individuals) > 1 or (bool(self.individuals) and self.animals > 1)


def are_comparable(flank: str, other: str) -> bool:
    return OTHER_FLANK.get(flank) != other


def choose_species(catalog: Catalog, wanted: str | None) -> list[str]:
    """The one named; else those with individuals; else what the project finds or has labelled."""
    listed = SpeciesList(catalog)
    if wanted is not None:
        return [check_name(listed.spelling(wanted))]
    named = [species for species, name in coats.individuals(catalog) if individuals_in(name)]
    if known := named + [listed.spelling(each) for each in coats.species_matched(catalog)]:
        return sorted(set(known))
    labelled = [name for name in listed.in_use if subject(name) is Subject.ANIMAL]
    for choices in (settings.FIND.get(catalog), labelled):
        if len(choices) == 1:
            return [listed.spelling(choices[0])]
    example = f", such as {', '.join(labelled[:5])}" if labelled else ""
    raise WildsiftError(f"No individual is named yet; say which --species to identify{example}.")


def one_species(catalog: Catalog, wanted: str | None) -> str:
    if len(names := choose_species(catalog, wanted)) > 1:
        raise WildsiftError(f"Say which species you mean: {' or '.join(names)}.")
    return names[0]


def read_sightings(
    catalog: Catalog, species: str, *, may_read: bool = False, near: Collection[str] | None = None
) -> list[Sighting]:
    """In order of camera and time: all, or those in the events of the paths in `near`.

    Files not yet read are left out unless `may_read`.
    """
    _, model = judged_root(catalog, catalog.project)
    shown = files_showing(catalog, model, species, near)
    shown.sort(key=lambda result: (result.camera, result.captured_at or "", result.file))
    if may_read:  # imported results come without reading the files
        wanted = sorted({result.event for result in shown if result.event})
        ensure_hashed(catalog, events.unhashed(catalog, wanted))
    stations = placements.stations(catalog)
    keys = coats.picture_keys(catalog, [result.file for result in shown])
    found: dict[tuple[str, tuple[str, ...]], Sighting] = {}
    for result in shown:
        if result.file not in keys or result.event is None:
            continue
        said = [each for each in result.observations if each.name == species]
        names = tuple(sorted({n for each in said for n in individuals_in(each.details.individual)}))
        station = stations.deployment(result.deployment_id).station
        new = Sighting(result.event, result.camera, station, names)
        sighting = found.setdefault((result.event, names), new)
        flanks = {each.details.flank for each in said} & OTHER_FLANK.keys()
        flank = flanks.pop() if len(flanks) == 1 else ""
        is_guess = result.label_source not in PEOPLES_SOURCES
        called = () if is_guess else tuple(str(result.label).split("; "))
        sighting.shots.append(Shot(result.file, *keys[result.file], flank, called))
        sighting.times += [result.captured_at] if result.captured_at else []
        sighting.animals = max(sighting.animals, len(said), total_count(said) or 1)
    _find_company(list(found.values()))
    return list(found.values())


def _find_company(sightings: Sequence[Sighting]) -> None:
    by_event, by_station = defaultdict(list), defaultdict(list)
    for each in sightings:
        by_event[each.event].append(each)
        if each.times:
            by_station[each.station].append(each)
    for each in sightings:
        each.company += [other for other in by_event[each.event] if other is not each]
    for seen in by_station.values():
        seen.sort(key=lambda each: each.times[0])
        for at, each in enumerate(seen):
            for other in _starting_by(seen[at + 1 :], each.times[-1]):
                if other.camera != each.camera:
                    each.company.append(other)
                    other.company.append(each)


def _starting_by(later: Iterable[Sighting], end: str) -> Iterable[Sighting]:
    for each in later:
        gap = datetime.fromisoformat(each.times[0]) - datetime.fromisoformat(end)
        if gap.total_seconds() > PAIRED_SECONDS:
            return
        yield each
