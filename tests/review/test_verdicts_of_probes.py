"""Using a probe for verdicts: what is shown first, the target's ranking, and undoing it."""

import shutil
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest

from tests.learn import blobs
from tests.trap_cards import rows
from wildsift import project as api
from wildsift.catalog import predictions
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.learn.naming import NamedFrames
from wildsift.learn.probe.model import Probe
from wildsift.project.browsing import Browser
from wildsift.records import Boxes, Label
from wildsift.review.queue import apply_probe, retrain_to_propose


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Two cameras, of which one is labelled. Its discs are `Foxes`, and the target is `fox`."""
    home = tmp_path_factory.mktemp("prepared")
    boxes = blobs.make_camera(home / "card/ridge", blobs.scenery(0), 8)
    blobs.make_camera(home / "card/creek", blobs.scenery(0), 6, seed=1)
    lines = [f"ridge/{file},{'Foxes' if box else 'empty'}" for file, box in boxes.items()]
    (home / "labels.csv").write_text("\n".join(["file,label", *lines]))
    api.run(home / "card", "fox", project=home / "project")
    api.import_labels(home / "labels.csv", home / "project")
    api.embed(home / "project")
    api.run(home / "card", project=home / "project")
    return home


@pytest.fixture
def project(prepared, tmp_path):
    return shutil.copytree(prepared / "project", tmp_path / "project")


def table(project):
    return rows(project / "results.csv")


def at_creek(project, column):
    return {row["file"][6:10]: row[column] for row in table(project) if row["camera"] == "creek"}


def verdicts_of_events(project):
    events = {}
    for row in table(project):
        events.setdefault(row["event"], set()).add(row["verdict"])
    order = ("occupied", "unsure", "empty")
    return {event: min(said, key=order.index) for event, said in events.items()}


def say_of_all(monkeypatch, verdict, label, has_person=None):
    def judge(probe, embeddings):
        said = (verdict, "made up", 0.0, label, 1.0, has_person)
        chances = np.zeros((len(embeddings), len(probe.classes)), np.float32)
        return NamedFrames(*([each] * len(embeddings) for each in said)), chances

    monkeypatch.setattr(Probe, "judge", judge)


def relabel(project, name):
    """One fox stays, or the guesses would follow the correction."""
    files = [row.file for row in api.list_labels(project) if row.name == "foxes"][1:]
    sheet = project.with_name("again.csv")
    sheet.write_text("\n".join(["file,label", *(f"{file},{name}" for file in files)]))
    api.import_labels(sheet, project)


def test_the_proposal_changes_nothing_and_its_figures_come_true(project, monkeypatch):
    say_of_all(monkeypatch, "empty", "empty")
    before, earlier = verdicts_of_events(project), list(api.read_results(project))
    probe, proposal = retrain_to_propose(project)
    assert (list(api.read_results(project)), len(api.label_history(project))) == (earlier, 1)
    apply_probe(project, probe)
    after = verdicts_of_events(project)
    assert Counter({each.name: each.now for each in proposal.verdicts}) == Counter(before.values())
    foreseen = Counter({each.name: each.afterwards for each in proposal.verdicts})
    assert foreseen == Counter(after.values())
    set_aside = [event for event in after if after[event] == "empty" != before[event]]
    assert proposal.set_aside == len(set_aside) > 0
    assert (proposal.target.name, proposal.target.afterwards) == ("fox", 4)  # the labelled ones
    assert proposal.doubts[0].startswith("Only 8 events are labelled")
    assert "foxes (4)" in proposal.doubts[1]
    assert "1 of 2 cameras, and none from creek" in proposal.doubts[2]
    assert f"have {len(set_aside)} of the events" in proposal.doubts[2]


def test_the_target_keeps_its_ranking_under_another_name(project, prepared):
    def ranks_the_discs_first():
        scores = {file: float(score) for file, score in at_creek(project, "target_score").items()}
        return {int(file[:2]) for file in sorted(scores, key=scores.get)[-6:]} == {1, 3, 5}

    api.retrain(project)
    assert ranks_the_discs_first()
    api.rename_species("foxes", "renard", project)
    api.retrain(project)
    assert ranks_the_discs_first()
    assert Browser(project).index.queue.has_learnt(["fox"])
    summary = api.run(prepared / "card", project=project)
    assert (summary.find, summary.notes) == (["fox"], []) and ranks_the_discs_first()


def test_undoing_brings_back_the_results_the_flags_and_the_next_run(project, prepared, monkeypatch):
    earlier = table(project)
    say_of_all(monkeypatch, "occupied", "hiker", has_person=True)
    change = api.retrain(project).change
    assert set(at_creek(project, "has_person").values()) == {"true"}
    assert api.label_history(project)[0].number == change
    assert api.undo_labels(project=project).notes == []
    assert table(project) == earlier and not (project / "applied.wildsift").exists()
    summary = api.run(prepared / "card", project=project)
    assert (summary.files_read, summary.notes, table(project)) == (0, [], earlier)


@pytest.mark.parametrize("first", ["review", "file"])
def test_undoing_brings_back_the_earlier_probe(project, prepared, first):
    model = project.with_name("foxes.wildsift")
    if first == "file":
        api.run(prepared / "card", project=project, model=api.train(project, model).model)
        model.unlink()
    else:
        api.retrain(project)
    earlier = at_creek(project, "label"), at_creek(project, "target_score")
    relabel(project, "marten")
    api.retrain(project)
    assert "marten" in at_creek(project, "label").values()
    api.run(prepared / "card", project=project)
    if first == "review":
        with pytest.raises(WildsiftError, match="undo change 4 first"):
            api.undo_labels(2, project)
    assert api.undo_labels(project=project).notes == []
    assert (at_creek(project, "label"), at_creek(project, "target_score")) == earlier
    api.run(prepared / "card", project=project)
    assert (at_creek(project, "label"), at_creek(project, "target_score")) == earlier


def test_an_interrupted_use_can_be_undone(project, monkeypatch):
    api.retrain(project)
    earlier = table(project)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        say_of_all(patch, "empty", "empty")
        patch.setattr("wildsift.catalog.sifts.finish", Mock(side_effect=KeyboardInterrupt))
        api.retrain(project)
    api.undo_labels(project=project)
    assert table(project) == earlier


def test_a_card_added_since_is_unsure_until_the_next_run(project, prepared, tmp_path):
    card = shutil.copytree(prepared / "card", tmp_path / "card")
    api.retrain(project)
    blobs.make_camera(card / "marsh", blobs.scenery(1), 2, seed=2)
    api.run(card, project=project)
    assert "brings them up to date" in api.undo_labels(project=project).notes[0]
    assert {row["verdict"] for row in table(project) if row["camera"] == "marsh"} == {"unsure"}
    assert api.run(card, project=project).made_with["Model"].startswith("the default")


def test_the_results_of_a_later_run_stay(project, prepared):
    api.retrain(project)
    labels = [
        Label(each.file, each.name.replace("foxes", "seal")) for each in api.list_labels(project)
    ]
    model = api.train(project, project.with_name("seals.wildsift"), labels).model
    api.run(prepared / "card", project=project, model=model)
    later = table(project)
    assert "they stay" in api.undo_labels(project=project).notes[0]
    assert table(project) == later
    assert api.run(prepared / "card", project=project).made_with["Model"] == "seals.wildsift"


def test_the_boxes_of_the_runs_own_model_are_no_veto(project, monkeypatch):
    box = Boxes(np.array([[0, 0, 50, 50]], "f4"), np.array(["animal"]), np.array([0.9], "f4"))
    with open_catalog(project) as catalog, catalog:
        for model, frame in catalog.execute(
            "SELECT model_id, frame_id FROM predictions"
        ).fetchall():
            predictions.add_boxes(catalog, model, frame, box)
    say_of_all(monkeypatch, "empty", "empty")
    for _ in range(2):
        api.retrain(project)
        assert set(at_creek(project, "label").values()) == {"empty"}
