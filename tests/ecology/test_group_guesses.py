"""Under a fixed score, the default model's broad names are not species of their own."""

import pytest

from wildsift import project as api
from wildsift.ecology.records import Evidence, Standing, Trust, decide


def held(*guesses, study_names=()):
    evidence = Evidence(file_count=2, is_kept=True, guesses=dict.fromkeys(guesses, 0.9))
    standing, records = decide(evidence, Trust(0.8, study_names=frozenset(study_names)))
    return standing, sorted(records.values())


@pytest.mark.parametrize("guess", ["mammal", "carnivore", "ungulate", "something else"])
def test_a_wide_group_leaves_its_event_unverified(guess):
    assert held(guess) == (Standing.UNVERIFIED, [])


def test_one_animal_is_not_counted_again_under_its_group():
    assert held("pig", "wild boar", "mammal") == (Standing.MODEL, ["wild boar"])
    assert held("deer", "fox") == (Standing.MODEL, ["deer", "fox"])


def test_the_studys_own_groups_count():
    assert held("ungulate", study_names=["ungulate"]) == (Standing.MODEL, ["ungulate"])
    assert held("cat", "lynx", study_names=["cat", "lynx"]) == (Standing.MODEL, ["cat", "lynx"])


def test_a_remembered_score_is_named_every_time(study):
    api.write_answers(study.project, records=0.8)
    assert any(
        "unchecked from a score of 0.8" in n for n in api.write_answers(study.project).notes()
    )
