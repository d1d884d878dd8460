"""What a person decides about individuals. Each call is one change, which can be undone."""

import itertools
from collections.abc import Iterable, Sequence

from wildsift.catalog import changes, coats, labels, settings, species
from wildsift.catalog.database import Catalog
from wildsift.catalog.labels import Mark
from wildsift.errors import WildsiftError
from wildsift.formats.details import individuals_in
from wildsift.identify.register import Register
from wildsift.identify.sightings import OTHER_FLANK, Sighting

MAX_NAME_CHARACTERS = 100


def next_name(catalog: Catalog, species_name: str) -> str:
    """Such as L007. A name that was merged away is not given again, as notes may still use it."""
    cells = (cell for _, cell in coats.individuals(catalog, ever=True))
    taken = {name.casefold() for cell in cells for name in individuals_in(cell)}
    names = (f"{species_name[0].upper()}{number:03}" for number in itertools.count(1))
    return next(name for name in names if name.casefold() not in taken)


def confirm(
    catalog: Catalog, species_name: str, file: str, other: str | None, flank: str, tab: str
) -> tuple[int, str]:
    """Say that the unnamed animal in `file` is the one in `other`, or without that a new one.

    If `other` has no name either, both get a new one. Returns the change and the name.
    """
    if flank not in ("", *OTHER_FLANK):
        raise WildsiftError("A flank is left or right.")
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        register = Register(catalog, species_name, near=[file, other or file])
        sighting = register.sighting_of(file)
        match = register.sighting_of(other) if other else None
        if sighting.individuals:
            raise WildsiftError(f"{file} has been named meanwhile; reload the page.")
        if match and len(match.individuals) > 1:
            raise WildsiftError(f"{other} shows several individuals; name this one in Events.")
        is_known = match is not None and bool(match.individuals)
        name = match.individuals[0] if match and is_known else next_name(catalog, species_name)
        change = changes.add(catalog, tab, f"individual {name} for {file}")
        wanted = _named(catalog, sighting, species_name, name, flank)
        if match and not is_known:
            is_opposite = match in sighting.company
            wanted |= _named(catalog, match, species_name, name, "" if is_opposite else flank)
        changes.set_marks(catalog, change, wanted, changes.IDENTIFY)
    return change, name


def reject(catalog: Catalog, species_name: str, file: str, other: str, tab: str) -> int:
    """Say that the animal in `file` is not the one in `other`, so that it is not proposed again."""
    with catalog:
        change = changes.add(catalog, tab, f"rejection of {other} as a match for {file}")
        register = Register(catalog, species_name, near=[file, other])
        one, another = (register.sighting_of(path).shots[0] for path in (file, other))
        coats.reject(catalog, change, one.content_hash, another.content_hash)
    return change


def rename(catalog: Catalog, species_name: str, old: str, new: str, tab: str) -> int:
    """Give an individual another name. If that is another's, the two become one."""
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        names = _names(catalog, species_name, having=old)
        new = _spelt(new, names - {old})
        if new == old:
            raise WildsiftError(f"It is called '{old}' already; give another name.")
        change = changes.add(
            catalog, tab, f"{'merge' if new in names else 'rename'} of {old} to {new}"
        )
        pictures = species.pictures_named(catalog, species_name)
        _replace(catalog, change, pictures, species_name, old, new)
    return change


def split(
    catalog: Catalog, species_name: str, old: str, files: Sequence[str], new: str | None, tab: str
) -> int:
    """Give the events of some of an individual's files to another, or with None to nobody."""
    with catalog:
        catalog.execute("BEGIN IMMEDIATE")
        names = _names(catalog, species_name, having=old)
        register = Register(catalog, species_name, near=files)
        sightings = {register.sighting_of(file) for file in files}
        if not sightings or any(old not in each.individuals for each in sightings):
            raise WildsiftError(f"Choose sightings of {old} to split off.")
        if new is not None and (new := _spelt(new, names)) == old:
            raise WildsiftError(f"They are called '{old}' already; give another name.")
        summary = f"split of {len(sightings):,} of {old}'s events to {new or 'nobody'}"
        change = changes.add(catalog, tab, summary)
        pictures = [shot.content_hash for each in sightings for shot in each.shots]
        _replace(catalog, change, pictures, species_name, old, new or "")
    return change


def _names(catalog: Catalog, species_name: str, having: str) -> set[str]:
    cells = [cell for of, cell in coats.individuals(catalog) if of == species_name]
    names = {name for cell in cells for name in individuals_in(cell)}
    if having not in names:
        raise WildsiftError(f"No {species_name} is called '{having}'; check its spelling.")
    return names


def _spelt(text: str, names: Iterable[str]) -> str:
    """A name that differs from one in use only by its capitals is that one."""
    name = " ".join(text.split())
    if individuals_in(name) != [name] or len(name) > MAX_NAME_CHARACTERS:
        raise WildsiftError(
            f"Give one animal's name, of at most {MAX_NAME_CHARACTERS} characters and with no `;`."
        )
    return next((each for each in sorted(names) if each.casefold() == name.casefold()), name)


def _replace(
    catalog: Catalog, change: int, pictures: Sequence[str], species_name: str, old: str, new: str
) -> None:
    def renamed(mark: Mark) -> Mark:
        names = individuals_in(mark.individual)
        if mark.name != species_name or old not in names:
            return mark
        names = sorted({new if name == old else name for name in names} - {""})
        return mark._replace(individual="; ".join(names), given_at=None)

    standing = labels.standing(catalog, pictures)
    wanted = {key: labels.combined(map(renamed, each.values())) for key, each in standing.items()}
    changes.set_marks(catalog, change, wanted, changes.IDENTIFY)


def _named(
    catalog: Catalog, sighting: Sighting, species_name: str, name: str, flank: str
) -> dict[str, list[Mark]]:
    """The labels of a sighting's pictures once it has that name. A flank that was noted stays."""
    wanted, observer = {}, settings.OBSERVER.get(catalog)
    standing = labels.standing(catalog, [shot.content_hash for shot in sighting.shots])
    for shot in sighting.shots:
        key = shot.content_hash
        # A file's own labels outrank its event's, whose other species must not be lost on it.
        marks = [*standing[key].values()] or [Mark(n, observer=observer) for n in shot.said]
        if not any(mark.name == species_name and mark.is_whole_file for mark in marks):
            marks.append(Mark(species_name, observer=observer))
        own = [m for m in marks if m.name == species_name and m.is_whole_file]
        if len(own) > len({mark.observer for mark in own}):
            raise WildsiftError(
                f"{sighting.key} has several kinds of {species_name}, such as a female and young;"
                " say which is the individual in a label sheet."
            )
        wanted[key] = [
            mark._replace(individual=name, flank=mark.flank or flank, given_at=None)
            if mark in own
            else mark
            for mark in marks
        ]
    return wanted
