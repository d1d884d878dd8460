"""Where a model's classes lie in the tree of life, and which of them a name covers."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from wildsift.formats.traps.common_names import MEMBERS, MISNOMERS, TAXA_OF_NAMES
from wildsift.names import Subject, class_key, class_name, name_forms, subject

KINGDOM, CLASS, ORDER, FAMILY, GENUS, SPECIES = range(1, 7)
"""How long a lineage is at each rank."""

NO_RESULT = ("no cv result", "unknown")

Lineage = tuple[str, ...]
"""From `animalia` down, in lower case. A rank that is passed over is blank."""

_ANIMALS = ("animalia",)
_PARENTS = {member: parent for parent, members in MEMBERS.items() for member in members.split()}
_TAXA = {
    name: taxa.split(", ") for names, taxa in TAXA_OF_NAMES.items() for name in names.split(", ")
}


class Taxon(NamedTuple):
    """One of a model's classes. People, vehicles and blanks have no `lineage`.

    `scientific` is blank unless the label gives it.
    """

    name: str
    scientific: str = ""
    lineage: Lineage = ()

    def is_within(self, lineage: Lineage) -> bool:
        return bool(lineage) and self.lineage[: len(lineage)] == lineage


@functools.lru_cache(maxsize=20_000)
def taxon(label: str) -> Taxon:
    """From SpeciesNet's `id;class;order;family;genus;species;common name`, or from a bare name."""
    parts = [part.strip() for part in label.split(";")]
    if len(parts) != 7:
        name = class_name(label)
        return Taxon(name, "", _placed(name))
    scientific = scientific_name(*parts[1:6])
    name = class_name(parts[6] or scientific)
    if subject(name) is not Subject.ANIMAL or name in NO_RESULT:
        return Taxon(name, scientific)
    ranks = [part.casefold() for part in parts[1:6]]
    while ranks and not ranks[-1]:
        ranks.pop()
    if not ranks and name != Subject.ANIMAL:
        return Taxon(name, "", _placed(name))
    return Taxon(name, scientific, (*_ANIMALS, *ranks))


def scientific_name(class_: str, order: str, family: str, genus: str, species: str) -> str:
    """The binomial, or else the lowest rank that is known."""
    name = f"{genus} {species}".strip() if genus else family or order or class_
    return "" if name.casefold().startswith(NO_RESULT) else name.capitalize()


def _placed(name: str) -> Lineage:
    """A bare name ends its branch: DeepFaune's `mustelid` is those that have no class of their own.

    A bare `animal` is a detector's class, which is scored apart from the species.
    """
    if subject(name) is not Subject.ANIMAL or name == Subject.ANIMAL:
        return ()
    lineage = _TAXA.get(class_key(name), [class_key(name)])[0].split()
    if not lineage or lineage[0] not in _PARENTS:
        lineage = list(_ANIMALS)
    while lineage[0] in _PARENTS:
        lineage.insert(0, _PARENTS[lineage[0]])
    if len(lineage) < SPECIES:
        lineage += [""] * (GENUS - len(lineage)) + [name]
    return tuple(lineage)


def covered(taxa: Sequence[Taxon], name: str) -> set[int]:
    """The classes that a common or scientific name of any rank stands for, even in the plural.

    A class's own name means that class and those below it, so `lion` is not the sea lion.
    """
    keys = [class_key(each.name) for each in taxa]
    for word in name_forms(name):
        if roots := [each for each, key in zip(taxa, keys, strict=True) if key == word]:
            return {
                at
                for at, each in enumerate(taxa)
                if each in roots or any(each.is_within(root.lineage) for root in roots)
            }
        meant = {word, *_TAXA.get(word, ())}
        found = {
            at
            for at, each in enumerate(taxa)
            if meant & _scientific_names(each) or _is_a(keys[at], word)
        }
        if found:
            return found
    return set()


def is_known(name: str) -> bool:
    """Whether a name is an animal's or a group's, whatever classes a model has."""
    return any(word in _TAXA or word in _PARENTS for word in name_forms(name))


def group_name(taxa: Sequence[Taxon], lineage: Lineage) -> str:
    """What the model calls a group, else its everyday name, else its scientific one."""
    own = (each.name for each in taxa if each.lineage == lineage)
    everyday = (name for name, meant in _TAXA.items() if meant == [lineage[-1]])
    return next(own, None) or next(everyday, lineage[-1])


def _scientific_names(each: Taxon) -> set[str]:
    if not each.lineage:
        return {class_key(each.scientific), subject(each.name).value} - {Subject.ANIMAL}
    return {*each.lineage[:GENUS], " ".join(each.lineage[GENUS - 1 :])}


def _is_a(key: str, word: str) -> bool:
    """Whether a class's name makes it a kind of `word`, as `bay duiker` is of `duiker`."""
    if word in ("species", "family", "order") or not key.endswith(f" {word}"):
        return False
    return not any(key.endswith(other) and not word.endswith(other) for other in MISNOMERS)
