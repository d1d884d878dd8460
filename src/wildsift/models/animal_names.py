"""What a user's name for an animal stands for in the tree that the default network knows."""

import functools
import re
from dataclasses import dataclass, replace

from wildsift.errors import ModelError
from wildsift.models import imagenet
from wildsift.models.animal_tree import Taxon, animal_tree, lookup_key
from wildsift.names import Subject, are_near, check_name, class_key, class_name, name_forms, subject

MOST_KINDS = 10  # a wider group, such as `mammal`, is true but names no animal

_VAGUE_WORDS = re.compile(r"\b(spp?|species|family|unknown|unidentified|others?)\b\.?")


@dataclass(frozen=True)
class Meaning:
    """`taxa` are the animals that `name` covers. Unless it `is_exact`, they only stand in for it,
    as relatives. An animal with none is unknown to the tree. `common_name` is the tree's for
    it, and `group` that of the relatives, where the tree has one.
    """

    name: str
    subject: Subject = Subject.ANIMAL
    taxa: tuple[Taxon, ...] = ()
    is_exact: bool = True
    common_name: str = ""
    group: str = ""

    @functools.cached_property
    def classes(self) -> frozenset[int]:
        return frozenset().union(*(taxon.classes for taxon in self.taxa))

    @functools.cached_property
    def kinds(self) -> set[Taxon]:
        """Those that it is in, or that are in it."""
        return {kind for kind in animal_tree().kinds if kind.classes & self.classes}

    @property
    def is_wide(self) -> bool:
        return len(self.kinds) > MOST_KINDS

    def covers(self, other: "Meaning") -> bool:
        """Whether `other` is this, or one of this group, as a bobcat is a lynx."""
        if self.subject is not other.subject:
            return False
        if self.subject is not Subject.ANIMAL or self._key == other._key:
            return True
        return self.is_exact and bool(other.classes) and other.classes <= self.classes

    @property
    def _key(self) -> str:
        return lookup_key(self.common_name or self.name)


@functools.lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    """For a common or scientific name of any rank, in any letter case or the plural.

    It may be both, as in `lynx (Lynx lynx)`, or a choice, as in `hare / rabbit`.
    """
    words = class_key(name)
    if found := _exact(words):
        return _of_taxa(name, found)
    if (kind := subject(class_name(name))) is not Subject.ANIMAL:
        return Meaning(name, kind)
    if len(choices := re.split(r" ?/ ?| or ", words)) > 1:
        meanings = [meaning(choice) for choice in choices if choice]
        taxa = tuple(taxon for each in meanings for taxon in each.taxa)
        return Meaning(name, taxa=taxa, is_exact=all(each.is_exact for each in meanings))
    parts = [part.strip() for part in re.split(r"[(),]", _VAGUE_WORDS.sub("", words))]
    if not any(parts):
        return Meaning(name, Subject.UNKNOWN)
    if exact := [found for part in parts if (found := _exact(part))]:
        return _of_taxa(name, min(exact, key=lambda taxa: sum(len(t.classes) for t in taxa)))
    for part in parts:
        if relatives := _relatives(part.split()):
            near = _of_taxa(name, relatives)
            return replace(near, is_exact=False, common_name="", group=near.common_name)
    return _imagenet_thing(name) or Meaning(name, is_exact=False)


def meaning_beside(name: str, scientific: str) -> Meaning:
    """For a name that is listed with its scientific one, which settles a local or doubtful name."""
    own, formal = meaning(name), meaning(scientific)
    if own.subject is not Subject.ANIMAL or not formal.taxa:
        return own
    is_plain = own.is_exact and len(own.taxa) == 1
    if own.classes & formal.classes and (is_plain or not formal.is_exact):
        return own
    return replace(formal, name=name, common_name=formal.common_name or scientific)


def check_spelling(name: str) -> None:
    """Refuse what is probably a slip for a known name, rather than search for it in vain."""
    check_name(name)
    key = lookup_key(name)
    if not any(map(str.isalpha, key)):
        raise ModelError(f"'{name}' is not the name of an animal; give a name such as lynx.")
    if (meant := meaning(name)).taxa or meant.subject is not Subject.ANIMAL:
        return
    for known in (taxon.name for taxon in animal_tree().taxa if taxon.offered):
        other = lookup_key(known)
        if are_near(name, known) or (key[0] == other[0] and sorted(key) == sorted(other)):
            raise ModelError(
                f"The model does not know '{name}'; did you mean '{known}'? "
                "If not, give its full common name or its scientific one."
            )


def taxa_named(name: str) -> list[Taxon]:
    """Those that bear this very name, whether or not the network has a class for them."""
    return _exact(class_key(name))


def _exact(words: str) -> list[Taxon]:
    named = animal_tree().named
    keys = map(lookup_key, name_forms(words))
    return next((named[key] for key in keys if key in named), [])


def _relatives(words: list[str]) -> list[Taxon]:
    """A subspecies' species, a scientific name's genus, or the end of a common name."""
    spellings = animal_tree().spellings
    beginnings = [" ".join(words[:count]) for count in range(len(words) - 1, 0, -1)]
    endings = [" ".join(words[start:]) for start in range(1, len(words))]
    scientific = [each for each in beginnings if spellings.get(lookup_key(each), "")[:1].isupper()]
    genus = [
        taxon
        for taxon in animal_tree().taxa
        if len(words) > 1 and taxon.scientific.casefold().split()[:1] == words[:1]
    ]
    return next(filter(None, map(_exact, endings + scientific)), genus)


def _of_taxa(name: str, taxa: list[Taxon]) -> Meaning:
    """An animal that the network has no class for is stood in for by its group."""
    taxa = list(dict.fromkeys(taxa))
    known = tuple(next(group for group in taxon.lineage() if group.classes) for taxon in taxa)
    common_name = taxa[0].name if len(taxa) == 1 else ""
    return Meaning(name, taxa=known, is_exact=known == tuple(taxa), common_name=common_name)


def _imagenet_thing(name: str) -> Meaning | None:
    if not (indices := imagenet.known_indices(name)):
        return None
    if set(indices) <= set(imagenet.class_indices(["vehicle"])):
        return Meaning(name, Subject.VEHICLE)
    return Meaning(name, is_exact=False, common_name=imagenet.class_names()[indices[0]])
