"""What `report.html` counts as still to review, and whom it does not picture."""

import csv
import json
import re

import pytest

from tests.learn import blobs
from tests.trap_cards import ANIMAL, PERSON, make_project, save_photo
from wildsift import project as api
from wildsift.catalog.results import Result
from wildsift.intake.ingest import ingested
from wildsift.learn.dataset import Dataset, Example
from wildsift.learn.patches.page import files_with_people
from wildsift.report.page import rate_text
from wildsift.report.people import names_people
from wildsift.results.tally import Tally
from wildsift.review.event_index import EventIndex


def report(project):
    return (project / "report.html").read_text("utf-8")


def pictured(project):
    return set(re.findall(r'<img src="[^"]*" alt="([^"]*)"', report(project)))


def to_review(project):
    return int(re.search(r"Events to review: <b>(\d+)", report(project))[1])


def label(project, labels):
    sheet = project.with_name("labels.csv")
    with sheet.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("file", "label"), *labels.items()])
    api.import_labels(sheet, project)


def one_event(folder, first_sees):
    """A project of one event, in whose second file a detector saw nothing."""
    card, project = folder / "card", folder / "project"
    save_photo(card / "a.jpg", "01 10:00", 0)
    save_photo(card / "b.jpg", "01 10:01", 1)
    with ingested(card, project):
        pass
    images = [{"file": "a.jpg", "detections": first_sees}, {"file": "b.jpg", "detections": []}]
    (folder / "md.json").write_text(json.dumps({"images": images}))
    api.import_results(folder / "md.json", project)
    return project


def test_no_frame_of_a_flagged_event_is_pictured(tmp_path):
    project = make_project(tmp_path)[1]
    assert {"ridge/east/IMG_1.JPG", "ridge/east/IMG_3.JPG"} <= pictured(project)
    assert not any("walker" in file for file in pictured(project))
    assert report(project).count("Not shown") == 2


@pytest.mark.parametrize(
    ("seen", "expected"), [(ANIMAL, {"a.jpg", "b.jpg"}), (PERSON | {"conf": 0.1}, set())]
)
def test_a_detectors_doubt_about_a_person_is_enough(tmp_path, seen, expected):
    assert pictured(one_event(tmp_path, [seen])) == expected


@pytest.mark.parametrize("name", ["hiker", "Camera_Set-up"])
def test_no_frame_of_an_event_labelled_as_people_is_pictured(tmp_path, name):
    project = one_event(tmp_path, [ANIMAL])
    label(project, {"a.jpg": name})
    assert pictured(project) == set()


def test_labels_that_mean_people():
    assert all(map(names_people, ["setup_pickup", "dog; human", "camera check"]))
    assert not any(map(names_people, ["bobcat", "empty", "setter"]))


def test_a_label_free_run_pictures_no_person(shared, tmp_path):
    api.run(shared / "data/trap/singles", project=tmp_path)
    assert "human.jpg" not in pictured(tmp_path)
    assert {"ocelot.jpg", "domestic_dog.jpg"} <= pictured(tmp_path)


def test_the_patches_page_withholds_whole_events(tmp_path):
    files = [("a", "person", "1"), ("b", "empty", "1"), ("c", "fox", "2"), ("d", "setup", None)]
    examples = [Example(path, (name,), "", event, path) for path, name, event in files]
    assert files_with_people(Dataset(tmp_path, examples)) == {"a", "b", "d"}


def test_labelling_30_events_takes_them_out_of_the_report(tmp_path):
    card, project = tmp_path / "card", tmp_path / "project"
    boxes = blobs.make_camera(card, blobs.scenery(0), 40, burst=1)
    assert api.run(card, project=project).events_to_review == to_review(project) == 40
    labels = {file: "seal" if boxes[file] else "empty" for file in list(boxes)[:30]}
    label(project, labels)
    assert to_review(project) == EventIndex(project).totals()["to_review"] == 10
    summary = api.run(card, project=project)
    assert summary.events_to_review == 10
    assert labels.keys().isdisjoint(pictured(project) | {result.file for result in summary.top})


@pytest.mark.parametrize(
    ("first_sees", "labels", "expected"),
    [
        ([ANIMAL], {"b.jpg": "fox"}, 0),
        ([ANIMAL], {"a.jpg": "empty"}, 1),
        ([ANIMAL], {"a.jpg": "empty", "b.jpg": "empty"}, 0),
        ([], {"a.jpg": "empty"}, 0),
    ],
)
def test_the_report_counts_as_the_review_page_does(tmp_path, first_sees, labels, expected):
    project = one_event(tmp_path, first_sees)
    label(project, labels)
    assert to_review(project) == EventIndex(project).totals()["to_review"] == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([("occupied", "fox", "person"), ("occupied", "fox", "event")], 0),
        ([("unsure", "fox; lynx", "person"), ("occupied", "fox", "person")], 1),
        ([("unsure", "empty", "person")], 0),  # a damaged file, which no label makes empty
    ],
)
def test_a_disputed_event_is_still_to_review(files, expected):
    tally, blank = Tally(), Result(*[None] * len(Result._fields))._replace(event="e")
    for verdict, name, source in files:
        tally.add(blank._replace(verdict=verdict, label=name, label_source=source))
    assert tally.event_counts.to_review == expected


def test_a_rare_species_rate_is_not_rounded_to_nothing():
    rates = 0, 0.0031, 0.04, 0.46, 1.23, 1234.5
    assert list(map(rate_text, rates)) == ["0.0", "0.0031", "0.040", "0.46", "1.2", "1,234.5"]
