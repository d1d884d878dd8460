import json
from datetime import datetime, timedelta

import pytest

from tests.trap_cards import SHOTS, make_project, rows, save_photo
from wildsift import project as api
from wildsift.catalog import events, files, settings
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)[1]


def results(project):
    return rows(project / "results.csv", "file")


def sheet(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text)
    return tmp_path / "sheet.csv"


def test_imported_results_become_the_projects(project):
    found = results(project)
    shown = {f: (r["verdict"], r["label"], r["has_person"]) for f, r in found.items()}
    assert shown["ridge/west/IMG_1.JPG"] == ("occupied", "lynx", "false")
    assert shown["creek/walker.jpg"] == ("occupied", "animal", "true")
    assert shown["creek/=faint..jpg"][0] == "unsure"
    assert shown["creek/unjudged.jpg"] == ("unsure", "", "")


def test_damage_found_later_takes_an_imported_empty_back(project):
    event = results(project)["ridge/east/IMG_3.JPG"]["event"]
    with open_catalog(project) as catalog, catalog:
        files.set_decoded(catalog, files.stamps(catalog)["ridge/east/IMG_3.JPG"].id, None, "cut")
        model = settings.RUN_MODEL.get(catalog)
        assert {row[0]: row[4] for row in events.summaries(catalog, model)}[event] == "unsure"
    (row,) = (each for each in api.read_results(project) if each.event == event)
    assert (row.status, row.verdict, row.label) == ("damaged", "unsure", None)


def test_a_deleted_photos_result_does_not_pass_to_its_namesake_on_another_camera(tmp_path):
    def more(card):
        save_photo(card / "lake/IMG_9.JPG", seed=20)
        save_photo(card / "creek/100RECNX/IMG_8.JPG", seed=21)

    project = make_project(tmp_path, more)[1]
    names = ("walker.jpg", "IMG_8.JPG", "IMG_9.JPG")
    images = [{"file": f"creek/{name}", "detections": []} for name in names]
    (tmp_path / "creek.json").write_text(json.dumps({"images": images}))
    notes = api.import_results(tmp_path / "creek.json", project).notes
    assert "creek/IMG_9.JPG matches no file" in notes
    assert results(project)["lake/IMG_9.JPG"]["verdict"] == "unsure"
    assert results(project)["creek/100RECNX/IMG_8.JPG"]["verdict"] == "empty"


def test_a_species_label_leaves_the_person_flag_alone(project, tmp_path):
    labels = "file,label\nwalker.jpg,dog\nunjudged.jpg,hunter;truck\nIMG_3.JPG,deer"
    api.import_labels(sheet(tmp_path, labels), project)
    flags = {f: (r["has_person"], r["has_vehicle"]) for f, r in results(project).items()}
    assert flags["creek/walker.jpg"] == ("true", "false")
    assert flags["creek/unjudged.jpg"] == ("true", "true")


def test_results_are_evaluated_and_ensembled_like_a_model(project, tmp_path):
    lines = [f"{file},{'lynx' if n < 3 else 'other'}" for n, file in enumerate(SHOTS)]
    truth = sheet(tmp_path, "\n".join(["file,label", *lines]))
    scores = api.evaluate(tmp_path / "md.json", truth, ["lynx"]).scores
    assert [scores[name] for name in ("tp", "fp", "fn", "tn")] == [3, 1, 0, 4]
    other = [
        {"filepath": file, "prediction": "id;;;;lynx;lynx;lynx", "prediction_score": 0.9 * (n < 3)}
        for n, file in enumerate(SHOTS)
    ]
    (tmp_path / "sn.json").write_text(json.dumps({"predictions": other}))
    models = [str(tmp_path / "md.json"), str(tmp_path / "sn.json")]
    comparison = api.compare(tmp_path / "card", truth, ["lynx"], models, project)
    assert [(row["tp"], row["fp"]) for row in comparison.models] == [(3, 1), (3, 0)]
    assert comparison.ensembles


