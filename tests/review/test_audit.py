"""From a model's guesses and a random sample to records, estimates and detection histories."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from tests.guessed_seasons import GuessedSeason, Photo, label
from tests.trap_cards import ANIMAL, rows
from wildsift import project as ws
from wildsift.catalog import settings
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested

TRUTH = {"roe deer": 152, "fox": 30, "lynx": 8}


def photos():
    """The model is right about roe deer when it is sure, and takes a stump at `c` for a lynx."""
    kinds = [("roe deer", "roe deer", 0.95)] * 140 + [("fox", "roe deer", 0.4)] * 10
    kinds += [("fox", "fox", 0.9)] * 20 + [("roe deer", "deer", 0.99)] * 12
    kinds += [("empty", "empty", 0)] * 50
    found = [Photo("abc"[at % 3], 2 * at + 1, *kind) for at, kind in enumerate(kinds)]
    found += [Photo("a", 60 * at + 2, "lynx", "lynx", 0.8) for at in range(6)]
    found += [Photo("b", 100, "lynx", "cat", 0.9), Photo("b", 400, "lynx", "lynx", 0.3)]
    found += [Photo("c", 60 * at + 2, "empty", "lynx", 0.99) for at in range(4)]
    # The same deer, ten minutes on, is a second event but not a second independent one.
    return found + [each._replace(hour=each.hour + 1 / 6) for each in found[:20]]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return GuessedSeason(tmp_path_factory.mktemp("season"), ("lynx",)).add_card(photos())


@pytest.fixture
def season(made, tmp_path):
    shutil.copytree(made.folder, tmp_path / "season")
    return replace(made, folder=tmp_path / "season", truth=dict(made.truth))


@pytest.fixture
def checked(season):
    ws.draw_audit(season.project, 150, seed=1, find=["roe deer"])
    season.answer()
    return season


def counts(season, **rules):
    return Counter((row["Species"], row["Source"]) for row in season.table("events.csv", **rules))


def test_guesses_are_unverified_and_counted_once_until_a_rule_says_otherwise(season):
    assert counts(season) == {("unverified", "model"): 194}
    assert season.table("estimates.csv") == [
        {"species": "lynx", "checked_events": "0", "estimated_events": "", "low": "0", "high": ""}
    ]
    fixed = counts(season, records=0.85)
    assert (fixed["lynx", "model"], fixed["unverified", "model"]) == (4, 17)
    assert counts(season) == fixed  # the project remembers the rule
    with pytest.raises(WildsiftError, match="no rule"):
        ws.write_answers(season.project, records="85")


def test_labels_that_were_not_drawn_at_random_prove_nothing(season):
    label(season.project, {each.path: each.truth for each in photos()[20:120]})
    assert counts(season) == {("roe deer", "person"): 100, ("unverified", "model"): 94}


def test_an_audit_makes_records_of_the_precise_guesses_only(checked):
    table = checked.table("events.csv")
    models = [row for row in table if row["Source"] == "model" and row["Species"] != "unverified"]
    assert len(models) > 20
    assert {(row["Species"], row["Score"]) for row in models} == {("roe deer", "0.95")}
    assert {"deer", "fox"} <= {row["Guess"] for row in table if row["Species"] == "unverified"}
    assert ("roe deer", "model") not in counts(checked, records="people")


def test_exports_say_which_guesses_are_records(checked):
    ws.export("coco-ct", checked.folder / "coco.json", checked.project)
    document = json.loads((checked.folder / "coco.json").read_text())
    names = {each["id"]: each["name"] for each in document["categories"]}
    believed = [each for each in document["annotations"] if each.get("is_record")]
    assert {(names[e["category_id"]], checked.truth[e["image_id"]]) for e in believed} == {
        ("roe deer", "roe deer")
    }
    sheet = checked.folder / "cameras.csv"
    sheet.write_text("camera,latitude,longitude\na,1,1\nb,2,2\nc,3,3\n")
    ws.import_deployments(sheet, checked.project, time_zone="+00:00")
    about = ws.Description(contributors=["A field station"], sampling_design="targeted")
    out = ws.export("camtrap-dp", checked.folder / "dp", checked.project, description=about).out
    guessed = [r for r in rows(out / "observations.csv") if r["classificationMethod"] == "machine"]
    assert {(row["observationType"], row["scientificName"]) for row in guessed} == {
        ("animal", "Capreolus capreolus"),
        ("blank", ""),
        ("unclassified", ""),
    }


def test_intervals_hold_the_independent_events_and_close_on_them(checked, wildsift):
    for row in checked.table("estimates.csv"):
        assert int(row["low"]) <= TRUTH[row["species"]] <= int(row["high"])
    report = json.loads(wildsift("audit", "--project", checked.project, "--json").stdout)
    assert report["complete"]
    assert {each["species"] for each in report["estimates"]} == set(TRUTH)
    assert any(each["found"] == ["fox"] for each in report["events"])
    ws.draw_audit(checked.project, 1000, more=True)
    checked.answer()
    final = checked.table("estimates.csv")
    assert {r["species"]: (float(r["estimated_events"]), r["low"], r["high"]) for r in final} == {
        name: (true, str(true), str(true)) for name, true in TRUTH.items()
    }


def test_later_labels_from_the_queue_do_not_shift_an_estimate(checked):
    def foxes():
        (found,) = (e for e in ws.read_audit(checked.project).estimates if e.species == "fox")
        return found

    before = foxes()
    label(checked.project, {path: name for path, name in checked.truth.items() if name == "fox"})
    assert foxes().estimated_events == max(before.estimated_events, TRUTH["fox"])
    assert foxes().low == TRUTH["fox"]


def test_the_figures_stop_at_a_skipped_event(season):
    first, *others = ws.draw_audit(season.project, 200, seed=0).events
    label(season.project, {each.files[0]: season.truth[each.files[0]] for each in others})
    audit = ws.read_audit(season.project)
    assert (audit.checked, audit.precisions, audit.estimates[0].estimated_events) == (0, [], None)
    label(season.project, {first.files[0]: season.truth[first.files[0]]})
    assert ws.read_audit(season.project).checked == 1 + len(others)


def test_a_new_card_has_no_estimate_until_it_is_drawn_from_too(checked):
    checked.add_card([Photo("d", 3 * at, "fox", "fox" if at else "lynx") for at in range(60)])
    audit = ws.read_audit(checked.project)
    assert (audit.unreached, audit.current) == (60, False)
    assert {each.estimated_events for each in audit.estimates} == {None}
    ws.draw_audit(checked.project, 30, seed=0, more=True)
    checked.answer()
    (foxes,) = (each for each in ws.read_audit(checked.project).estimates if each.species == "fox")
    assert foxes.low <= 90 <= foxes.high < 130


def test_an_audit_outlasts_a_renamed_folder_a_renamed_species_and_another_gap(checked):
    def figures():
        found = ws.read_audit(checked.project).estimates
        return sorted((each.estimated_events, each.low, each.high) for each in found)

    before = figures()
    (checked.folder / "cards/a").rename(checked.folder / "cards/ridge")
    with ingested(checked.folder / "cards", checked.project):
        pass
    ws.rename_species("roe deer", "chevreuil", checked.project)
    assert figures() == before
    assert counts(checked)["chevreuil", "model"] > 20
    # Visits six hours apart are now one, so the sample lacks labels for their neighbours.
    ws.write_answers(checked.project, gap_minutes=400)
    assert not ws.read_audit(checked.project).complete


def test_a_trained_model_is_not_scored_on_checks_that_it_may_have_learnt_from(checked):
    with open_catalog(checked.project) as catalog, catalog:
        catalog.execute("UPDATE models SET name = 'probe' WHERE name = 'imported'")
        chosen = {"source": "review", "name": "applied.wildsift", "digest": "abc"}
        settings.RESULTS_CHOICES.set(catalog, settings.NO_CHOICES | {"model": chosen})
    audit = ws.read_audit(checked.project)
    assert audit.precisions == []
    assert [each.species for each in audit.estimates] == ["lynx", "roe deer", "fox"]
    assert audit.estimates[1].estimated_events == pytest.approx(TRUTH["roe deer"], rel=0.1)
    assert ("roe deer", "model") not in counts(checked)


def test_the_offered_events_give_the_true_history(season):
    offered = ws.history_candidates(season.project, sheet=True)
    assert len({(each.station, each.occasion) for each in offered}) == len(offered) <= 9
    assert (offered[0].station, offered[0].chance) == ("c", 0.99)
    for _ in range(3):
        season.answer("candidates.csv")
        ws.history_candidates(season.project, sheet=True)
    history = ws.write_answers(season.project).history("lynx")
    assert {name: row.tolist() for name, row in history.items()} == {
        "a": [1, 1, 0],
        "b": [1, 0, 1],
        "c": [0, 0, 0],
    }


def test_a_filled_sheet_is_not_written_over(season):
    ws.draw_audit(season.project, 5, seed=0)
    sheet = season.project / "audit.csv"
    sheet.write_text(sheet.read_text("utf-8").replace(",,", ",fox,", 1), "utf-8")
    with pytest.raises(WildsiftError, match="import labels"):
        ws.draw_audit(season.project, 5, more=True)
    ws.import_labels(sheet, season.project)
    assert len(ws.draw_audit(season.project, 5, more=True).events) >= 10


def test_photos_without_times_can_be_audited(tmp_path):
    images = [{"file": f"a/{at}.jpg", "detections": [ANIMAL] * (at % 2)} for at in range(8)]
    (tmp_path / "md.json").write_text(json.dumps({"images": images}))
    ws.import_results(tmp_path / "md.json", tmp_path / "p")
    ws.draw_audit(tmp_path / "p")
    label(tmp_path / "p", {f"a/{at}.jpg": "fox" if at < 3 else "empty" for at in range(8)})
    audit = ws.read_audit(tmp_path / "p")
    assert [(each.species, each.low, each.high) for each in audit.estimates] == [("fox", 3, 3)]
    assert (audit.population, audit.misses.found) == (4, 2)
    label(tmp_path / "p", {"a/4.jpg": "setup"})
    assert ws.read_audit(tmp_path / "p").misses.found == 2
