"""What is exported and imported again is neither lost, changed nor invented."""

import csv
import json
import shutil

import pytest

from tests.trap_cards import LYNX, make_project, rows, save_photo
from wildsift import project as api
from wildsift.catalog import labels
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.formats.label_sources import read_labels
from wildsift.records import Details, Label

STUDY = api.Description(contributors=["A field station"], sampling_design="targeted")
FIRST, SECOND = "ridge/east/IMG_1.JPG", "ridge/east/IMG_1b.JPG"
SHEET = f"""file,label,count,sex,age,individual,flank,observer,Coat,behavior
{SECOND},deer,1,M,adult,Big 7,L,First,a|b,rutting
{SECOND},deer,3,F,fawn,,,First,,
{SECOND},deer,,,,,,Second,,
creek/walker.jpg,hiker,,,,,,,,
creek/unjudged.jpg,camera setup,,,,,,,,
"""
STAG = Details("male", "adult", "Big 7", "left", (("Coat", "a|b"), ("behavior", "rutting")))
HINDS = Details("female", "fawn")
NAMES = {"coco-ct": "o.json", "camtrapr": "o.csv", "labels": "o.csv"}


def guessed_project(folder):
    """The usual card, with a second lynx in its first event."""
    project = make_project(folder, lambda card: save_photo(card / SECOND, "01 10:00", 99))[1]
    second = {"file": SECOND, "detections": [LYNX]}
    results = {"images": [second], "classification_categories": {"0": "Lynx", "1": "fox"}}
    (folder / "more.json").write_text(json.dumps(results))
    api.import_results(folder / "more.json", project)
    api.import_deployments(folder / "cameras.csv", project)
    return project


@pytest.fixture
def guessed(tmp_path):
    return guessed_project(tmp_path)


@pytest.fixture
def project(guessed, tmp_path):
    (tmp_path / "l.csv").write_text(SHEET)
    api.import_labels(tmp_path / "l.csv", guessed)
    return guessed


def stored(project):
    with open_catalog(project) as catalog:
        return labels.every(catalog)


def export(format, project, name=None, **options):
    out = project.parent / (name or NAMES.get(format, "o"))
    return api.export(format, out, project, description=STUDY, **options).out


def edit(path, change):
    table = rows(path)
    for row in table:
        change(row)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, table[0])
        writer.writeheader()
        writer.writerows(table)


def species_at_ridge(project):
    table = rows(export("camtrapr", project, "now.csv"))
    return [(row["Species"], row["Source"]) for row in table if row["Station"] == "Ridge"]


@pytest.mark.parametrize("format", ["labels", "camtrapr", "coco-ct", "camtrap-dp", "folders"])
def test_importing_an_export_changes_nothing(project, format):
    before = stored(project)
    imported = api.import_labels(export(format, project), project)
    assert (imported.change, stored(project)) == (None, before)


@pytest.mark.parametrize("format", ["labels", "coco-ct", "camtrap-dp", "folders"])
def test_another_project_gets_the_details_and_no_guess(project, tmp_path, format):
    other = guessed_project(tmp_path / "other")
    api.import_labels(export(format, project), other)
    assert {(e.file, e.name, e.count, e.details) for e in stored(other) if e.count} == {
        (SECOND, "deer", 1, STAG),
        (SECOND, "deer", 3, HINDS),
    }
    assert {(each.file, each.name) for each in stored(other)} == {
        (SECOND, "deer"),
        ("creek/walker.jpg", "hiker"),
        ("creek/unjudged.jpg", "camera setup"),
    }
    assert not any(each.count for each in stored(other) if each.name == "hiker")


@pytest.mark.parametrize("name", ["o.csv", "o.xlsx"])
def test_a_sheet_of_labels_carries_everything(project, tmp_path, name):
    other = guessed_project(tmp_path / "other")
    api.import_labels(export("labels", project, name), other)
    assert stored(other) == stored(project)


