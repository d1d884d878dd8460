"""The scientific name of a label, where the tree of animals leaves no doubt of it."""

import functools

from wildsift.models.animal_names import taxa_named
from wildsift.models.animal_tree import lookup_key

_REGIONAL = frozenset(
    {
        *("jackal", "wildcat", "mink", "polecat", "weasel", "grey fox", "civet", "clouded leopard"),
        *("ibex", "duiker", "gazelle", "eland", "zebra", "brocket", "warthog", "rabbit", "rat"),
        *("vole", "porcupine", "possum", "wallaby", "echidna", "mountain hare", "small rodent"),
    }
)
"""Names that mean another species or genus in another land, or more than the tree's name does."""

_SYNONYMS = frozenset(
    {
        *("cougar", "mountain lion", "grey wolf", "grizzly", "grizzly bear", "spectacled bear"),
        *("caribou", "cow", "domestic cattle", "domestic dog", "house cat", "feral cat"),
        *("wild pig", "feral pig", "feral hog", "brown hare", "wild turkey", "golden jackal"),
        *("plains zebra", "european wildcat", "european lynx", "canadian lynx"),
    }
)
"""Other names that are the very species. Most of the tree's are only near enough to search by."""


@functools.lru_cache(maxsize=4096)
def known_scientific_name(label: str) -> str:
    """Blank where there is doubt, since a wrong name would be published as a fact."""
    taxa = set(taxa_named(label))
    if len(taxa) != 1:
        return ""
    (taxon,) = taxa
    key = lookup_key(label)
    if key == lookup_key(taxon.scientific) or key in map(lookup_key, _SYNONYMS):
        return taxon.scientific
    is_its_own = key == lookup_key(taxon.name) and taxon.name not in _REGIONAL
    return taxon.scientific if is_its_own and taxon.parent else ""
