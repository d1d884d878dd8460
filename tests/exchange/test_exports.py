import json
import os
import shutil

import pytest
from openpyxl import load_workbook

from tests.trap_cards import ANIMAL, make_project, rows, save_photo
from wildsift import project as api
from wildsift.errors import WildsiftError
from wildsift.formats.workbook import write_xlsx

STUDY = api.Description(contributors=["A field station"], sampling_design="targeted")


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path)[1]
    api.import_deployments(tmp_path / "cameras.csv", project)
    return project


def exported_json(format, project):
    return json.loads(api.export(format, project / "out.json", project).out.read_text("utf-8"))


def listing(folder):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}


def test_timelapse_shows_every_file_that_is_not_empty(project):
    images = {image["file"]: image for image in exported_json("megadetector", project)["images"]}
    shown = {f for f, i in images.items() if any(d["conf"] > 0.2 for d in i["detections"] or ())}
    hidden = {"ridge/east/IMG_3.JPG", "creek/after walker.jpg", "creek/broken.jpg"}
    assert images.keys() - shown == hidden
    assert images["creek/broken.jpg"]["failure"]
    assert images["creek/broken.jpg"]["detections"] is None
    assert images["creek/unjudged.jpg"]["detections"][0]["bbox"] == [0, 0, 1, 1]
    assert images["ridge/east/IMG_1.JPG"]["detections"][0]["bbox"] == ANIMAL["bbox"]


def test_each_species_has_its_own_detection(project, tmp_path):
    (tmp_path / "l.csv").write_text("file,label\neast/IMG_1.JPG,fox;hare\nwest/IMG_1.JPG,empty")
    api.import_labels(tmp_path / "l.csv", project)
    document = exported_json("megadetector", project)
    names, images = document["classification_categories"], document["images"]
    found = {i["file"]: i["detections"] for i in images}
    first = [names[d["classifications"][0][0]] for d in found["ridge/east/IMG_1.JPG"]]
    assert (sorted(first), found["ridge/west/IMG_1.JPG"]) == (["fox", "hare"], [])


def test_a_videos_boxes_carry_their_frame(tmp_path):
    video = {"file": "v.mp4", "frame_rate": 10, "detections": [ANIMAL | {"frame_number": 15}]}
    (tmp_path / "md.json").write_text(json.dumps({"images": [video]}))
    api.import_results(tmp_path / "md.json", tmp_path / "p")
    (image,) = exported_json("megadetector", tmp_path / "p")["images"]
    assert (image["frame_rate"], image["frames_processed"]) == (10, [15])
    assert image["detections"] == video["detections"]


def test_our_export_read_back_clears_nobody_and_keeps_doubt(project, tmp_path):
    api.export("megadetector", tmp_path / "ours.json", project)
    api.import_results(tmp_path / "ours.json", project)
    row = rows(project / "results.csv", "file")["creek/unjudged.jpg"]
    assert (row["verdict"], row["has_person"]) == ("unsure", "")


def test_coco_has_category_zero_for_empty_files_only(project):
    document = exported_json("coco-ct", project)
    assert document["categories"][0] == {"id": 0, "name": "empty"}
    empty = {each["image_id"] for each in document["annotations"] if each["category_id"] == 0}
    assert empty == {"ridge/east/IMG_3.JPG", "creek/after walker.jpg"}
    boxes = {each["image_id"]: each.get("bbox") for each in document["annotations"]}
    assert (len(boxes), boxes["ridge/east/IMG_1.JPG"]) == (10, [16, 24, 32, 12])
    with pytest.raises(WildsiftError, match="no labels by people"):
        api.import_labels(project / "out.json", project)


def test_the_record_table_lists_independent_events_and_doubt(project, tmp_path):
    api.write_answers(project, records=0.5)
    table = rows(api.export("camtrapr", tmp_path / "r.csv", project).out)
    lynx = [
        (r["Station"], r["Time"], r["delta.time.mins"]) for r in table if r["Species"] == "lynx"
    ]
    assert lynx == [("Ridge", "10:00:00", "0"), ("Ridge", "10:40:00", "40")]
    assert sum(row["Species"] == "unverified" for row in table) == 3


