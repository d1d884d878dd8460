"""Training, running, review order and the audit, on the practice card and the real networks."""

import csv
import json
import shutil

import numpy as np
import pytest

from wildsift.catalog import embeddings, files, results
from wildsift.catalog.database import open_catalog
from wildsift.errors import ModelError, ProjectError
from wildsift.learn.dataset import TooFewLabelsError
from wildsift.learn.probe.crops import BurstExaminer
from wildsift.learn.probe.embedding import VECTOR, EmbeddingJudge, ProbeInputs
from wildsift.learn.probe.job import train
from wildsift.learn.probe.judge import ProbeJudge
from wildsift.learn.probe.store import embed
from wildsift.learn.sources import labelled
from wildsift.models.saved import load_model
from wildsift.progress import silent
from wildsift.project import import_labels, read_results, run
from wildsift.records import Label
from wildsift.review.audit import draw_audit, read_audit
from wildsift.review.queue import labelled_events, load_queue, next_events, retrain
from wildsift.sift.default_judge import DefaultJudge
from wildsift.sift.job import sift
from wildsift.sift.reading import Reader


def write_sheet(path, labels):
    with path.open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet).writerows([("file", "label"), *labels.items()])
    return path


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """A card, its truth, the labels of its first three quarters, and a project trained on those."""
    from practice_card import make_card

    home = tmp_path_factory.mktemp("season")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("practice_card.VISITS", ["empty", "cat", "empty", "horse"])
        truth = make_card(home / "card", events_per_camera=16)
    given = {f: name for f, name in truth.items() if not 36 < int(f[-8:-4]) <= 48}
    run(home / "card", project=home / "project")
    import_labels(write_sheet(home / "labels.csv", given), home / "project")
    stages = {}
    trained = train(
        home / "project", home / "model", progress=lambda s, _, total: stages.update({s: total})
    )
    assert stages == {"Embedding labelled frames": len(given) - 1}  # one is damaged
    assert not retrain(home / "project").applied
    assert embed(home / "project") == 25
    return home, truth, given, trained


@pytest.fixture
def project(season, tmp_path):
    return shutil.copytree(season[0] / "project", tmp_path / "project")


def verdicts(project):
    return {row.file: row.verdict for row in read_results(project)}


def test_the_card_says_what_was_learnt_and_how_it_was_validated(season):
    *_, trained = season
    card = load_model(trained.model).card
    assert card["counts"] == {"cat": 19, "empty": 36, "horse": 18}
    assert (card["split"], card["licence"]) == ("camera", "Apache-2.0")
    assert card["validation"]["accuracy"] > 0.9
    assert card["validation"]["threshold"]["events"] == 13
    assert "IMG_" not in json.dumps(card)
    assert "split by camera" in trained.report_html.read_text("utf-8")


def test_a_run_rescores_cached_frames_and_names_the_unlabelled_ones(season, project):
    home, truth, given, trained = season
    assert run(home / "card", "horse", model=trained.model, project=project).files_read == 0
    rows = [row for row in read_results(project) if row.status == "ok" and row.file not in given]
    assert [row.label for row in rows] == [truth[row.file] for row in rows]
    assert [row.label for row in rows[:6]] == ["horse"] * 6
    assert {truth[row.file] for row in rows if row.verdict == "empty"} == {"empty"}
    assert [row.verdict for row in read_results(project) if row.status == "damaged"] != ["empty"]


def test_the_plain_judge_agrees_with_rescoring(season, project):
    home, truth, given, trained = season
    run(home / "card", "cat", model=trained.model, project=project)
    file = min(f for f in truth.keys() - given.keys() if truth[f] == "cat")
    (cached,) = (row for row in read_results(project) if row.file == file)
    judge = ProbeJudge(load_model(trained.model), ["cat"])
    with open_catalog(project) as catalog:
        only = catalog.execute("SELECT id FROM files WHERE path = ?", (file,)).fetchone()
        reader = Reader(home / "card", judge.min_size_wh)
        model, read = sift(catalog, reader, lambda: judge, list, lambda *_: None, set(only))
        (direct,) = (row for row in results.results(catalog, model) if row.file == file)
    assert read == 3
    assert (direct.verdict, direct.label) == (cached.verdict, cached.label)
    assert direct.target_score == pytest.approx(cached.target_score, abs=2e-3)


