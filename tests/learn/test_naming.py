import numpy as np
import pytest

from wildsift.catalog.database import open_catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import ModelError
from wildsift.learn.naming import Namer, target_columns
from wildsift.project import define_species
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


def test_a_target_is_found_however_the_labels_spell_it(study):
    classes = ["empty", "roe_deer", "foxes", "wallaby", "wolf", "dog", "puma", "wood mouse", "boar"]
    define_species("puma", study.project, scientific_name="Puma concolor", synonyms=["cougar"])
    for name in ("wolf", "dog"):
        define_species(name, study.project, scientific_name="Canis lupus")
    with open_catalog(study.project) as catalog:
        aliases = SpeciesList(catalog).aliases()
    expected = {
        "Roe Deer": ["roe_deer"],
        "roedeer": ["roe_deer"],
        "fox": ["foxes"],
        "wallabies": ["wallaby"],
        "wolves": ["wolf"],
        "wood mice": ["wood mouse"],
        "Cougars": ["puma"],
        "puma_concolor": ["puma"],
        "Canis lupus": ["wolf", "dog"],
        "dog": ["dog"],
    }
    for name, meant in expected.items():
        assert [classes[at] for at in target_columns(classes, [name], aliases)] == meant
    with pytest.raises(ModelError, match="no class 'bear'"):
        target_columns(classes, ["fox", "bear"], aliases)
    assert target_columns(classes, ["fox", "bear"], strict=False) == [2]
