import numpy as np
import pytest

from wildsift.learn.naming import Namer
from wildsift.records import Prediction


@pytest.mark.parametrize(
    ("classes", "chances", "has_person"),
    [
        (["fox", "hiker", "person"], [0.05, 0.9, 0.05], True),
        (["fox", "person with dog"], [0.1, 0.9], True),
        (["fox", "hiker"], [0.9, 0.1], False),
        (["fox", "manul"], [0.1, 0.9], None),
    ],
)
def test_every_word_for_a_person_sets_the_flag(classes, chances, has_person):
    named = Namer(classes, None)(Prediction(), np.array(chances, np.float32), familiar=True)
    assert named.has_person is has_person
