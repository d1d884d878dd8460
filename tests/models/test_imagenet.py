import pytest

from wildsift.errors import ModelError
from wildsift.models.imagenet import class_indices, class_names


@pytest.mark.parametrize(
    ("names", "indices"),
    [
        (["lynx"], [287]),
        (["Bobcat", "Eurasian  Lynx", "n02127052"], [287]),
        (["puma", "mountain_lion", "cougars"], [286]),
        (["foxes"], [277, 278, 279, 280]),
        (["wolves"], [269, 270, 271]),
        (["lion"], [291]),
        (["crane"], [134]),
    ],
)
def test_names_find_their_classes(names, indices):
    assert class_indices(names) == indices


def test_the_classes_are_in_network_order():
    assert (len(class_names()), class_names()[0], class_names()[287]) == (1000, "tench", "lynx")


def test_an_unknown_name_gets_the_nearest_and_a_pointer_to_training():
    with pytest.raises(ModelError, match=r"names: lynx.*wildsift train"):
        class_indices(["linx"])
