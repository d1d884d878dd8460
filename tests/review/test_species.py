"""The species list."""

import pytest

from wildsift.catalog import settings
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.project import (
    Publication,
    define_species,
    export,
    list_species,
    rename_species,
    undo_labels,
)


def counts(study):
    return {each.name: each.events for each in list_species(study.project)}


def test_spellings_synonyms_and_scientific_names_are_one_species(study):
    study.label(1, "Roe_Deer")
    define_species(
        "roe deer", study.project, scientific_name="Capreolus capreolus", synonyms=["Srna"]
    )
    study.sheet("02a,ROEDEER", "02b,srna", "03a,capreolus capreolus")
    assert counts(study) == {"roe_deer": 3}
    assert study.results(2)[0].scientific_name == "Capreolus capreolus"
    rename_species("roe_deer", "roe deer", study.project)
    (listed,) = list_species(study.project)
    assert (listed.name, listed.synonyms, listed.events) == ("roe deer", ["srna"], 3)
    undo_labels(project=study.project)
    assert counts(study) == {"roe_deer": 3}


def test_a_near_miss_is_pointed_out_merged_and_the_merge_undone(study, wildsift):
    def command(*words):
        return wildsift("labels", *words, "--project", study.project).stdout

    notes = study.sheet("01a,lynx", "02a,lynx", "03a,lynx?").notes
    assert any("'lynx' and 'lynx?'" in note for note in notes)
    assert "rename 'lynx?' lynx" in command("list").replace('"', "'")  # as Windows quotes it
    assert "Merged lynx? into lynx in 1 files" in command("rename", "Lynx?", "lynx")
    assert counts(study) == {"lynx": 3}
    assert "lynx?" not in (study.project / "results.csv").read_text("utf-8")
    assert "merge of lynx? to lynx" in command("history")
    assert "Undid merge" in command("undo")
    assert counts(study) == {"lynx": 2, "lynx?": 1}
    study.sheet("01b,lynx?")
    assert study.said(1) == ["lynx", "lynx?", None]


def test_a_rename_reaches_the_models_guesses_and_can_go_back(study):
    study.label(1, "bobcat")
    rename_species("bobcat", "red lynx", study.project)
    assert study.results(2)[0].label == "red lynx"
    rename_species("red lynx", "bobcat", study.project)
    assert (study.results(2)[0].label, counts(study)) == ("bobcat", {"bobcat": 1})


def test_a_name_learnt_here_leaves_the_guesses_once_it_is_corrected(study):
    study.label(1, "bobcat")
    study.label(1, "puma")
    assert study.results(2)[0].label == "bobcat"  # another's model knows what it knows
    with open_catalog(study.project) as catalog, catalog:
        settings.LEARNT_HERE.set(catalog, True)
    assert study.results(2)[0].label == "puma"
    study.label(1)
    assert (study.results(2)[0].label, study.results(2)[0].verdict) == (None, "occupied")


def test_mistakes_are_named(study):
    study.sheet("01a,fox", "02a,wolf", "03a,empty")
    with pytest.raises(WildsiftError, match="no species 'fx'; its names are: empty, fox, wolf"):
        rename_species("fx", "fox", study.project)
    with pytest.raises(WildsiftError, match="cannot be renamed"):
        rename_species("empty", "fox", study.project)
    with pytest.raises(WildsiftError, match="'wolf' already means wolf"):
        define_species("fox", study.project, synonyms=["wolf"])
    with pytest.raises(WildsiftError, match="no change 99"):
        undo_labels(99, study.project)


def test_a_name_merged_into_empty_is_an_animal_again_later(study):
    study.sheet("01a,bobcat")
    rename_species("bobcat", "empty", study.project)
    study.sheet("02a,bobcat")
    assert [study.results(day)[0].label for day in (1, 2, 3)] == ["empty", "bobcat", "bobcat"]


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_sensitive_species_stays_so_whatever_becomes_of_its_names(study, is_undone):
    def coarsened(*names):
        publication = Publication(sensitive=names)
        done = export("csv", study.project / "out.csv", study.project, publication=publication)
        return any("of 1 stations are coarsened" in note for note in done.notes)

    study.label(1, "puma")
    if is_undone:
        rename_species("puma", "cougar", study.project)
        assert coarsened("cougar")
        undo_labels(project=study.project)
    else:
        assert coarsened("puma")
        rename_species("puma", "cougar", study.project)
        define_species("cougar", study.project, synonyms=[])
    assert coarsened()