def test_what_a_run_found_is_taken_over_and_embeds_as_a_new_examination_would(season, project):
    home, truth, *_ = season
    # At the size that a run reads, so that both ways see the same pixels.
    judge = EmbeddingJudge(ProbeInputs(min_size_wh=DefaultJudge.min_size_wh))
    reader, vectors, examined = Reader(home / "card", judge.min_size_wh), [], []
    with open_catalog(project) as catalog, pytest.MonkeyPatch.context() as patch:
        examine = BurstExaminer._examine
        patch.setattr(BurstExaminer, "_examine", lambda *a: examined.append(1) or examine(*a))
        ids = {
            truth[each.path]: each.id for each in files.originals(catalog, 1) if each.camera_time
        }
        for spoilt, expected in [("", 0), ("old", 3)]:
            with catalog:
                query = "UPDATE sifts SET fingerprint = fingerprint || ?, stretches = '[]'"
                catalog.execute(query, (spoilt,))
            model, _ = sift(catalog, reader, lambda: judge, list, silent, set(ids.values()))
            assert len(examined) == expected
            vectors.append(next(embeddings.blocks(catalog, model, VECTOR)).vectors)
    assert vectors[0][:, :768].any(1).sum() == 6  # the frames of a cat's burst, and of a horse's
    np.testing.assert_allclose(*vectors, atol=0.01)


def test_the_queue_ranks_unlabelled_events_by_target_and_by_likeness(season, project):
    _, truth, given, _ = season
    assert [truth[row.file] for row in next_events(project, 2, find=["cat"])] == ["cat", "cat"]
    horse = min(file for file in given if given[file] == "horse")
    assert [truth[row.file] for row in next_events(project, 2, like=horse)] == ["horse", "horse"]
    assert len(load_queue(project).by_uncertainty(labelled_events(project))) == 8


def test_an_audit_counts_misses_and_belongs_to_one_model(season, project, tmp_path, wildsift):
    assert retrain(project).applied
    audit = draw_audit(project, seed=0, empties=True)
    first, *others = audit.events
    assert {verdicts(project)[file] for event in audit.events for file in event.files} == {"empty"}
    assert (audit.misses, audit.current, audit.population) == (None, True, 1 + len(others))

    answers = {file: "empty" for event in others for file in event.files}
    import_labels(write_sheet(tmp_path / "answers.csv", answers), project)
    assert read_audit(project).misses is None  # the first one drawn was skipped
    import_labels(write_sheet(tmp_path / "answers.csv", {first.files[1]: "cat"}), project)
    report = json.loads(wildsift("audit", "--project", project, "--json").stdout)
    assert report["complete"]
    assert report["current"]
    assert (report["misses"]["fewest"], report["misses"]["most"]) == (1, 1)

    retrain(project)
    assert not read_audit(project).current
    with pytest.raises(ProjectError, match="nothing to audit"):
        draw_audit(project, empties=True)


def test_a_refused_training_leaves_the_earlier_model(season, project, tmp_path):
    _, _, given, trained = season
    model = shutil.copy(trained.model, tmp_path / "model")
    with pytest.raises(TooFewLabelsError, match="only one class"):
        train(project, model, [Label(file, "cat") for file in given])
    assert model.read_bytes() == trained.model.read_bytes()


def test_a_damaged_model_or_an_unknown_class_is_refused_before_any_work(season, tmp_path):
    home, *_, trained = season
    (tmp_path / "cut").write_bytes(trained.model.read_bytes()[:-9])
    with pytest.raises(ModelError, match="damaged"):
        run(home / "card", model=tmp_path / "cut", project=tmp_path / "new")
    with pytest.raises(ModelError, match="choose --find from cat, empty, horse"):
        run(home / "card", "saola", model=trained.model, project=tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("by_sheet", [False, True])
def test_class_folders_are_not_cameras_and_split_no_burst(season, tmp_path, monkeypatch, by_sheet):
    monkeypatch.setenv("WILDSIFT_CACHE", str(tmp_path / "cache"))
    home, _, given, _ = season
    photos, sheet = [file for file in given if file.endswith("JPG") and "9999" not in file], {}
    for number, file in enumerate(photos):
        name = "empty" if number % 3 == 2 else given[file]  # the animal has left by the third
        (tmp_path / "sorted" / name).mkdir(parents=True, exist_ok=True)
        shutil.copy(home / "card" / file, tmp_path / "sorted" / name / f"{number}.jpg")
        sheet[f"{name}/{number}.jpg"] = name
    labels = write_sheet(tmp_path / "sheet.csv", sheet) if by_sheet else None
    with labelled(tmp_path / "sorted", labels) as (dataset, _):
        assert {each.camera for each in dataset.examples} == {"SYN0001", "SYN0002"}
        bursts = [int(each.path.split("/")[1].split(".")[0]) // 3 for each in dataset.examples]
        assert len(set(zip(bursts, dataset.events, strict=True))) == 24
        assert len(set(dataset.events)) > 20


def test_the_command_prints_scores_and_refuses_another_methods_option(project, tmp_path, wildsift):
    done = wildsift("train", project, "--out", tmp_path / "model")
    assert done.returncode == 0
    assert "split by camera" in done.stdout
    refused = wildsift("train", project, "--out", tmp_path / "model", "--patch-px", 300)
    assert refused.returncode == 2
    assert "--method patches" in refused.stderr


def test_cows_are_told_from_other_things(shared, tmp_path):
    scores = train(shared / "data/small/cow", tmp_path / "model").card["validation"]
    assert scores["accuracy"] >= 0.98