def test_a_published_sheet_has_no_people(project):
    sheet = export("labels", project, publication=api.Publication(publish=True))
    assert {row["label"] for row in rows(sheet)} == {"deer"}


def test_a_record_has_the_most_animals_in_one_file_and_its_source(project, tmp_path):
    (tmp_path / "l.csv").write_text(f"file,label,count\n{FIRST},deer,2\n")
    api.import_labels(tmp_path / "l.csv", project)
    api.write_answers(project, records=0.5)
    table = rows(project / "answers/events.csv", "Species")
    columns = "Count", "Source", "Score", "Individual", "Sex", "Age", "Coat"
    deer = ["4", "person", "", "Big 7", "female; male", "adult; fawn", "a|b"]
    assert [table["deer"][column] for column in columns] == deer
    assert [table["lynx"][column] for column in columns] == ["", "model", "0.8", "", "", "", ""]
    assert "camera setup" not in table


def test_camtrap_dp_uses_only_the_standards_words(project):
    table = rows(export("camtrap-dp", project) / "observations.csv")
    columns = "count", "sex", "lifeStage", "individualID", "behavior", "observationTags"
    deer = [r for r in table if r["scientificName"] == "Cervidae"]
    label = "wildsift label:deer (Cervidae)"
    assert [[row[column] for column in columns] for row in deer] == [
        ["1", "male", "adult", "Big 7", "rutting", f"{label}|flank:left|Coat:a%7Cb"],
        ["3", "female", "", "", "", f"{label}|age:fawn"],
    ]
    assert [r["observationType"] for r in table if r["cameraSetupType"]] == ["unknown"]


@pytest.mark.parametrize("format", ["camtrapr", "coco-ct", "folders", "csv"])
def test_an_export_of_guesses_gives_no_labels(guessed, format):
    with pytest.raises(WildsiftError, match=r"model's|guesses"):
        api.import_labels(export(format, guessed, "o.csv" if format == "csv" else None), guessed)
    assert stored(guessed) == []


@pytest.mark.parametrize(("name", "first"), [("puma", [("puma", "person")]), ("empty", [])])
@pytest.mark.parametrize(("rule", "other"), [(0.5, "lynx"), ("verified", "unverified")])
def test_a_corrected_guess_reaches_its_whole_record_and_no_other(guessed, name, first, rule, other):
    api.write_answers(guessed, records=rule)

    def correct(row):
        if row["Time"] == "10:00:00":
            row["Species"] = name

    edit(table := export("camtrapr", guessed), correct)
    imported = api.import_labels(table, guessed)
    assert sorted(species_at_ridge(guessed)) == sorted([(other, "model"), *first])
    assert any("rows are a model's guesses" in note for note in imported.notes)


def test_a_guess_is_confirmed_by_changing_its_source(guessed):
    def confirm(row):
        if row["Time"] == "10:40:00":
            row["Source"] = "person"

    edit(table := export("camtrapr", guessed), confirm)
    api.import_labels(table, guessed)
    assert [(each.file, each.name) for each in stored(guessed)] == [
        ("ridge/east/IMG_2.JPG", "lynx"),
        ("ridge/west/IMG_2.JPG", "lynx"),  # the same animal, from the station's other camera
    ]


def test_only_moved_files_of_sorted_folders_become_labels(guessed):
    out = export("folders", guessed)
    (out / "occupied/puma").mkdir()
    (out / "occupied/lynx" / FIRST).rename(out / "occupied/puma/IMG_1.JPG")
    (out / "occupied/lynx" / SECOND).rename(out / "occupied/lynx/best.jpg")
    (out / "unsure/creek/unjudged.jpg").rename(out / "empty/unjudged.jpg")
    shutil.move(out / "occupied/lynx/ridge/west", out / "unsure")
    assert read_labels(out / "occupied") == [Label("puma/IMG_1.JPG", "puma")]
    api.import_labels(out, guessed)
    found = [(each.file, each.name) for each in stored(guessed)]
    assert found == [("creek/unjudged.jpg", "empty"), (FIRST, "puma")]


