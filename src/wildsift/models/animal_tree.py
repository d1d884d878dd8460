"""The animals that the default network knows, as a tree, and their common and scientific names.

`scripts/make_animal_tree.py` makes both files from WordNet 3.0 (Princeton University).
"""

import functools
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from wildsift.names import species_key

TREE_FILE = Path(__file__).with_name("animal_tree.tsv")
SUBJECTS_FILE = Path(__file__).with_name("subject_classes.json")


@dataclass(eq=False)
class Taxon:
    """A species or a group.

    Those that are `offered` may be given as a label. A `kind` holds animals that look alike, and
    every class is in one. `classes` are the network's outputs for it and all below it.
    """

    name: str
    scientific: str
    parent: "Taxon | None"
    offered: bool
    is_kind: bool
    children: list["Taxon"] = field(default_factory=list)
    classes: set[int] = field(default_factory=set)

    def lineage(self) -> list["Taxon"]:
        """From itself up to `animal`."""
        return [self, *(self.parent.lineage() if self.parent else ())]

    @property
    def kind(self) -> "Taxon | None":
        """None for a group of several kinds."""
        return next((each for each in self.lineage() if each.is_kind), None)

    def __repr__(self) -> str:
        return f"Taxon({self.name})"


@dataclass(frozen=True)
class AnimalTree:
    """`taxa` has parents before their children. `named` is by `species_key`, or WordNet id."""

    taxa: list[Taxon]
    named: dict[str, list[Taxon]]
    spellings: dict[str, str]
    digest: str

    @property
    def root(self) -> Taxon:
        return self.taxa[0]

    @functools.cached_property
    def kinds(self) -> list[Taxon]:
        return [taxon for taxon in self.taxa if taxon.is_kind]


@functools.cache
def animal_tree() -> AnimalTree:
    text = TREE_FILE.read_text("utf-8")
    taxa: list[Taxon] = []
    named: dict[str, list[Taxon]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for line in text.splitlines():
        above, role, name, scientific, classes, others = line.split("\t")
        parent = taxa[int(above)] if above else None
        taxon = Taxon(name, scientific, parent, offered="label" in role, is_kind="kind" in role)
        taxa.append(taxon)
        if parent:
            parent.children.append(taxon)
        for each in classes.split():
            number, wordnet_id = each.split(":")
            named[wordnet_id].append(taxon)
            taxon.classes.add(int(number))
        for spelling in filter(None, [name if role else "", *others.split(";")]):
            key = lookup_key(spelling)
            named[key].append(taxon)
            spellings.setdefault(key, spelling)
    for taxon in reversed(taxa):
        if taxon.parent:
            taxon.parent.classes |= taxon.classes
    return AnimalTree(taxa, dict(named), spellings, xxhash.xxh3_64_hexdigest(text.encode()))


def lookup_key(name: str) -> str:
    """What `Pallas's cat` and `pallas cat` share, and `grey fox` and `gray fox`."""
    plain = name.casefold().replace("\u2019", "'").replace("'s", "").replace("'", "")
    return species_key(plain.replace("gray", "grey").replace("hyaena", "hyena"))


@functools.cache
def subject_classes() -> dict[str, list[int]]:
    """The network's outputs that speak for an `animal`, a `person` and a `vehicle`."""
    return json.loads(SUBJECTS_FILE.read_text("utf-8"))
