"""The survey commands from end to end, around one small model trained on synthetic herds."""

import csv
import json
import shutil
from functools import partial

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from tests.survey import herds
from wildsift.cli.main import app
from wildsift.errors import FormatError, ModelError
from wildsift.evaluate import overlap
from wildsift.formats.annotations.dataset import read_annotations, write_annotations
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.models.saved import load_model
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector import fitting, training
from wildsift.survey.detector.search import SurveyDetector, card_of
from wildsift.survey.labels import findings as auditing
from wildsift.survey.train import SurveyTraining, train_survey


def survey(*arguments):
    result = CliRunner().invoke(app, ["survey", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flown")
    truth = herds.flights(folder / "frames")
    return folder / "frames", herds.write_labels(folder / "boxes.csv", truth), truth


@pytest.fixture(scope="module")
def model(flown):
    frames, labels, _ = flown
    out = frames.parent / "herds.model"
    survey("train", frames, "--labels", labels, "--out", out, "--steps", 100, "--classes", "aiaia")
    return out


def test_training_validates_on_an_unseen_flight_and_records_groups(model):
    card = card_of(load_model(model))
    assert (card.validation["by"], card.validation["images"]) == ("flight", 4)
    assert card.validation["ap50"] > 0.95
    assert card.groups == {"boma": "human activity", "cow": "livestock", "zebra": "wildlife"}


def test_every_animal_of_a_dense_herd_across_seams_is_found_once(model, tmp_path):
    pixels, truth = herds.herd(99, (2200, 1300))
    herds.save(np.rot90(pixels).copy(), tmp_path / "in/=<b>.jpg", orientation=6)
    labels = herds.write_labels(tmp_path / "truth.csv", {"=<b>.jpg": truth})
    project = ("--project", tmp_path / "p")
    survey("detect", tmp_path / "in", "--model", model, *project)
    found = rows(tmp_path / "p/detections.csv")
    assert ",".join(found[0]).startswith("file,label,score,x_min,y_min,x_max,y_max,latitude,long")
    assert len(found) == len(truth) == 1421
    result = json.loads(survey("evaluate", "--truth", labels, *project, "--json").stdout)
    assert list(result["outcomes"].values()) == [1421, 0, 0, 0]
    assert list(result["groups"]["classes"]) == ["human activity", "livestock", "wildlife"]
    assert "=&lt;b&gt;.jpg" in (tmp_path / "p/report.html").read_text("utf-8")

    loose = herds.boxes(truth.xyxy_px + np.array([-5, -5, 5, 5]), truth.labels)
    herds.write_labels(labels, {"=<b>.jpg": loose})
    assert "times as wide" in survey("evaluate", "--truth", labels, *project).stderr

    points = herds.boxes(np.tile(overlap.centres(truth.xyxy_px), 2), truth.labels)
    herds.write_labels(labels, {"=<b>.jpg": points[:-1]})
    assert "1,420 true positive" in survey("evaluate", "--truth", labels, *project).stdout
    assert "Examples: false positives" in (tmp_path / "p/evaluation.html").read_text("utf-8")

    survey("export", "--out", tmp_path / "cvat.xml", *project)
    ((image,), format_name) = read_annotations(tmp_path / "cvat.xml")
    assert (format_name, image.size_wh, len(image.shapes)) == ("cvat", (2200, 1300), 1421)


def test_an_interrupted_run_resumes_to_the_same_tables(flown, model, tmp_path):
    def stop(stage, done, total):
        if (stage, done) == ("Detecting", 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect_survey(flown[0], model, tmp_path / "a", progress=stop)
    calls = []
    detect_survey(flown[0], model, tmp_path / "a", progress=lambda *call: calls.append(call))
    detect_survey(flown[0], model, tmp_path / "b")
    assert calls[-1] == ("Detecting", 7, 7)
    for name in ("detections.csv", "counts.csv"):
        assert rows(tmp_path / "a" / name) == rows(tmp_path / "b" / name)
    result = survey("evaluate", "--truth", flown[1], "--project", tmp_path / "a")
    assert "trained on, which flatter it: 8" in result.stderr


def test_damaged_frames_are_never_counted_as_empty_nor_copies_twice(model, tmp_path):
    folder = tmp_path / "in"
    herds.save(herds.herd(1, (320, 320), filled=0)[0], folder / "bare.jpg")
    herds.save(herds.herd(2, (320, 320))[0], folder / "herd.jpg")
    shutil.copy(folder / "herd.jpg", folder / "herd2.jpg")
    (folder / "cut.jpg").write_bytes((folder / "bare.jpg").read_bytes()[:3000])
    (folder / "text.jpg").write_text("text")
    found = detect_survey(folder, model, tmp_path / "p")
    assert sum(found.counts.values()) == 49
    assert {r["file"]: (r["status"], r["total"]) for r in rows(tmp_path / "p/counts.csv")} == {
        "bare.jpg": ("ok", "0"),
        "cut.jpg": ("damaged", ""),
        "herd.jpg": ("ok", "49"),
        "herd2.jpg": ("duplicate", ""),
        "text.jpg": ("damaged", ""),
    }
    with pytest.raises(ModelError, match="counted twice"):
        detect_survey(folder, [model, model], tmp_path / "p")


def test_overlapping_frames_map_each_animal_once(model, tmp_path):
    pixels, truth = herds.herd(5, (600, 600), spacing_px=100)
    # From 60 m up, this lens gives 10 px to the metre.
    herds.save(pixels[200:], tmp_path / "in/1.jpg", north_m=0, height_m=60)
    herds.save(pixels[:400], tmp_path / "in/2.jpg", north_m=20, height_m=60)
    herds.save(pixels[:100], tmp_path / "in/3.jpg")
    project = tmp_path / "p"
    survey("detect", tmp_path / "in", "--model", model, "--project", project)
    assert "without GPS, left out: 1" in survey("map", "--project", project).stderr

    def features(name):
        document = json.loads((project / f"{name}.geojson").read_text("utf-8"))
        return [feature["properties"] for feature in document["features"]]

    assert [each["repeat"] for each in features("detections")].count(False) == len(truth) == 36
    zebras = [each for each in features("detections") if each["label"] == "zebra"]
    assert min(each["nearest_livestock_m"] for each in zebras) == pytest.approx(10, abs=1)
    assert sum(cell["wildlife"] or 0 for cell in features("proximity")) == sum(
        truth.labels == "zebra"
    )

    (tmp_path / "classes.csv").write_text("class,becomes\nzebra,cow\n")
    survey("map", "--project", project, "--classes", tmp_path / "classes.csv")
    assert {each["group"] for each in features("detections")} == {"livestock", "human activity"}

    (tmp_path / "log.csv").write_text("file,lat,lon\n3.jpg,-2.998,35\n")
    result = survey("map", "--project", project, "--flight-log", tmp_path / "log.csv")
    assert "put at the frame's position: 1, such as 3.jpg (no height" in result.stderr
    assert {cell["status"] for cell in features("proximity")} >= {
        "unsurveyed",
        "partial",
        "occupied",
    }
    last = rows(project / "detections.csv")[-1]
    assert (last["latitude"], last["position"]) == ("-2.998", "frame position")


def test_the_chip_filter_saves_work_and_keeps_the_animals(model, tmp_path):
    pixels, _ = herds.herd(7, (1536, 768), filled=0)
    pixels[:320, :320], truth = herds.herd(7, (320, 320))
    herds.save(pixels, tmp_path / "in/a.jpg")
    found = detect_survey(tmp_path / "in", model, tmp_path / "p", chip_filter=True)
    assert sum(found.counts.values()) == len(truth)
    assert "chip filter skipped tiles" in found.notes[0]
    survey("chips", tmp_path / "in", "--model", model, "--out", tmp_path / "chips")
    chips = {row["file"] for row in rows(tmp_path / "chips/chips.csv")}
    assert chips == {f"a_{x}_{y}.jpg" for x in (0, 192) for y in (0, 192)}


def test_the_chip_classifier_beats_its_target_on_real_tiles(shared, tmp_path):
    survey("train-chips", shared / "data/aerial/tiles", "--out", tmp_path / "chips.model")
    card = load_model(tmp_path / "chips.model").card["chip_filter"]
    assert card["f1"] >= 0.92
    assert not card["trusted"]


def test_the_audit_finds_planted_faults_and_corrects_a_copy(flown, model, tmp_path, monkeypatch):
    frames, _, truth = flown
    trained, learnt_from = SurveyDetector(load_model(model)), []

    def train_at_once(card, examples, *_):
        learnt_from.append({each.file for each in examples})
        return training.TrainedDetector(card, trained._weights, [])

    monkeypatch.setattr(training, "train_detector", train_at_once)
    shutil.copytree(frames, tmp_path / "in")
    a, b, c, d, e = list(truth)[:5]
    cv2.imwrite(str(tmp_path / "in" / e), cv2.GaussianBlur(cv2.imread(str(frames / e)), None, 3))
    crowd = herds.boxes(overlap.bounds(truth[c].xyxy_px[:2]))
    planted = truth | {
        a: overlap.joined([truth[a], truth[a][:1]]),
        b: truth[b][1:],
        c: overlap.joined([herds.boxes(crowd.xyxy_px, truth[c].labels[:1]), truth[c][2:]]),
        d: overlap.joined([truth[d], herds.boxes([500, 9, 500, 40], "cow")]),
    }
    labels = herds.write_labels(tmp_path / "boxes.csv", planted)
    before = labels.read_bytes()
    command = ("audit", tmp_path / "in", "--labels", labels, "--project", tmp_path / "p")
    findings = json.loads(survey(*command, "--json").stdout)["findings"]
    assert {(each["file"], each["kind"]) for each in findings} == {
        *((a, "duplicate"), (b, "missing"), (c, "crowd"), (d, "degenerate"), (e, "blurry"))
    }
    first, second = learnt_from  # each searches the frames that the other learnt
    assert not first & second and first | second == truth.keys()
    assert (tmp_path / "p/audit.html").read_text("utf-8").count("<img") == len(findings)

    monkeypatch.delattr(auditing, "out_of_fold")  # The second audit must not train again.
    survey(*command, "--corrected", tmp_path / "fixed.csv")
    fixed = read_annotations(tmp_path / "fixed.csv")[0]
    assert {each.file: len(each.shapes) for each in fixed} == {k: len(v) for k, v in truth.items()}
    assert labels.read_bytes() == before
    with pytest.raises(FormatError, match="never overwritten"):
        survey(*command, "--corrected", labels)


def test_one_group_is_learnt_from_points(flown, tmp_path):
    frames, _, truth = flown
    points = {
        file: herds.boxes(np.tile(overlap.centres(each.xyxy_px), 2), each.labels)
        for file, each in truth.items()
    }
    labels = herds.write_labels(tmp_path / "points.csv", points)
    options = SurveyTraining(group="Livestock", animal_px=30, steps=60)
    card = train_survey(frames, labels, tmp_path / "m", options).card
    assert (card.classes, card.from_points) == (["cow"], True)
    detect_survey(frames / "flight1", tmp_path / "m", tmp_path / "p")
    result = json.loads(
        survey("evaluate", "--truth", labels, "--project", tmp_path / "p", "--json").stdout
    )
    assert (list(result["classes"]), result["radius_px"]) == (["cow"], 30)
    assert result["overall"]["f1"] > 0.9


@pytest.mark.parametrize(
    ("corners", "options", "widening"), [(12, [], 1.15), (12, ["--tight"], 1), (4, [], 1)]
)
def test_only_outlines_get_a_margin(corners, options, widening, tmp_path):
    pixels, truth = herds.herd(0, (160, 160))
    herds.save(pixels, tmp_path / "in/a.jpg")
    circle = np.exp(2j * np.pi * np.arange(corners) / corners).view(float).reshape(-1, 2)
    shapes = [
        Shape.polygon("cow", centre + 14 * circle, "") for centre in overlap.centres(truth.xyxy_px)
    ]
    write_annotations([Annotated("a.jpg", (160, 160), shapes)], tmp_path / "a.json", "coco")
    options = [*options, "--steps", 1, "--out", tmp_path / "m"]
    survey("train", tmp_path / "in", "--labels", tmp_path / "a.json", *options)
    assert card_of(load_model(tmp_path / "m")).widening == widening


def test_training_stops_early_and_keeps_the_best_weights(flown, tmp_path, monkeypatch):
    scores = iter([0.5, 0.9, 0.6, 0.5])
    monkeypatch.setattr(
        fitting, "DetectorSchedule", partial(fitting.DetectorSchedule, min_steps_a_check=1)
    )
    monkeypatch.setattr(fitting, "_ap50", lambda *_: next(scores))
    monkeypatch.setattr("wildsift.survey.detector.training._calibrated", lambda card, *_: card)
    monkeypatch.setattr("wildsift.survey.detector.training.SurveyDetector", lambda _: None)
    card = train_survey(*flown[:2], tmp_path / "m", SurveyTraining(steps=8)).card
    assert (card.validation["kept_step"], len(card.validation["ap50_by_step"])) == (2, 4)


def test_boxes_drawn_on_larger_copies_are_refused(flown, tmp_path):
    frames, _, truth = flown
    larger = {file: herds.boxes(each.xyxy_px * 4, each.labels) for file, each in truth.items()}
    with pytest.raises(FormatError, match="lie outside their images"):
        train_survey(frames, herds.write_labels(tmp_path / "b.csv", larger), tmp_path / "m")
