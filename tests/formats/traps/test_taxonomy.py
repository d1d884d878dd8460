import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sparrow_bundles import DEEPFAUNE_LABELS, SPECIESNET_LABELS
from wildsift.formats.traps.common_names import TAXA_OF_NAMES
from wildsift.formats.traps.taxonomy import SPECIES, covered, taxon

LYNXES = {"eurasian lynx", "bobcat", "lynx species"}
CATS = LYNXES | {"lion", "cat family"}


def names_covered(labels, name):
    taxa = list(map(taxon, labels))
    return {taxa[at].name for at in covered(taxa, name)}


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        *[(name, LYNXES) for name in ("lynx", "Lynxes", "lynx species")],
        *[(name, CATS) for name in ("Felidae", "cat", "cats", "cat family")],
        ("Lynx_lynx", {"eurasian lynx"}),
        ("lion", {"lion"}),
        ("foxes", {"red fox"}),
        ("deer", {"european roe deer", "moose"}),
        ("roe deer", {"european roe deer"}),
        ("duiker", {"bay duiker"}),
        ("birds", {"common raven"}),
        ("person", {"human"}),
        ("animal", SPECIESNET_LABELS.keys() - {"human", "vehicle", "blank"}),
        *[(name, set()) for name in ("primates", "species", "linx", "")],
    ],
)
def test_a_name_covers_speciesnets_classes_below_it(name, classes):
    assert names_covered(SPECIESNET_LABELS.values(), name) == classes


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("deer", {"roe deer", "red deer", "moose"}),
        ("canidae", {"fox", "wolf", "dog", "raccoon dog"}),
        ("dog", {"dog"}),
        ("wolves", {"wolf"}),
        ("Vulpes vulpes", {"fox"}),
        ("red fox", {"fox"}),
        ("mustelid", {"mustelid"}),
        ("mustelidae", {"mustelid", "badger"}),
        ("mammal", set(DEEPFAUNE_LABELS) - {"bird"}),
        ("bobcat", set()),
    ],
)
def test_a_name_covers_deepfaunes_bare_classes(name, classes):
    assert names_covered(DEEPFAUNE_LABELS, name) == classes


def test_bare_scientific_names_have_their_place():
    assert names_covered(["Lynx_rufus", "Felis catus", "Canis lupus"], "felidae") == {
        "lynx_rufus",
        "felis catus",
    }


def test_every_everyday_name_reaches_the_root_by_every_rank():
    for names in TAXA_OF_NAMES.keys() - {"animal"}:
        lineage = taxon(names.split(", ")[0]).lineage
        assert len(lineage) == SPECIES
        assert lineage[1] in ("mammalia", "aves", "reptilia", "amphibia")
        assert lineage[3] == "" or lineage[3].endswith("idae")


@given(st.lists(st.sampled_from(["", " ", "lynx", "_", "a b", "animal"]), max_size=8).map(";".join))
def test_any_label_covers_at_most_itself(label):
    assert names_covered([label], taxon(label).name) <= {taxon(label).name}
