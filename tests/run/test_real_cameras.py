"""The promises of a label-free run, on real cameras."""

import pytest

from benchmarks.naming_accuracy import JURA_SPECIES, is_right
from benchmarks.run_accuracy import Trial
from wildsift.project import read_results, run


@pytest.fixture(scope="module")
def trial(shared, tmp_path_factory):
    return Trial(shared / "data/trap", tmp_path_factory.mktemp("trial"))


def test_california_is_ranked_and_sifted(trial):
    scores = trial.california_scores()
    assert scores["cat AP"] >= 0.93
    assert scores["occupied AUC"] >= 0.96
    # The target is 60%, and a processor's precision moves a few frames to either side of it.
    assert scores["empties set aside"] >= 0.58


def test_the_jura_lynx_come_first_and_the_clock_is_flagged(trial):
    assert max(trial.lynx_ranks()) <= 6
    summary = run(trial.trap / "jura", project=trial.scratch / "jura-project")
    assert "2017" in summary.clock_warnings["8.2 G"]


def test_every_event_with_people_is_flagged_and_hardly_any_other(trial):
    labels = trial.labels("california")
    events = {row.event for row in trial.california}
    with_people = {row.event for row in trial.california if labels[row.file] == "person"}
    flagged = {row.event for row in trial.california if row.has_person}
    assert with_people <= flagged and len(flagged - with_people) <= 0.03 * len(events)


def test_jura_is_named_with_and_without_its_list_from_one_reading(trial):
    labels, project = trial.labels("jura"), trial.scratch / "jura-project"
    rows = trial.results(trial.trap / "jura")
    assert sum(is_right(row.label, labels[row.file]) for row in rows) >= 0.9 * len(rows)
    assert sum(row.label not in ("animal", "mammal") for row in rows) >= 0.7 * len(rows)
    assert run(trial.trap / "jura", species=JURA_SPECIES, project=project).files_read == 0
    assert sum(row.label == labels[row.file] for row in read_results(project)) >= 0.88 * len(rows)


@pytest.mark.parametrize("name", ["california", "jura", "deer", "caribou", "singles"])
def test_animals_are_not_called_empty(trial, name):
    lost, occupied, events_lost = trial.losses(name)
    assert lost <= 0.01 * occupied and events_lost == 0


def test_small_pasted_animals_are_not_called_empty(trial):
    lost = [empty for _, empty in trial.pasted("california", [(0.0025, 0.02)])]
    assert len(lost) > 20 and sum(lost) <= 0.01 * len(lost)


def test_an_animal_that_rests_for_eight_days_is_seen_each_day(trial):
    *_, days_kept, days = trial.resting(0.005)
    assert days_kept == days > 3


def test_real_videos_are_judged_and_never_empty_without_a_background(trial):
    rows = trial.results(trial.trap / "videos")
    assert len(rows) == 6
    assert all(row.verdict != "empty" and row.occupied_score is not None for row in rows)