def test_the_workbook_equals_the_csv(project, tmp_path):
    table = rows(api.export("csv", tmp_path / "r.csv", project).out)
    header, *cells = load_workbook(
        api.export("xlsx", tmp_path / "r.xlsx", project).out
    ).active.values
    assert table == rows(project / "results.csv")
    assert [dict(zip(header, row, strict=True))["verdict"] for row in cells] == [
        row["verdict"] for row in table
    ]


def test_text_in_a_workbook_is_never_a_formula(tmp_path):
    texts = ["=1+1", "<b>&", " a\x01"]
    write_xlsx(tmp_path / "t.xlsx", ["a", "b", "c", "d"], [[*texts, 0.5]])
    row = load_workbook(tmp_path / "t.xlsx").active[2]
    assert [cell.data_type for cell in row] == ["s", "s", "s", "n"]
    assert [cell.value for cell in row[:2]] == texts[:2]


def test_camtrap_dp_names_all_that_it_lacks_and_writes_nothing(tmp_path):
    project = make_project(tmp_path, lambda card: save_photo(card / "creek/undated.jpg"))[1]
    lacks = "coordinates for creek.*time zone.*contributor.*sampling design.*creek/undated.jpg"
    with pytest.raises(WildsiftError, match=lacks):
        api.export("camtrap-dp", tmp_path / "dp", project)
    assert not (tmp_path / "dp").exists()


def test_camtrap_dp_is_blank_only_when_empty_and_private_by_default(project, tmp_path):
    out = api.export("camtrap-dp", tmp_path / "dp", project, description=STUDY).out
    media = rows(out / "media.csv", "mediaID")
    types = {}
    assert {row["observationLevel"] for row in rows(out / "observations.csv")} == {"event"}
    for row in rows(out / "media-observations.csv"):
        types.setdefault(media[row["mediaID"]]["fileName"], set()).add(row["observationType"])
    assert types["walker.jpg"] == {"animal", "human"}
    assert types["unjudged.jpg"] == types["'=faint..jpg"] == {"unclassified"}
    assert types["IMG_3.JPG"] == {"blank"}
    assert {row["filePublic"] for row in media.values()} == {"false"}
    assert "2024-03-02T08:00:00-05:00" in {row["timestamp"] for row in media.values()}
    assert rows(out / "deployments.csv", "deploymentID")["ridge/east"]["longitude"] == "-14.654321"


def test_labels_survive_camtrap_dp(project, tmp_path):
    (tmp_path / "l.csv").write_text("file,label,count\nwest/IMG_2.JPG,Vulpes vulpes,2")
    api.import_labels(tmp_path / "l.csv", project)
    api.export("camtrap-dp", tmp_path / "dp", project, description=STUDY)
    matching = api.import_labels(tmp_path / "dp", project)
    (label,) = matching.labels
    assert (label.file, label.name, label.count) == ("ridge/west/IMG_2.JPG", "vulpes vulpes", 2)
    assert not matching.unmatched


def test_the_official_example_survives(shared, tmp_path):
    example = shared / "data/formats/camtrap-dp/example"
    api.import_labels(example, tmp_path / "p")
    out = api.export("camtrap-dp", tmp_path / "dp", tmp_path / "p").out
    for table, key in [("deployments", "deploymentID"), ("media", "mediaID")]:
        assert rows(out / f"{table}.csv", key) == rows(example / f"{table}.csv", key)
    ours, theirs = (rows(each / "observations.csv", "observationID") for each in (out, example))
    assert ours == theirs
    ours, theirs = (json.loads((each / "datapackage.json").read_bytes()) for each in (out, example))
    assert {key for key in theirs if ours[key] != theirs[key]} == {"created", "sources"}


