"""Show and edit a project's species list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wildsift.catalog import changes, labels, settings, species
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.names import (
    Subject,
    check_name,
    class_key,
    class_name,
    near_misses,
    species_key,
    subject,
)
from wildsift.records import EMPTY_LABEL
from wildsift.review.history import cut_short

MAX_SYNONYMS = 100


@dataclass(frozen=True)
class Species:
    """`events` counts those labelled with it. The names `near` it may be slips for it."""

    name: str
    scientific_name: str | None
    synonyms: list[str]
    kind: Subject
    events: int
    near: list[str]


@dataclass(frozen=True)
class Renamed:
    """`merged` says that the project had the `new` name already."""

    old: str
    new: str
    files: int
    merged: bool
    change: int


def described(catalog: Catalog, event_counts: Mapping[str, int]) -> list[Species]:
    """The list, with the commonest first."""
    listed = SpeciesList(catalog)
    near = near_misses(tuple(listed.in_use))
    found = [
        Species(
            name=name,
            scientific_name=listed.scientific_names.get(name),
            synonyms=listed.synonyms_of(name),
            kind=subject(name),
            events=event_counts.get(name, 0),
            near=[other for pair in near if name in pair for other in pair if other != name],
        )
        for name in listed.names
    ]
    return sorted(found, key=lambda each: -each.events)


def expected(catalog: Catalog) -> list[str]:
    """The names given to `run --species`, in their order, and spelt as their labels would be."""
    listed = SpeciesList(catalog)
    # The first is set as a run starts, so it serves while that run's first results are reviewed.
    given = settings.NEXT_CHOICES.get(catalog)["species"]
    given = given or settings.RESULTS_CHOICES.get(catalog)["species"]
    return list(dict.fromkeys(map(listed.spelling, given)))


def rename(catalog: Catalog, old: str, new: str, tab: str) -> Renamed:
    """Give every label of one name another, and make the old one its synonym."""
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        listed, before = SpeciesList(catalog), species.entries(catalog)
        old = _listed(listed, old)
        if old == EMPTY_LABEL:
            raise WildsiftError("`empty` cannot be renamed; label its events in review instead.")
        # A synonym or another spelling of the old name takes its place.
        new = check_name(class_name(new) if listed.find(new) == old else listed.spelling(new))
        if new == old:
            raise WildsiftError(f"It is called '{old}' already; give another name.")
        merged = new in listed.in_use
        change = changes.add(catalog, tab, f"{'merge' if merged else 'rename'} of {old} to {new}")
        pictures = labels.standing(catalog, species.pictures_named(catalog, old))
        wanted = {key: _renamed([*marks.values()], old, new) for key, marks in pictures.items()}
        changes.set_marks(catalog, change, wanted, changes.RENAME)
        _pass_on(catalog, listed, old, new)
        _keep_sensitive(catalog, listed, old, new)
        changes.keep_names(catalog, change, before)
    return Renamed(old, new, len(wanted), merged, change)


def rename_cut_short(catalog: Catalog, old: str, new: str) -> Renamed | None:
    """This rename, if a command made it and was stopped before it had written the tables."""
    listed, change = SpeciesList(catalog), cut_short(catalog)
    name = listed.find(new)
    if change is None or name is None or listed.find(old) != name:
        return None
    kind, _, names = change["summary"].partition(" of ")
    if kind not in ("merge", "rename") or not names.endswith(f" to {name}") or name != new:
        return None
    return Renamed(old, name, change["files"], kind == "merge", change["id"])


def define(
    catalog: Catalog,
    name: str,
    scientific_name: str | None,
    synonyms: Sequence[str] | None,
    tab: str,
) -> int:
    """Add a species, or set its scientific name and synonyms. None leaves one as it is."""
    if scientific_name is None and synonyms is None:
        raise WildsiftError("Give a scientific name, synonyms or both.")
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        listed, before = SpeciesList(catalog), species.entries(catalog)
        name = check_name(listed.spelling(name))
        change = changes.add(catalog, tab, f"names of {name}")
        if scientific_name is not None:
            scientific_name = " ".join(scientific_name.split())
            species.set_scientific_name(
                catalog, name, scientific_name and check_name(scientific_name)
            )
        if synonyms is not None:
            species.set_synonyms(catalog, name, _checked_synonyms(listed, name, synonyms))
        changes.keep_names(catalog, change, before)
    return change


def _listed(listed: SpeciesList, text: str) -> str:
    if text in listed.in_use:  # survey classes may differ in their case alone
        return text
    if name := listed.find(text):
        return name
    known = ", ".join(listed.names[:20]) or "none yet"
    raise WildsiftError(f"The project has no species '{text}'; its names are: {known}.")


def _renamed(marks: list[labels.Mark], old: str, new: str) -> list[labels.Mark]:
    """A file that still has an animal is not empty too."""
    marks = [mark._replace(name=new) if mark.name == old else mark for mark in marks]
    seeing = {mark.observer for mark in marks if mark.name != EMPTY_LABEL}
    return labels.combined(
        mark for mark in marks if mark.name != EMPTY_LABEL or mark.observer not in seeing
    )


def _pass_on(catalog: Catalog, listed: SpeciesList, old: str, new: str) -> None:
    """Hand a name's synonyms and scientific name to the one that replaces it."""
    synonyms = [*listed.synonyms_of(new), old, *listed.synonyms_of(old)]
    species.set_synonyms(catalog, old, [])
    if new != EMPTY_LABEL:  # or a later animal of that name would be called empty
        others = (each for each in synonyms if species_key(each) != species_key(new))
        species.set_synonyms(catalog, new, others)
    scientific_names = listed.scientific_names
    species.set_scientific_name(catalog, old, "")
    if new != EMPTY_LABEL and new not in scientific_names:
        species.set_scientific_name(catalog, new, scientific_names.get(old, ""))


def _keep_sensitive(catalog: Catalog, listed: SpeciesList, old: str, new: str) -> None:
    """A sensitive species stays so under both names, whatever becomes of its synonyms."""
    stored = settings.SENSITIVE.get(catalog)
    keys = [class_key(listed.find(name) or name) for name in stored["species"]]
    is_sensitive = any(f" {key} " in f" {class_key(old)} " for key in keys)
    if is_sensitive and new != EMPTY_LABEL and new not in stored["species"]:
        stored["species"].append(new)
        settings.SENSITIVE.set(catalog, stored)


def _checked_synonyms(listed: SpeciesList, name: str, given: Sequence[str]) -> list[str]:
    if len(given) > MAX_SYNONYMS:
        raise WildsiftError(f"Give a species at most {MAX_SYNONYMS} synonyms.")
    synonyms = [check_name(class_name(each)) for each in given if each.strip()]
    for synonym in synonyms:
        if (other := listed.find(synonym)) not in (None, name):
            raise WildsiftError(
                f"'{synonym}' already means {other}; rename {other} to {name} to merge them."
            )
    return [each for each in synonyms if species_key(each) != species_key(name)]
