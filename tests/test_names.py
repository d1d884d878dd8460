import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.names import Subject, class_name, name_forms, near_misses, species_key, subject


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            Subject.ANIMAL,
            ["Hunter's hartebeest", "hunters hartebeest", "Hunter\u2019s_sunbird", "lynx"],
        ),
        (Subject.PERSON, ["hunter", "hunters", "hunter's dog", "hunters with dogs", "dog walker"]),
        (Subject.VEHICLE, ["truck", "pickup truck"]),
        (Subject.SET_UP, ["setup", "Camera set-up", "setup/pickup", "maintenance"]),
        (Subject.EMPTY, ["empty"]),
    ],
)
def test_kinds(kind, names):
    assert {name: subject(name) for name in names} == dict.fromkeys(names, kind)


@pytest.mark.parametrize("word", ["None", "no animals", "MISFIRE", "false_trigger", " Blank "])
def test_words_for_empty(word):
    assert class_name(word) == "empty"


@given(st.lists(st.text("abcčž", min_size=1), min_size=1), st.sampled_from(["", "_", "  ", "-"]))
def test_case_spaces_and_underscores_make_no_second_species(words, gap):
    assert species_key(gap.join(words).upper()) == species_key(" ".join(words))


@pytest.mark.parametrize("slip", ["bobcat?", "bobcta", "bobcats", "bobct", "bobcar", "(bobcat)"])
def test_slips_are_near(slip):
    assert near_misses(("bobcat", slip, "coyote")) == [("bobcat", slip)]


def test_real_species_are_not_near():
    assert not near_misses(("red deer", "roe deer", "boar", "bear", "bird 1", "bird 2", "fox"))


@pytest.mark.parametrize(
    ("plural", "singular"),
    [
        ("Wolves", "wolf"),
        ("red foxes", "red fox"),
        ("wallabies", "wallaby"),
        ("dormice", "dormouse"),
    ],
)
def test_a_plural_leads_to_its_singular(plural, singular):
    assert singular in name_forms(plural)
