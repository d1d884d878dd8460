import json
import sqlite3

import numpy as np
import pytest
from PIL import Image

from tests.sparrow_bundles import REDNESS, blob_detector, constant_classifier, network, write_bundle
from tests.trap_cards import make_project, rows
from wildsift import project as api
from wildsift.errors import WildsiftError
from wildsift.models.preprocessing import Preprocessing


def paint(path, colour):
    pixels = np.full((96, 128, 3), 100, np.uint8)
    pixels[24:48, 64:96] = colour
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return str(blob_detector(tmp_path_factory.mktemp("bundle") / "blobs"))


def test_boxes_feed_a_classifier_that_a_species_list_restricts(detector, tmp_path):
    for name, colour in {"red": (255, 0, 0), "green": (0, 255, 0), "grey": (100,) * 3}.items():
        paint(tmp_path / f"card/{name}.png", colour)
    steps = 'method = "resize"\nnormalization = "unit"'
    labels = ["lynx", "fox", "blank"]
    model = write_bundle(tmp_path / "net", network(REDNESS), labels, "softmax", steps)
    project, detection = tmp_path / "p", api.Detection(detector)

    def run(find, **options):
        api.run(
            tmp_path / "card", find, model=model, project=project, detection=detection, **options
        )
        return rows(project / "results.csv", "file")

    found = run("lynx")
    assert (found["red.png"]["label"], float(found["red.png"]["target_score"]) > 0.9) == (
        "lynx",
        True,
    )
    assert (found["green.png"]["label"], found["green.png"]["has_person"]) == ("person", "true")
    assert (found["grey.png"]["verdict"], found["grey.png"]["has_person"]) == ("empty", "false")
    (tmp_path / "species.txt").write_text("Species\nFox\n")
    ruled_out = run("fox", species=tmp_path / "species.txt")["red.png"]
    assert (ruled_out["label"], float(ruled_out["target_score"]) < 0.05) == ("carnivore", True)
    with pytest.raises(WildsiftError, match="rules out"):
        run("lynx", species=["fox"])
    stored = sqlite3.connect(project / "detections.sqlite").execute("SELECT * FROM seen").fetchall()
    assert len(stored) == 3
    images = json.loads(api.export("megadetector", tmp_path / "o.json", project).out.read_bytes())
    (box,) = images["images"][-1]["detections"]
    assert box["bbox"] == pytest.approx([0.5, 0.25, 0.25, 0.25], abs=0.03)


def test_a_crop_is_cut_from_the_photo_at_full_size(detector, tmp_path, monkeypatch):
    pixels = np.full((1536, 2048, 3), 100, np.uint8)
    pixels[512:768, 1024:1536] = 255, 0, 0
    (tmp_path / "card").mkdir()
    Image.fromarray(pixels).save(tmp_path / "card/a.jpg")
    sizes_wh, apply = [], Preprocessing.apply

    def noted(self, image):
        sizes_wh.append(image.size)
        return apply(self, image)

    monkeypatch.setattr(Preprocessing, "apply", noted)
    model = constant_classifier(tmp_path / "Deepfaune-Europe", ["lynx", "fox"], [9, 0])
    api.run(
        tmp_path / "card", model=model, project=tmp_path / "p", detection=api.Detection(detector)
    )
    assert pytest.approx((512, 512), abs=40) in sizes_wh


def test_publishing_checks_the_unchecked_and_withholds_peoples_events(detector, tmp_path):
    project = make_project(tmp_path, lambda card: paint(card / "creek/new.png", (0, 255, 0)))[1]
    publication = api.Publication(publish=True, detector=detector)
    out = api.export("coco-ct", tmp_path / "o.json", project, publication=publication).out
    public = {image["file_name"] for image in json.loads(out.read_bytes())["images"]}
    found = rows(project / "results.csv", "file")
    withheld = {"new.png", "walker.jpg", "after walker.jpg", "broken.jpg"}
    assert found.keys() - public == {f"creek/{name}" for name in withheld}
    assert [found[f"creek/{name}"]["has_person"] for name in ("new.png", "unjudged.jpg")] == [
        "true",
        "false",
    ]
