import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.errors import WildsiftError
from wildsift.models import imagenet
from wildsift.models.animal_names import check_spelling, meaning
from wildsift.models.animal_tree import animal_tree
from wildsift.names import Subject
from wildsift.sift.naming import Namer


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("Capreolus capreolus", "roe deer"),
        ("ROE_DEER", "roe deer"),
        ("wolves", "wolf"),
        ("gray fox", "grey fox"),
        ("Pallas\u2019s Cat", "Pallas's cat"),
        ("cougar", "puma"),
        ("Puma concolor", "puma"),
        ("lynx (Lynx lynx)", "Eurasian lynx"),
        ("Felidae", "cat"),
        ("Lepus sp.", "hare"),
        ("unidentified bird", "bird"),
        ("n02127052", "lynx"),
    ],
)
def test_spellings_of_one_animal_mean_the_same(name, usual):
    assert meaning(name).is_exact and meaning(name).classes == meaning(usual).classes != set()


@pytest.mark.parametrize(
    ("group", "inside", "outside"),
    [
        ("lynx", "bobcat", "caracal"),
        ("cat", "tiger", "civet"),
        ("lion", "lioness", "sea lion"),
        ("deer", "moose", "impala"),
        ("canid", "fox", "hyena"),
        ("dog", "beagle", "prairie dog"),
        ("bird", "wild turkey", "bat"),
        ("person", "hiker", "monkey"),
    ],
)
def test_a_group_covers_its_members_and_not_their_namesakes(group, inside, outside):
    assert meaning(group).covers(meaning(inside)) and not meaning(group).covers(meaning(outside))


def test_every_class_is_in_one_kind():
    tree = animal_tree()
    assert sum(len(kind.classes) for kind in tree.kinds) == len(tree.root.classes) > 3500


def test_imagenets_names_and_ids_are_still_known():
    animals = imagenet.classes()[: imagenet.ANIMAL_COUNT]
    names = [name for each in animals for name in (each.names[0], each.wordnet_id)]
    assert {name for name in names if not meaning(name).classes} <= {"triceratops", "n01704323"}
    assert meaning("jeep").subject is Subject.VEHICLE


@pytest.mark.parametrize(
    ("find", "species", "lacking"),
    [
        (["deer", "Amur leopard", "person"], [], []),
        (["Eurasian brown bear"], ["brown hare", "mountain hare", "other", "human", "blank"], []),
        (["saola"], [], ["saola"]),
        (["Neofelis nebulosa"], [], ["Neofelis nebulosa"]),
        ([], ["chital", "tiger"], []),
        ([], ["swamp wallaby", "eastern grey kangaroo", "lowland paca", "black agouti"], []),
        ([], ["chital", "sambar"], ["chital"]),
        ([], ["blue duiker", "bay duiker", "leopard"], ["blue duiker", "bay duiker"]),
    ],
)
def test_the_larger_network_is_needed_only_for_what_relatives_cannot_stand_in_for(
    find, species, lacking
):
    assert [each.name for each in Namer(find, species).lacking] == lacking


@pytest.mark.parametrize(("slip", "meant"), [("lnyx", "lynx"), ("chamios", "chamois")])
def test_a_slip_is_refused_and_fetches_nothing(slip, meant):
    with pytest.raises(WildsiftError, match=f"did you mean '{meant}'"):
        check_spelling(slip)


@given(st.text(max_size=30) | st.text("lynx/() or.,sp", max_size=20))
def test_any_text_has_a_meaning_or_a_message(name):
    try:
        check_spelling(name)
    except WildsiftError:
        return
    assert meaning(name).covers(meaning(name))
