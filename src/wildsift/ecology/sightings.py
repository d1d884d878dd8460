"""The files that are not empty, sorted into each species' records at each station."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wildsift.catalog.results import Result
from wildsift.ecology.records import Evidence, Standing, Trust, decide, guessed_names, names_in
from wildsift.formats.details import joined, total_count
from wildsift.formats.traps.camtrapr import Record
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.records import PEOPLES_SOURCES, Observation, Verdict


class Sighting(NamedTuple):
    """A file that is not empty. `names` are people's if it `is_labelled`, or else the model's.

    `score` is the model's for the species that the file is a record of, over its whole event.
    """

    captured_at: str
    file: str
    camera: str
    station: str
    event: str
    is_labelled: bool
    names: frozenset[str]
    observations: tuple[Observation, ...]
    deployment_id: int
    score: float | None = None

    @classmethod
    def of(cls, result: Result, station: str, likenesses: bool) -> "Sighting":
        assert result.captured_at and result.event
        is_labelled = result.label_source in PEOPLES_SOURCES
        if is_labelled:
            names = names_in(result.label if result.verdict == Verdict.OCCUPIED else None)
        else:
            names = guessed_names(result, likenesses)
        return cls(
            result.captured_at,
            result.file,
            result.camera,
            station,
            result.event,
            is_labelled,
            names,
            result.observations,
            result.deployment_id,
        )


def by_species_and_station(
    files_of_events: Mapping[str, list[Sighting]], evidence: Mapping[str, Evidence], trust: Trust
) -> dict[tuple[str, str], list[Sighting]]:
    """The files of each species' records at each station. Unverified events are one species."""
    found: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for event, files in files_of_events.items():
        standing, records = decide(evidence[event], trust)
        if standing is Standing.UNVERIFIED:
            # All take the first one's time, so that a long event counts once.
            first = min(files)
            found[UNVERIFIED_LABEL, first.station] += [
                Sighting(first.captured_at, *each[1:]) for each in files
            ]
        by_person = standing is Standing.PERSON
        for species in set(records.values()):
            names = {name for name in records if records[name] == species}
            score = None if by_person else max(evidence[event].guesses[name] for name in names)
            for each in files:
                if each.is_labelled == by_person and each.names & names:
                    counted = each if by_person else each._replace(score=score)
                    found[species, each.station].append(counted)
    return found


def record_of(
    species: str, files: Sequence[Sighting], evidence: Mapping[str, Evidence], delta_seconds: int
) -> Record:
    """One independent event, from its files in time order."""
    first = files[0]
    by_person = species != UNVERIFIED_LABEL and any(each.is_labelled for each in files)
    guess, score = None, None
    if species == UNVERIFIED_LABEL:
        guess, score = evidence[first.event].best_guess
    elif not by_person:
        guess, score = species, max(each.score or 0 for each in files)
    observed = {
        each.file: own
        for each in files
        if each.observations
        and (own := [said for said in each.observations if said.name == species])
    }
    counts = {file: total_count(own) for file, own in observed.items()}
    fullest = max(counts, key=lambda file: counts[file] or 0, default=None)
    return Record(
        station=first.station,
        camera=first.camera,
        species=species,
        captured_at=first.captured_at,
        delta_seconds=delta_seconds,
        file=first.file,
        file_count=len(files),
        animals=counts[fullest] if fullest else None,
        by_person=by_person,
        score=score,
        details=joined(said.details for own in observed.values() for said in own),
        labelled_file=fullest,
        guess=guess,
    )
