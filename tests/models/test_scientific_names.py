import pytest

from wildsift.models.scientific_names import known_scientific_name


@pytest.mark.parametrize(
    ("label", "scientific"),
    [
        ("Roe_Deer", "Capreolus capreolus"),
        ("capreolus capreolus", "Capreolus capreolus"),
        ("deer", "Cervidae"),
        ("cougar", "Puma concolor"),
        ("chital", "Axis axis"),
    ],
)
def test_a_plain_name_has_its_own(label, scientific):
    assert known_scientific_name(label) == scientific


@pytest.mark.parametrize(
    "label",
    ["elk", "rabbit", "porcupine", "Capra sibirica", "Amur leopard", "animal", "person", "", "?"],
)
def test_a_relative_or_a_regional_meaning_is_never_given(label):
    assert known_scientific_name(label) == ""
