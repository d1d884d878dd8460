import numpy as np
import pytest

from tests.described import description
from wildsift.catalog.sightings import SeenFrame
from wildsift.sift.event_names import _event_rows
from wildsift.sift.naming import Namer

JURA = ["Roe Deer", "Lynx lynx", "fox", "wild boar"]


def named(namer, *names, clarity=1.0):
    """Of an animal that is as likely to be any of those."""
    crops = np.array([description(name, clarity=clarity) for name in names])
    return namer.name(namer.odds(crops).mean(0))


def test_doubt_gives_a_broader_group():
    labels = [
        named(Namer(), *names).label
        for names in (["roe deer"], ["roe deer", "fallow deer"], ["wild boar", "chamois", "moose"])
    ]
    assert labels == ["roe deer", "deer", "ungulate"]
    assert named(Namer(), "lynx", clarity=0).label in ("animal", "mammal")


def test_a_list_gives_its_own_spelling_unless_the_animal_is_none_of_them():
    namer = Namer(species=JURA)
    assert named(namer, "roe deer").label == "Roe Deer"
    assert named(Namer(species=["puma", "cougar", "fox"]), "puma").score > 0.9
    assert named(namer, "bobcat", clarity=0.6).label == "Lynx lynx"
    assert [named(namer, name).label for name in ("badger", "owl")] == ["animal", "bird"]
    assert named(namer, "fox", "wild boar").score < 0.9 < named(namer, "fox").score


@pytest.mark.parametrize("species", [[], JURA, ["fox", "badger"]])
def test_a_target_covers_the_names_below_it_whatever_the_list(species):
    crops = np.array([description(name) for name in ("Eurasian lynx", "fox", "puma")])
    lynx, fox, puma = Namer(["lynx"], species).odds(crops)[:, -1]
    assert lynx > 0.9 and fox < 0.05 and puma < 0.5


def test_a_scientific_name_says_what_a_local_name_means():
    listed = {"Sanglier": "Sus scrofa", "Chat": "Felis catus", "Elk": "Alces alces"}
    namer = Namer(["sanglier"], [*listed, "deer"], listed)
    assert not namer.lacking
    animals = "wild boar", "domestic cat", "moose", "red deer"
    assert [named(namer, each).label for each in animals] == [*listed, "deer"]
    assert namer.odds(description("wild boar")[None])[0, -1] > 0.9


def event_labels(*bursts):
    """Each burst is one frame, with those crops."""
    namer = Namer(species=JURA)
    frames = [
        SeenFrame(row, "event", row, 0.95, "animal", 0.9, False, False, None, None)
        for row in range(len(bursts))
    ]
    crops = np.array([crop for burst in bursts for crop in burst])
    places = np.repeat(range(len(bursts)), [len(burst) for burst in bursts])
    rows = _event_rows(frames, places, namer.odds(crops), np.full(len(crops), 0.9), namer)
    return [row[0] for row in rows]


def test_an_event_names_its_blurred_frames_and_may_hold_two_species():
    fox, deer = description("fox"), description("roe deer")
    blur = description("wild boar", clarity=0.15)
    assert event_labels([blur]) == ["wild boar"]
    assert event_labels([fox], [blur], []) == ["fox"] * 3
    assert event_labels([deer], [deer], [deer], [fox]) == ["Roe Deer"] * 3 + ["fox"]
    assert event_labels([deer, fox]) == ["Roe Deer; fox"]
