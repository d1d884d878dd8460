"""Labelling in review changes what was asked, and nothing else."""

from datetime import time

import pytest

from wildsift.errors import WildsiftError
from wildsift.project import label_conflicts, list_labels, set_observer, write_answers
from wildsift.project.browsing import Browser, Search
from wildsift.project.correcting import Named, recall_around, undo
from wildsift.records import Details, Observation


def test_relabelling_changes_only_the_name(study):
    study.label(1, Named("bobcat", 2, sex="F", fields={"collar": "red"}), action="set")
    study.label(1, Named("coyote", 1), action="add")
    study.label(1, "fox", action="set", at=2, only_file=True)
    study.label(1, "puma")
    first, second, third = study.results(1)
    puma = Observation("puma", 2, Details(sex="female", fields=(("collar", "red"),)))
    assert set(first.observations) == set(second.observations) == {puma, Observation("coyote", 1)}
    assert (first.count, third.label) == (3, "fox")


def test_the_main_species_stays_first_through_edits_and_undo(study):
    study.label(1, "bobcat")
    study.label(1, "fox", action="add")
    study.label(1, Named("bobcat", 2), action="detail")
    study.label(1, "puma")
    undo(study.project, "page")
    study.label(1, "lynx")
    assert [each[:2] for each in study.results(1)[0].observations] == [("lynx", 2), ("fox", None)]


def test_a_count_goes_only_to_the_files_with_that_species(study):
    study.sheet("01a,fox", "01b,fox", "01c,badger")
    study.label(1, Named("fox", 2), action="detail")
    assert [(row.label, row.count) for row in study.results(1)] == [
        ("fox", 2),
        ("fox", 2),
        ("badger", None),
    ]
    study.label(1, Named("fox", 0, age="Adult"), action="detail")
    assert study.results(1)[0].observations == (Observation("fox", None, Details(age="adult")),)


def test_a_files_own_animal_outranks_an_empty_event(study):
    study.label(1, "fox", at=1, only_file=True)
    assert [row.label_source for row in study.results(1)] == ["model", "person", "model"]
    study.label(1, "empty")
    assert study.said(1) == ["empty", "fox", "empty"]
    study.label(1)
    assert study.said(1) == [None] * 3


def test_an_event_whose_files_all_have_their_own_label_can_be_corrected(study):
    for at in range(3):
        study.label(1, "fox", at=at, only_file=True)
    study.label(1, "empty")
    assert study.said(1) == ["empty"] * 3


def test_naming_an_animal_takes_its_whole_event_out_of_empty(study):
    study.add_card([9], empty=True)
    study.label(9, "hare", at=1)
    assert [row.verdict for row in study.results(9)] == ["occupied"] * 3


def test_a_hunters_hartebeest_is_an_animal(study):
    study.label(1, "Hunter's hartebeest")
    assert not any(row.has_person for row in study.results(1))


def test_confirming_keeps_the_observer_and_correcting_takes_over(study):
    set_observer("Second", study.project)
    study.sheet("01a,fox", "02a,fox", observer="First")
    study.label(1, "fox")
    study.label(2, "wolf")
    observers = {each.file[6:9]: each.observer for each in list_labels(study.project)}
    assert (observers["01a"], observers["02a"]) == ("First", "Second")
    assert label_conflicts(study.project) == []


def test_a_conflict_is_offered_and_settled_with_that_sides_details(study):
    study.sheet("01a,bobcat,2", header="file,label,count", observer="First")
    study.sheet("01a,puma,1", header="file,label,count", observer="Second")
    browser = Browser(study.project)
    (tile,) = browser.page(Search(show="conflicts")).tiles
    assert [(side.observer, side.labels[0].name) for side in tile.conflict] == [
        ("First", "bobcat"),
        ("Second", "puma"),
    ]
    assert browser.tally()[0] == {"labelled": 0, "to_review": 3, "set_aside": 0, "conflicts": 1}
    study.label(1, "bobcat")
    assert (study.results(1)[0].count, label_conflicts(study.project)) == (2, [])
    undo(study.project, "page")
    assert browser.tally()[0]["conflicts"] == 1


def test_a_label_filter_finds_labels_and_the_guesses_on_tiles(study):
    study.add_card([9], empty=True)
    study.label(1, "puma")
    study.label(9, "bobcat")
    browser = Browser(study.project)
    found = browser.page(Search(label="bobcat", show="all", order="time")).tiles
    assert [(tile.suggestion, bool(tile.labels)) for tile in found] == [
        ("bobcat", False),
        ("bobcat", False),
        ("empty", True),
    ]


def test_times_of_day_may_span_midnight(study):
    study.add_card([12, 23])

    def hours(first, last):
        search = Search(order="time", from_time=first, to_time=last)
        return [int(tile.event[-8:-6]) for tile in Browser(study.project).page(search).tiles]

    assert hours(time(2), time(12)) == [2, 3, 12]
    assert hours(time(22), time(1, 30)) == [1, 23]


def test_a_resting_flag_covers_the_next_card_until_it_is_undone(study):
    study.add_card([10], empty=True)
    days = recall_around(study.project, [study.files(10)[0].id], "page")
    study.add_card([11, 11 + round(days)], empty=True)
    assert {row.verdict for row in study.results(11)} == {"unsure"}
    assert {row.verdict for row in study.results(11 + round(days))} == {"empty"}
    undo(study.project, "page")
    assert {row.verdict for row in study.results(11)} == {"empty"}


@pytest.mark.parametrize(
    "bad", [Named("fox", -1), Named("blank", 2), Named("fox", fields={" ": "x"})]
)
def test_bad_details_are_refused(study, bad):
    with pytest.raises(WildsiftError):
        study.label(1, bad, action="detail")


def test_one_row_for_an_event_replaces_the_guesses_in_all_of_it(study):
    study.sheet("01a,puma")
    assert [(row.label, row.label_source) for row in study.results(1)[:2]] == [
        ("puma", "person"),
        ("puma", "event"),
    ]
    events = {rate.species: rate.events for rate in write_answers(study.project).rates}
    assert events == {"puma": 1, "unverified": 2}
