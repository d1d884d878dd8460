"""A few of the strikes of `benchmarks/kills.py`, on every long command."""

import sys
from functools import partial
from unittest import mock

import pytest
from typer.testing import CliRunner

from benchmarks import kills
from tests.faults import forked
from tests.faults.jobs import JOBS
from tests.faults.trials import Trials
from tests.study import Study
from tests.trap_cards import rows
from wildsift.catalog.database import open_catalog
from wildsift.cli.main import app
from wildsift.errors import OutputError
from wildsift.extras import TRAIN
from wildsift.project import export, label_history

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="each needs a fault of Linux's")

NEED_PYTORCH = {"finetune", "patches", "survey-train", "survey-audit", "survey-detect"}
NEED_PYTORCH |= {"survey-map"}
# Each of these writes in the same way as a job that is tested here.
ONLY_BENCHMARKED = {
    "survey-estimate",
    "survey-start",
    "survey-proposals",
    "spread-run",  # `test_processes.py` kills a worker and a parent
    "audit",
    "import-results",
    "labels-undo",
    "export-sheets",
}


@pytest.fixture(scope="module")
def trials_of(call, tmp_path_factory):
    made = {}

    def trials(name):
        if name in NEED_PYTORCH and not TRAIN.is_installed():
            pytest.skip("needs the train extra")
        if name not in made:
            made[name] = Trials(name, tmp_path_factory.mktemp(name), call)
        return made[name]

    return trials


@pytest.mark.parametrize("job", [job for job in JOBS if job not in ONLY_BENCHMARKED])
def test_a_killed_command_resumes_to_the_same_outputs(trials_of, job):
    assert kills.strike("kill", trials_of(job), count=1, seed=0) == (1, 0)


@pytest.mark.parametrize(
    ("job", "free_bytes"),
    [
        ("first-run", 50_000),
        ("upgrade", 200_000),
        ("compare", 200_000),
        ("finetune", 200_000),
        ("export", 300_000),
    ],
)
def test_a_full_disk_is_named_and_costs_nothing(trials_of, job, free_bytes):
    trials = trials_of(job)
    ended = trials.run(fault=partial(forked.small_disk, free_bytes))
    assert "free" in ended.refusal()
    trials.check_nothing_lost()
    trials.check_resumes()


@pytest.mark.parametrize(
    ("job", "stage"),
    [
        *[("added-card", "Listing"), ("compare", "Comparing"), ("finetune", "Reading")],
        *[("survey-detect", "Detecting"), ("export", "Copying")],
    ],
)
def test_a_source_that_vanishes_is_named_and_costs_nothing(trials_of, job, stage):
    trials = trials_of(job)
    ended = trials.run(fault=partial(forked.unplugged_at, trials.media, stage))
    assert "plugged in" in ended.refusal() and str(trials.media) in ended.refusal()
    trials.check_nothing_lost()
    trials.check_resumes()


@pytest.mark.parametrize("command", ["labels undo", "labels undo 2", "labels rename lynx bobcat"])
def test_a_correction_whose_tables_failed_is_finished_and_not_made_twice(tmp_path, command):
    study = Study.make(tmp_path)
    study.sheet("01a,lynx")
    study.sheet("02a,fox")
    table, words = (
        study.project / "results.csv",
        [*command.split(), "--project", str(study.project)],
    )
    table.unlink()
    table.mkdir()  # it cannot be replaced, as when a spreadsheet has it open on Windows
    assert "same command again" in str(CliRunner().invoke(app, words).exception)
    table.rmdir()
    assert CliRunner().invoke(app, words).exit_code == 0
    said = {row["label"] for row in rows(table) if row["label_source"] == "person"}
    assert said == ({"lynx"} if "undo" in command else {"bobcat", "fox"})
    assert len(label_history(study.project)) == 3


def test_an_audit_whose_sheet_failed_writes_it_next_time_and_keeps_what_is_typed(study):
    sheet, words = study.project / "audit.csv", ["audit", "--project", str(study.project)]
    with mock.patch("wildsift.review.audit.write_sheet", side_effect=OutputError("full")):
        assert CliRunner().invoke(app, words).exit_code
    assert "0 of 3 sampled" in CliRunner().invoke(app, words).stdout
    assert len(rows(sheet)) == 9
    sheet.write_text(typed := "file,label\nnorth/01a.jpg,fox")
    assert CliRunner().invoke(app, words).exit_code == 0
    assert sheet.read_text() == typed


@pytest.mark.parametrize("name", ["cameras.csv", "cameras.xlsx"])
def test_a_sheet_that_could_not_be_remembered_is_not_taken_for_an_edited_one(study, name):
    full = mock.patch("wildsift.catalog.settings.remember_hash", side_effect=OutputError("full"))
    with full, pytest.raises(OutputError):
        export("deployments", study.project / name, study.project)
    for _ in range(2):
        assert export("deployments", study.project / name, study.project).counts == {"north": 1}


def test_the_checks_notice_a_lost_label_and_a_cut_output(trials_of):
    trials = trials_of("export")
    trials.run()
    table = trials.work / "a.csv"
    table.write_bytes(table.read_bytes()[:500])
    with pytest.raises(AssertionError, match="csv is neither"):
        trials.check_nothing_lost()
    with open_catalog(trials.work / "wildsift-project") as catalog, catalog:
        catalog.execute("DELETE FROM labels WHERE id = 1")
    with pytest.raises(AssertionError, match="labels changed"):
        trials.check_nothing_lost()