def test_sorted_folders_without_their_manifest_need_a_word(guessed):
    out = export("folders", guessed)
    (out / "wildsift-export.json").unlink()
    with pytest.raises(WildsiftError, match="looks like an export"):
        api.import_labels(out, guessed)


@pytest.mark.parametrize(
    ("format", "name"),
    [*NAMES.items(), ("csv", "o.csv"), ("xlsx", "o.xlsx"), ("megadetector", "o.json")],
)
def test_only_an_earlier_export_is_overwritten(project, tmp_path, format, name):
    (tmp_path / name).write_text("file,label\nmine.jpg,fox\n")
    with pytest.raises(WildsiftError, match="is not as wildsift wrote it"):
        export(format, project, name)
    assert "mine.jpg" in (tmp_path / name).read_text()
    (tmp_path / name).unlink()
    assert export(format, project, name) == export(format, project, name)


@pytest.mark.parametrize(
    "header",
    [
        "file,camera,event,captured_at,status,verdict,occupied_score,target_score,label,"
        "label_score,label_source,has_person,has_vehicle,site,reason,camera_time",
        "Station,Camera,Species,DateTimeOriginal,Date,Time,delta.time.secs,delta.time.mins,"
        "delta.time.hours,delta.time.days,Directory,FileName,n_images",
    ],
)
def test_an_export_of_version_1_is_recognised(project, tmp_path, header):
    (tmp_path / "o.csv").write_bytes(f"{header}\r\n".encode())
    assert "Source" in rows(export("camtrapr", project))[0]


@pytest.mark.parametrize("format", ["labels", "camtrapr"])
def test_edited_labels_are_never_overwritten(project, format):
    sheet = export(format, project)
    sheet.write_bytes(sheet.read_bytes().replace(b"deer", b"roe deer"))
    for again in (format, "csv"):
        with pytest.raises(WildsiftError, match="were edited"):
            export(again, project, sheet.name)


def test_sensitive_species_stay_hidden_until_none(project, tmp_path):
    def exported(*sensitive):
        publication = api.Publication(sensitive=sensitive)
        done = api.export(
            "camtrap-dp", tmp_path / "dp", project, publication=publication, description=STUDY
        )
        places = rows(done.out / "deployments.csv", "locationID")
        return places["Ridge"]["longitude"], places["Creek"]["longitude"], done.notes[-1]

    export("csv", project, "o.csv", publication=api.Publication(False, None, ["deer"], 0.5))
    ridge, creek, note = exported()
    assert (ridge, creek, note[:16]) == ("-14.5", "14.25", "Sensitive: deer.")
    api.rename_species("deer", "wapiti", project)
    assert exported("hiker")[:2] == ("-14.5", "14.0")
    assert exported("none")[:2] == exported()[:2] == ("-14.654321", "14.25")


def test_known_scientific_names_are_exported_and_labels_come_back(guessed, tmp_path):
    said = {FIRST: "wild boar", SECOND: "wild pig", "creek/walker.jpg": "elk"}
    (tmp_path / "l.csv").write_text("file,label\n" + "\n".join(map(",".join, said.items())))
    api.import_labels(tmp_path / "l.csv", guessed)
    table = {row["label"]: row["scientific_name"] for row in rows(guessed / "results.csv")}
    assert [table[name] for name in said.values()] == ["Sus scrofa", "Sus scrofa", ""]
    out = export("camtrap-dp", guessed)
    assert {"Sus scrofa", "elk"} <= {r["scientificName"] for r in rows(out / "observations.csv")}
    other = guessed_project(tmp_path / "other")
    api.import_labels(out, other)
    assert {each.file: each.name for each in stored(other)} == said

    def correct(row):
        row["scientificName"] = row["scientificName"].replace("Sus scrofa", "Meles meles")

    edit(out / "media-observations.csv", correct)
    third = guessed_project(tmp_path / "third")
    api.import_labels(out, third)
    assert {each.name for each in stored(third)} == {"meles meles", "elk"}
