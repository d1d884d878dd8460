"""Which files show a species, or may."""

from collections.abc import Collection
from dataclasses import dataclass

from wildsift.catalog import results, species_events
from wildsift.catalog.database import Catalog
from wildsift.catalog.results import Result
from wildsift.catalog.species import SpeciesList
from wildsift.names import Subject, subject
from wildsift.records import PEOPLES_SOURCES, Status, Verdict


@dataclass(frozen=True)
class _Search:
    """How far the model's names are believed in a search for `species`.

    It `is_misnamed` if the model calls most labelled ones something else, as one that does not know
    a nyala calls it an impala. It `is_unheard_of` if people have labelled only other species.
    """

    species: str
    is_misnamed: bool
    is_unheard_of: bool

    def leaves_open(self, guess: str | None) -> bool:
        """Whether an animal with that guess may be of the species, though it is not named so."""
        return not self.is_unheard_of and (self.is_misnamed or not _is_species(guess))

    def takes(self, result: Result) -> bool:
        if result.status != Status.OK or result.verdict == Verdict.EMPTY:
            return False
        if result.label_source in PEOPLES_SOURCES:
            return _is_labelled(result, self.species)
        if _is_named(result.label, self.species):
            return True
        if result.has_person or self.is_unheard_of:
            return False
        is_crop = result.captured_at is None
        return is_crop or (result.verdict == Verdict.OCCUPIED and self.leaves_open(result.label))


def files_showing(
    catalog: Catalog, model: int, species: str, near: Collection[str] | None = None
) -> list[Result]:
    """The files that people say show the species, and those unlabelled that may.

    With `near`, they are only those in the events of those paths.
    """
    listed = SpeciesList(catalog)
    labelled_events = species_events.labelled(catalog, species)
    search = _search(catalog, model, species, labelled_events, listed)
    if near is None:
        now = listed.guesses()
        guesses = species_events.guesses(catalog, model)
        named = [guess for guess in guesses if _is_named(now[guess], species)]
        vague = [guess for guess in guesses if search.leaves_open(now[guess])]
        events = {*labelled_events, *species_events.guessed(catalog, model, named, vague)}
    else:
        events = set(species_events.of_files(catalog, near))
    return list(filter(search.takes, results.of_events(catalog, model, events)))


def _search(
    catalog: Catalog, model: int, species: str, labelled_events: list[str], listed: SpeciesList
) -> _Search:
    said = results.of_events(catalog, model, labelled_events)
    labelled = {each.file for each in said if _is_labelled(each, species)}
    agrees = [
        _is_named(guess.label, species)
        for guess in results.of_events(catalog, model, labelled_events, labelled=False)
        if guess.file in labelled and _is_species(guess.label)
    ]
    return _Search(
        species,
        is_misnamed=sum(agrees) < len(agrees) / 2,
        is_unheard_of=not labelled and any(map(_is_species, listed.in_use)),
    )


def _is_labelled(result: Result, species: str) -> bool:
    is_agreed = result.label_source in PEOPLES_SOURCES and result.verdict == Verdict.OCCUPIED
    return is_agreed and result.status == Status.OK and _is_named(result.label, species)


def _is_named(label: str | None, species: str) -> bool:
    return species in (label or "").split("; ")


def _is_species(label: str | None) -> bool:
    return label is not None and label != Subject.ANIMAL and subject(label) is Subject.ANIMAL