def test_only_a_sensitive_species_stations_are_coarsened(project, tmp_path):
    hidden = api.Publication(sensitive=["Lynx"])
    out = api.export(
        "camtrap-dp", tmp_path / "dp", project, publication=hidden, description=STUDY
    ).out
    places = {
        k: row["longitude"] for k, row in rows(out / "deployments.csv", "deploymentID").items()
    }
    assert places == {"creek": "14.25", "ridge/east": "-14.7", "ridge/west": "-14.7"}
    assert not any("14.65" in path.read_text("utf-8") for path in out.iterdir())
    with pytest.raises(WildsiftError, match="'linx'"):
        api.export("camtrap-dp", out, project, publication=api.Publication(sensitive=["linx"]))


def test_publishing_unchecked_files_needs_a_detector(project, tmp_path):
    with pytest.raises(WildsiftError, match="1 files have not been checked"):
        api.export("folders", tmp_path / "out", project, publication=api.Publication(publish=True))
    assert not (tmp_path / "out").exists()


def test_folders_keep_paths_bytes_and_people_apart(project, tmp_path):
    out = tmp_path / "sorted"
    preview = api.export("folders", out, project, preview=True)
    assert not out.exists()
    assert api.export("folders", out, project).counts == preview.counts
    assert listing(out) == {
        "wildsift-export.json",
        *(f"occupied/lynx/ridge/{side}/IMG_{n}.JPG" for side in ("east", "west") for n in (1, 2)),
        *("empty/ridge/east/IMG_3.JPG", "empty/creek/after walker.jpg", "people/creek/walker.jpg"),
        *("unsure/creek/=faint..jpg", "unsure/creek/unjudged.jpg", "damaged/creek/broken.jpg"),
    }
    copy, source = out / "people/creek/walker.jpg", tmp_path / "card/creek/walker.jpg"
    assert (copy.read_bytes(), copy.stat().st_mtime) == (
        source.read_bytes(),
        source.stat().st_mtime,
    )


def test_folders_resume_but_never_overwrite_or_leave_a_stale_empty(project, tmp_path):
    out = api.export("folders", tmp_path / "sorted", project).out
    shutil.rmtree(out / "unsure")
    links = os.name != "nt"  # there only some accounts may make them
    api.export("folders", out, project, link=links)
    written = out / "unsure/creek/unjudged.jpg"
    assert written.resolve() == (tmp_path / "card/creek/unjudged.jpg" if links else written)
    assert written.is_file()
    (tmp_path / "l.csv").write_text("file,label\nIMG_3.JPG,../stoat")
    api.import_labels(tmp_path / "l.csv", project)
    with pytest.raises(WildsiftError, match=r"IMG_3\.JPG is not part of this export"):
        api.export("folders", out, project)
    assert "occupied/_._stoat" in api.export("folders", tmp_path / "new", project).counts


def test_folders_resume_past_what_a_file_browser_leaves(project, tmp_path):
    out = api.export("folders", tmp_path / "sorted", project).out
    whole = listing(out)
    shutil.rmtree(out / "unsure")
    litter = {"empty/Thumbs.db", "people/creek/desktop.ini", "empty/@eaDir/IMG_3.JPG/small.jpg"}
    for name in litter:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(b"litter")
    api.export("folders", out, project)
    assert listing(out) == whole | litter


@pytest.mark.parametrize(
    "command", ["answers", "export --format folders --preview --out čagalj", "run čagalj"]
)
def test_any_name_reaches_a_file_whatever_the_code_page(project, tmp_path, wildsift, command):
    (tmp_path / "l.csv").write_text("file,label\nIMG_3.JPG,čagalj", "utf-8")
    api.import_labels(tmp_path / "l.csv", project)
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = wildsift(*command.split(), "--project", project, cwd=tmp_path, env=env)
    assert "čagalj" in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_nothing_is_written_among_the_source_media(project, tmp_path, wildsift):
    done = wildsift(
        "export", "--format", "folders", "--out", tmp_path / "card/x", "--project", project
    )
    assert (done.returncode, "only read" in done.stderr) == (2, True)
