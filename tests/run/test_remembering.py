"""A run with no options keeps to the model and the options that the project last used."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.fixtures.make import HERE
from tests.fixtures.released import assembled, restored
from tests.learn import blobs
from tests.run.test_field_models import paint
from tests.sparrow_bundles import REDNESS, blob_detector, network, write_bundle
from tests.trap_cards import rows
from wildsift import project as api
from wildsift.catalog import settings
from wildsift.catalog.database import open_catalog
from wildsift.cli.main import app
from wildsift.errors import ModelError, ProjectError
from wildsift.models.saved import load_model
from wildsift.records import Label


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    home = tmp_path_factory.mktemp("prepared")
    boxes = blobs.make_camera(home / "card/first", blobs.scenery(0), 8)
    blobs.write_sheet(home / "labels.csv", boxes)
    api.run(home / "card", project=home / "project")
    api.import_labels(home / "labels.csv", home / "project")
    api.train(home / "project", home / "seals.wildsift")
    return home


@pytest.fixture
def home(prepared, tmp_path, monkeypatch):
    """A labelled `card`, its `project` and `seals.wildsift`, in the working directory."""
    home = shutil.copytree(prepared, tmp_path / "home")
    monkeypatch.chdir(home)
    run()
    return home


def run(find=None, **options):
    return api.run("card", find, project="project", **options)


def add_card():
    blobs.make_camera(Path("card/second"), blobs.scenery(1), 4, seed=1)


def new_guesses(project="project"):
    return {row.label for row in api.read_results(project) if row.camera == "second"} - {"empty"}


def learnt_here(home):
    with open_catalog(home / "project") as catalog:
        return settings.LEARNT_HERE.get(catalog)


def train_walruses(out, name="walrus"):
    sheet = rows(Path("labels.csv"))
    labels = [Label(row["file"], row["label"].replace("seal", name)) for row in sheet]
    return api.train("project", out, labels).model


def test_the_command_keeps_and_names_the_model_until_told_none(home, wildsift):
    run("seal", model="seals.wildsift", frames_per_second=1)
    add_card()
    done = wildsift("run", "--project", "project")
    assert "Model: seals.wildsift\nFind: seal\nVideo frames a second: 1\n" in done.stdout
    assert new_guesses() == {"seal"}
    assert "Model: <b>seals.wildsift</b>" in (home / "project/report.html").read_text("utf-8")
    done = wildsift("run", "card", "--project", "project", "--model", "none", "--find", "none")
    assert "Model: the default" in done.stdout and "Find:" not in done.stdout
    assert "seal" not in new_guesses()
    assert run().made_with["Model"].startswith("the default")


def test_the_command_needs_a_folder_for_a_new_project(tmp_path):
    done = CliRunner().invoke(app, ["run", "--project", str(tmp_path / "new")])
    assert "give their folder" in str(done.exception) and not (tmp_path / "new").exists()


def test_the_model_outlives_its_file_the_directory_and_the_projects_name(home, monkeypatch):
    run(model="seals.wildsift")
    add_card()
    (home / "project").rename(home / "renamed")
    monkeypatch.chdir(home / "card")
    assert api.run(".", project="../renamed").notes == []
    (home / "seals.wildsift").unlink()
    (note,) = api.run(".", project="../renamed").notes
    assert "the project's copy is used" in note and new_guesses("../renamed") == {"seal"}
    (home / "renamed/remembered.wildsift").unlink()
    with pytest.raises(ModelError, match=r"no longer at .*seals\.wildsift.*--model none"):
        api.run(".", project="../renamed")


def test_a_model_that_is_trained_again_is_followed(home):
    run(model="seals.wildsift")
    train_walruses("seals.wildsift")
    add_card()
    assert "has changed" in run().notes[0]
    assert (new_guesses(), run().notes) == ({"walrus"}, [])


def test_names_that_a_new_model_lacks_are_dropped_unless_they_were_just_given(home):
    run(["lynx", "fox"])
    with pytest.raises(ModelError, match="no class 'saola'"):
        run("saola", model="seals.wildsift")
    assert run(model="seals.wildsift").find == ["lynx", "fox"]
    run("morse", model=train_walruses("walruses.wildsift", "morse"))
    summary = run(model="seals.wildsift")
    assert summary.find == [] and "cannot find morse" in summary.notes[0]


@pytest.mark.parametrize("stage", ["Listing", "Sifting"])
def test_an_interrupted_run_resumes_without_its_options(home, stage):
    def interrupt(reached, done, total):
        if reached == stage:
            raise KeyboardInterrupt

    add_card()
    with pytest.raises(KeyboardInterrupt):
        run("seal", model="seals.wildsift", progress=interrupt)
    assert (run().find, new_guesses()) == (["seal"], {"seal"})


def test_a_refused_folder_changes_nothing(home):
    paint(home / "other/a.png", (1, 2, 3))
    with pytest.raises(ProjectError):
        api.run("other", model="seals.wildsift", project="project")
    assert run().made_with["Model"].startswith("the default")


@pytest.mark.parametrize("by_name", [False, True])
def test_the_applied_probe_stays_while_review_retrains(home, by_name):
    api.embed("project")
    assert api.retrain("project", apply=not by_name).applied != by_name
    if by_name:
        run(model="project/probe.wildsift")
    sheet = home / "labels.csv"
    rows = sheet.read_text()  # One seal stays, or its guesses would follow the correction.
    sheet.write_text(rows.replace("seal", "walrus", rows.count("seal") - 1))
    api.import_labels(sheet, home / "project")
    assert "walrus" in api.retrain("project", apply=False).card["classes"]
    add_card()
    summary = run()
    assert (new_guesses(), summary.notes, learnt_here(home)) == ({"seal"}, [], True)
    named = "probe.wildsift" if by_name else "applied.wildsift (learnt in review)"
    assert summary.made_with == {"Model": named}


def test_only_a_probe_of_the_projects_own_labels_was_learnt_here(home):
    walruses = train_walruses("walruses.wildsift")
    for model, expected in [("seals.wildsift", True), (walruses, False), ("none", False)]:
        run(model=model)
        assert learnt_here(home) == expected


def test_imported_results_hold_until_the_next_run(home):
    run("seal", model="seals.wildsift")
    results = {"images": [{"file": "first/00-0.jpg", "detections": []}]}
    (home / "md.json").write_text(json.dumps(results))
    api.import_results("md.json", "project")
    assert "<b>imported results</b>" in (home / "project/report.html").read_text("utf-8")
    assert not learnt_here(home)
    summary = run()
    assert summary.made_with == {"Model": "seals.wildsift", "Find": "seal"}
    assert "imported results no longer" in summary.notes[0] and learnt_here(home)


def test_a_classifier_keeps_its_species_and_detector(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paint(tmp_path / "card/red.png", (255, 0, 0))
    steps = 'method = "resize"\nnormalization = "unit"'
    write_bundle(tmp_path / "net", network(REDNESS), ["lynx", "fox", "blank"], "softmax", steps)
    blob_detector(tmp_path / "blobs")
    run(model="net", species=["fox"], detection=api.Detection("blobs", every_frame=True))
    monkeypatch.chdir(tmp_path / "card")

    def again(**options):
        summary = api.run(".", project="../project", **options)
        return summary, next(api.read_results("../project")).label

    summary, label = again()
    expected = {"Model": "net", "Species": "fox", "Detector": "blobs, on every frame"}
    assert (summary.made_with, summary.files_read, label) == (expected, 0, "carnivore")
    assert again(species="none")[1] == "lynx"
    again(species=["fox"])
    assert again(model="none")[0].made_with["Species"] == "fox"
    shutil.rmtree(tmp_path / "blobs")
    with pytest.raises(ModelError, match="--detector none"):
        again()
    assert "Detector" not in again(detection="none")[0].made_with


def released_with_probe(tmp_path, file):
    """A project of format 1 whose verdicts came from a probe, which is saved as `file`."""
    probe = assembled(HERE / "model-1/probe.json", tmp_path / "probe")
    dump = (HERE / "project-1/sifted.sql").read_text("utf-8")
    dump = dump.replace("f1a513a5c079a4a8727fbae1e2d6f865", load_model(probe).digest())
    (tmp_path / "dump.sql").write_text(dump, "utf-8")
    project = restored(tmp_path / "dump.sql", tmp_path / "project")
    probe.rename(tmp_path / file)
    return project


@pytest.mark.parametrize(
    ("file", "name", "own"),
    [("project/probe.wildsift", "applied.wildsift", True), ("cats.model", "cats.model", False)],
)
def test_a_released_project_keeps_the_probe_that_can_be_found(tmp_path, file, name, own):
    project = released_with_probe(tmp_path, file)
    with open_catalog(project) as catalog:
        choices = settings.NEXT_CHOICES.get(catalog)
    kept = project / choices["model"]["name"]
    assert (kept.name, choices["find"], learnt_here(tmp_path)) == (name, ["lynx"], own)
    assert load_model(kept).digest() == load_model(tmp_path / file).digest()


def test_a_released_project_whose_model_is_lost_says_what_to_give(tmp_path):
    project = restored(HERE / "project-1/sifted.sql", tmp_path / "project")
    with pytest.raises(ModelError, match=r"came from a probe.*--model none"):
        api.run(tmp_path, project=project)