def test_tags_in_the_source_folder_are_labels_and_its_cameras_are_not(tmp_path):
    xmp = b"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><TagsList
        xmlns="http://www.digikam.org/ns/1.0/"><rdf:li>Species/Otter</rdf:li></TagsList></rdf:RDF>"""
    card, project = make_project(tmp_path, lambda c: save_photo(c / "creek/t.jpg", xmp=xmp))
    matching = api.import_labels(card, project)
    assert [(label.file, label.name) for label in matching.labels] == [("creek/t.jpg", "otter")]


def test_a_clock_shift_corrects_times_and_keeps_the_cameras_own(project, tmp_path):
    api.import_deployments(sheet(tmp_path, "camera,clock shift\nCREEK,+1y"), project)
    row = results(project)["creek/walker.jpg"]
    assert (row["captured_at"], row["camera_time"]) == (
        "2025-03-02T08:00:00",
        "2024-03-02T08:00:00",
    )


def test_a_row_for_a_folder_pairs_its_cameras_and_strays_are_named(project, tmp_path):
    imported = api.import_deployments(sheet(tmp_path, "site,tz\nridge,UTC\nlake,UTC"), project)
    assert imported.counts == {"ridge": 2}
    assert "lake matches no camera" in imported.notes[0]


def test_a_sheet_that_names_no_camera_is_refused(project, tmp_path):
    with pytest.raises(WildsiftError, match="such as creek"):
        api.import_deployments(sheet(tmp_path, "camera\nlake"), project)


def test_paired_cameras_are_one_station_under_both_rules(project, tmp_path):
    api.import_deployments(tmp_path / "cameras.csv", project)
    lynx = next(
        rate for rate in api.write_answers(project, records=0.5).rates if rate.species == "lynx"
    )
    assert (lynx.events_since_last_record, lynx.events_since_last_independent) == (1, 2)
    assert (lynx.by_hour[10], lynx.per_100_trap_days) == (2, pytest.approx(100 * 2 / 30))
    effort = rows(project / "answers/effort.csv", "station")["Ridge"]
    assert (effort["cameras"], effort["camera_days"], effort["trap_days"]) == ("2", "15.0", "10.0")
    history = [list(row.values()) for row in rows(project / "answers/history.csv")]
    assert ["lynx", "Ridge", "1", "0", "NA"] in history
    assert ["lynx", "Creek", "0", "0", "0"] in history
    assert list(rows(project / "answers/history.csv")[0])[2:4] == ["2024-03-01", "2024-03-08"]
    report = (project / "report.html").read_text("utf-8")
    assert "30.0 trap-days" in report and "7 days from 2024-03-01" in report


def test_a_moved_camera_is_two_stations_and_idle_days_are_no_effort(project, tmp_path):
    text = """camera,lat,lon,start,end,Problem1_from,Problem1_to
east,1,1,2024-03-01,2024-03-05,2024-03-02,2024-03-03
east,2,2,2024-03-06,2024-03-10,,
creek,3,3,2024-03-03,2024-03-05,,"""
    api.import_deployments(sheet(tmp_path, text), project)
    found = api.write_answers(project)
    days = {each.station: round(each.trap_days, 3) for each in found.effort}
    assert (days["ridge/east (place 1)"], days["ridge/east (place 2)"]) == (2, 4)
    with open_catalog(project) as catalog:
        backgrounds = [row["name"] for row in files.deployments(catalog)]
    assert backgrounds == ["creek", "ridge/east", "ridge/east from 2024-03-06", "ridge/west"]
    assert found.left_out["lie outside their camera's working dates"] == 1


def test_another_cards_results_do_not_pass_to_this_cards_photos(project, tmp_path):
    images = [{"file": "valley/IMG_3.JPG", "detections": []}]
    (tmp_path / "valley.json").write_text(json.dumps({"images": images}))
    with pytest.raises(WildsiftError, match=r"has the name of ridge/east/IMG_3\.JPG"):
        api.import_results(tmp_path / "valley.json", project)


@pytest.mark.parametrize(("minutes", "same"), [(0, True), (-120, True), (7, False), (2880, False)])
def test_a_label_from_another_folder_needs_the_photos_time(project, tmp_path, minutes, same):
    taken_at = datetime.fromisoformat(results(project)["ridge/east/IMG_3.JPG"]["captured_at"])
    time = taken_at + timedelta(minutes=minutes)
    table = f"File,RelativePath,DateTime,Species\nIMG_3.JPG,valley,{time},wolf\n"
    api.import_labels(sheet(tmp_path, f"{table}walker.jpg,creek,{time},dog"), project)
    assert (results(project)["ridge/east/IMG_3.JPG"]["label"] == "wolf") == same
