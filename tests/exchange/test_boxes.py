"""The boxes of a run's own model, with no detector, in review and in the exports."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.trap_cards import ANIMAL, rows, save_photo
from wildsift import project as api
from wildsift.catalog import files, models, predictions, settings
from wildsift.catalog.database import open_catalog
from wildsift.errors import WildsiftError
from wildsift.intake.ingest import ingested
from wildsift.project.browsing import Browser
from wildsift.records import Prediction, RelativeBoxes, Verdict
from wildsift.review.pictures import Pictures

LEFT, RIGHT, CHANGED = (0, 0.5, 0.25, 1), (0.75, 0.25, 1, 0.75), (0.75, 0, 1, 0.25)
SEEN = {
    "one": ("occupied", "lynx", [("animal", 0.9, LEFT)]),
    "two": ("occupied", "lynx", [("animal", 0.9, LEFT), ("animal", 0.5, RIGHT)]),
    "doubt": ("unsure", None, [("animal", 0.3, RIGHT)]),
    "faint": ("occupied", "lynx", [("animal", 0.1, LEFT)]),
    "unboxed": ("occupied", "lynx", []),
    "walker": ("occupied", "person", [("person", 0.9, LEFT), ("animal", 0.3, RIGHT)]),
    "wind": ("empty", "empty", []),
}


@pytest.fixture
def project(tmp_path):
    for day, name in enumerate(SEEN, 1):
        save_photo(tmp_path / f"card/ridge/{name}.jpg", f"{day:02} 10:00", day)
    with ingested(tmp_path / "card", tmp_path / "project") as catalog, catalog:
        model = models.model_id(catalog, "stand-in", "1")
        for file in list(files.originals(catalog)):
            verdict, label, found = SEEN[file.path[6:-4]]
            kinds, scores, corners = zip(*found, strict=True) if found else ((), (), ())
            said = Prediction(
                Verdict(verdict),
                "made up",
                0.01 if verdict == "empty" else 0.9,
                label=label,
                label_score=0.8,
                has_person=label == "person",
                region_xyxy=CHANGED,
                boxes=RelativeBoxes(
                    np.reshape(corners, (-1, 4)), np.array(kinds, str), np.array(scores)
                ),
            )
            predictions.add(catalog, model, predictions.frame_id(catalog, file.id), said)
        settings.RUN_MODEL.set(catalog, model)
    return tmp_path / "project"


def exported(project, kind):
    return json.loads(api.export(kind, project.with_name(f"{kind}.json"), project).out.read_bytes())


def detections(project):
    images = exported(project, "megadetector")["images"]
    return {
        image["file"][6:-4]: [(each["conf"], each["bbox"]) for each in image["detections"]]
        for image in images
    }


def shown(project):
    events = {row.file[6:-4]: row.event for row in api.read_results(project)}
    tiles = Browser(project).tiles(list(events.values()))
    return {name: tile.frame for name, tile in zip(events, tiles, strict=True)}


def test_megadetector_has_them_and_what_has_none_still_shows(project):
    found = detections(project)
    assert found["two"] == [(0.9, [0, 0.5, 0.25, 0.5]), (0.5, [0.75, 0.25, 0.25, 0.5])]
    assert found["faint"] == [(0.25, [0, 0.5, 0.25, 0.5])]
    assert (found["unboxed"], found["wind"]) == ([(0.9, [0, 0, 1, 1])], [])


def test_coco_has_the_sure_ones_and_no_box_adds_a_species(project):
    document, found = exported(project, "coco-ct"), {}
    names = {each["id"]: each["name"] for each in document["categories"]}
    for each in document["annotations"]:
        said = names[each["category_id"]], each.get("bbox")
        found.setdefault(each["image_id"][6:-4], []).append(said)
    assert found["two"] == [("lynx", [0, 24, 16, 24]), ("lynx", [48, 12, 16, 24])]
    assert found["doubt"] == [("unsure", [48, 12, 16, 24])]
    assert found["unboxed"] == found["faint"] == [("lynx", None)]
    assert found["walker"] == [("person", [0, 24, 16, 24])]


def test_camtrap_dp_has_one_around_a_photos_animals(project, tmp_path):
    sheet = tmp_path / "deployments.csv"
    sheet.write_text("camera,latitude,longitude,time zone\nridge,45,14,Europe/Zagreb")
    api.import_deployments(sheet, project)
    about = api.Description(contributors=["Field station"], sampling_design="targeted")
    out = api.export("camtrap-dp", tmp_path / "package", project, description=about).out
    names = {row["mediaID"]: row["fileName"][:-4] for row in rows(out / "media.csv")}
    found = {}
    for row in rows(out / "media-observations.csv") + rows(out / "observations.csv"):
        box = [float(cell) for key, cell in row.items() if key.startswith("bbox") and cell]
        found.setdefault(names.get(row["mediaID"]), []).append((row["observationType"], box))
    assert found["one"] == [("animal", [0, 0.5, 0.25, 0.5])]
    assert found["two"] == [("animal", [0, 0.25, 1, 0.75])]
    assert found["unboxed"] == [("animal", [])]
    assert [box for _, box in found[None]] == [[]] * len(SEEN)  # an event has no box


def test_a_tile_is_cropped_to_its_boxes_before_the_changed_region(project):
    frames = shown(project)
    assert [box.xyxy for box in frames["two"].boxes] == [LEFT, RIGHT]
    subjects = [frames[name].subject_xyxy for name in ("one", "two", "faint", "unboxed")]
    assert subjects == [LEFT, (0, 0.25, 1, 1), (0, 0, 1, 1), CHANGED]
    pictures = Pictures(project)
    tile = Image.open(io.BytesIO(pictures.frame(frames["one"].file_id, 0, "crop").jpeg))
    pictures.close()
    photo = np.array(Image.open(project.with_name("card") / "ridge/one.jpg").convert("L"))
    corner = photo[-tile.height :, : tile.width]
    assert np.corrcoef(np.ravel(tile.convert("L")), corner.ravel())[0, 1] > 0.9


def test_imported_boxes_win_only_in_the_files_that_have_any(project, tmp_path):
    images = [
        {"file": "ridge/two.jpg", "detections": [ANIMAL]},
        {"file": "ridge/one.jpg", "detections": []},
    ]
    (tmp_path / "md.json").write_text(json.dumps({"images": images}))
    with open_catalog(project) as catalog:
        own = settings.RUN_MODEL.get(catalog)
        api.import_results(tmp_path / "md.json", project)
        with catalog:
            settings.RUN_MODEL.set(catalog, own)  # as the next run does
    found, frames = detections(project), shown(project)
    assert (found["two"], found["one"]) == ([(0.9, ANIMAL["bbox"])], [(0.9, [0, 0.5, 0.25, 0.5])])
    assert (frames["two"].subject_xyxy, frames["one"].subject_xyxy) == (
        (0.25, 0.5, 0.75, 0.75),
        LEFT,
    )


def test_the_models_own_word_on_people_clears_nothing_for_publishing(project, tmp_path):
    publication = api.Publication(publish=True)
    with pytest.raises(WildsiftError, match="6 files have not been checked for people"):
        api.export("csv", tmp_path / "public.csv", project, publication=publication)
