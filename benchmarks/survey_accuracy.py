"""The survey detector's accuracy on flights and frames that it has not seen.

python benchmarks/survey_accuracy.py AERIAL OUT seals maiden survey
python benchmarks/survey_accuracy.py AERIAL OUT negatives maiden survey
python benchmarks/survey_accuracy.py AERIAL OUT margin survey maiden
python benchmarks/survey_accuracy.py AERIAL OUT elephants
python benchmarks/survey_accuracy.py AERIAL OUT herd
python benchmarks/survey_accuracy.py AERIAL OUT few maiden survey 60

AERIAL holds `seals`, `gps`, `elephants` and `elephants.csv`. Models and projects go in OUT.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

from wildsift.catalog.database import open_catalog
from wildsift.evaluate.boxes import Scene, average_precisions, curve, pair
from wildsift.evaluate.overlap import centres
from wildsift.formats.annotations.dataset import write_annotations
from wildsift.formats.annotations.shapes import Annotated
from wildsift.media.header import content_hash
from wildsift.models.saved import load_model
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector import training
from wildsift.survey.detector.card import HASH_CHARACTERS, Architecture
from wildsift.survey.detector.crops import Crops
from wildsift.survey.detector.search import SurveyDetector
from wildsift.survey.evaluate import evaluate_survey
from wildsift.survey.frames import image_sizes
from wildsift.survey.geo.detections import Survey
from wildsift.survey.labels.labelled import join_labels
from wildsift.survey.train import SurveyTraining, train_survey

RADIUS_PX = 30  # Half the side of a usual seal's box.
# The parts of the elephant frames that were not scored while the method was being chosen.
RESERVED_FROM_X = {"0bdf": 0, "dfdf": 0, "8b1a": 4000}


def seals(aerial: Path, out: Path, train: str, test: str, negatives: Path | None = None) -> None:
    """Train on one flight and test on the other, then count false alarms on the beach frames."""
    name = train + "-negatives" * bool(negatives)
    images, labels, model = aerial / "seals/images", aerial / "seals/labels", out / f"{name}.model"
    started, started_cpu = time.perf_counter(), time.process_time()
    trained = train_survey(images / train, labels, model, SurveyTraining(negatives=negatives))
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu
    print(f"Trained on {train} in {seconds:.0f} s ({cpu_seconds:.0f} s of CPU)")
    print(trained.card.validation, trained.chip_filter)
    print(f"Threshold {trained.card.threshold}, widening {trained.card.widening}")
    detect_survey(images / test, model, out / f"{name}-on-{test}")
    found = evaluate_survey(labels, out / f"{name}-on-{test}").scores.overall
    print(
        f"On {test}: AP50 {found.ap50:.3f}, COCO mAP {found.coco_map:.3f}, recall at precision "
        f"0.85 {found.recall_at_precision_85:.3f}; at the threshold, precision "
        f"{found.precision:.3f} and recall {found.recall:.3f}"
    )
    by_centre = evaluate_survey(labels, out / f"{name}-on-{test}", radius_px=RADIUS_PX)
    found = by_centre.scores.overall
    print(f"By centres: AP {found.ap50:.3f}, recall {found.recall_at_precision_85:.3f} at 0.85")
    project = out / f"{name}-on-gps"
    detect_survey(aerial / "gps", model, project)
    rows = (project / "detections.csv").read_text("utf-8")
    for file, size_wh in image_sizes(aerial / "gps").items():
        print(f"{file}: {rows.count(file) / np.prod(size_wh) * 1e6:.2f} false alarms a megapixel")


def with_negatives(aerial: Path, out: Path, train: str, test: str) -> None:
    """The same with the first beach frame as a negative. The second overlaps it on the ground."""
    with TemporaryDirectory() as folder:
        first = min((aerial / "gps").iterdir())
        (Path(folder) / first.name).write_bytes(first.read_bytes())
        seals(aerial, out, train, test, Path(folder))


def margin(aerial: Path, out: Path, train: str, test: str) -> None:
    """What widening does for the model that `seals` left, on its held-out frames and the test."""
    detector = SurveyDetector(load_model(out / f"{train}.model"))
    card = detector.card
    for flight in train, test:
        folder = aerial / "seals/images" / flight
        unseen = [
            (data, image.boxes)
            for image in join_labels(folder, image_sizes(folder), aerial / "seals/labels").images
            if content_hash(data := (folder / image.file).read_bytes())[:HASH_CHARACTERS]
            not in card.trained_on
        ]
        for widening in 1.0, card.widening:
            detector.card = replace(card, widening=widening)
            scenes = [Scene(detector.detect(data).boxes, truth) for data, truth in unseen]
            (aps,) = average_precisions(scenes).values()
            print(f"{len(unseen)} chips of {flight}, widened by {widening}:", end=" ")
            print(f"AP50 {aps[0]:.3f}, COCO mAP {aps.mean():.3f}")


def elephants(aerial: Path, out: Path) -> None:
    """Leave each frame out in turn, from points."""
    frames = aerial / "elephants"
    images = join_labels(frames, image_sizes(frames), aerial / "elephants.csv").images
    totals, reserved = np.zeros(3, int), []
    for left_out in images:
        with TemporaryDirectory(dir=out) as name:
            folder = Path(name)
            others = [image for image in images if image is not left_out]
            write_annotations(others, folder / "train.csv", "csv")
            train_survey(frames, folder / "train.csv", folder / "model")
            (folder / "test").mkdir()
            (folder / "test" / left_out.file).write_bytes((frames / left_out.file).read_bytes())
            detect_survey(folder / "test", folder / "model", folder / "project")
            result = evaluate_survey(aerial / "elephants.csv", folder / "project")
            with open_catalog(folder / "project") as catalog:
                (frame,) = Survey(catalog).frames()
        least_x = RESERVED_FROM_X.get(left_out.file[:4], np.inf)
        found_there, true_there = (
            each[centres(each.xyxy_px)[:, 0] >= least_x] for each in (frame.boxes, left_out.boxes)
        )
        reserved.append(Scene(found_there, true_there))
        found = result.scores.overall
        counts = found.true_positives, found.animals, found.detections
        totals += counts
        print(f"{left_out.file[:8]}: hits, animals, detections {counts}", end=" ")
        print(f"at {result.confidence[0]}; AP {found.ap50:.2f}", flush=True)
    hits, animals, detections = totals
    print(
        f"F1 {2 * hits / (animals + detections):.2f}, recall {hits / animals:.2f}, "
        f"{(detections - hits) / len(images):.1f} false alarms a frame"
    )
    there = curve(pair(reserved, result.radius_px))
    print(f"Where no choice was tried: F1 {there.f1[0]:.2f}, recall {there.recall[0]:.2f}")


def few(aerial: Path, out: Path, train: str, test: str, count: str = "60") -> None:
    """Both architectures from `count` seals of one flight, on a third of the other's chips."""
    images, labels = aerial / "seals/images", aerial / "seals/labels"
    chips = join_labels(images / train, image_sizes(images / train), labels).images
    chips = [chips[row] for row in np.random.default_rng(0).permutation(len(chips))]
    chips = chips[
        : np.searchsorted(np.cumsum([len(each.shapes) for each in chips]), int(count)) + 1
    ]
    with TemporaryDirectory(dir=out) as name:
        folder = Path(name)
        write_annotations(chips, folder / "few.json", "coco")
        (folder / "test").mkdir()
        for path in sorted((images / test).iterdir())[::3]:
            (folder / "test" / path.name).write_bytes(path.read_bytes())
        for architecture in Architecture.PATCHES, Architecture.CENTRES:
            options = SurveyTraining(architecture=architecture)
            train_survey(images / train, folder / "few.json", folder / "model", options)
            detect_survey(folder / "test", folder / "model", folder / "seals")
            found = evaluate_survey(labels, folder / "seals", radius_px=RADIUS_PX).scores.overall
            beach = detect_survey(aerial / "gps", folder / "model", folder / "beach").counts
            print(
                f"{architecture}: AP {found.ap50:.2f}, precision {found.precision:.2f}, recall "
                f"{found.recall:.2f}; {sum(beach.values())} false alarms on the beach",
                flush=True,
            )


def herd(aerial: Path, out: Path) -> None:
    """Cut the fullest frame down the middle of its herd; learn from the left, test on the right."""
    frames = aerial / "elephants"
    images = join_labels(frames, image_sizes(frames), aerial / "elephants.csv").images
    image = max(images, key=lambda each: len(each.shapes))
    (width, height), boxes = image.known_size_wh, image.boxes
    seam = int(np.median(boxes.xyxy_px[:, 0]))
    with TemporaryDirectory(dir=out) as name:
        folder, halves = Path(name), []
        for side, left, right in ("left", 0, seam), ("right", seam, width):
            file = f"{side}/{side}.png"
            (folder / side).mkdir()
            Image.open(frames / image.file).crop((left, 0, right, height)).save(folder / file)
            own = boxes[(boxes.xyxy_px[:, 0] >= left) & (boxes.xyxy_px[:, 0] < right)]
            own = replace(own, xyxy_px=own.xyxy_px - np.float32([left, 0, left, 0]))
            halves.append(Annotated.of(file, (right - left, height), own))
        write_annotations(halves, folder / "points.csv", "csv")
        options = SurveyTraining(architecture=Architecture.CENTRES)
        train_survey(folder / "left", folder / "points.csv", folder / "model", options)
        detect_survey(folder / "right", folder / "model", folder / "project")
        found = evaluate_survey(folder / "points.csv", folder / "project").scores.overall
    counts = found.true_positives, found.animals, found.detections
    print(f"hits, animals, detections {counts}: F1 {found.f1:.2f}, AP {found.ap50:.2f}")


if __name__ == "__main__":
    jobs = {
        "seals": seals,
        "negatives": with_negatives,
        "margin": margin,
        "elephants": elephants,
        "herd": herd,
        "few": few,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aerial", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("flights", nargs="*")
    parser.add_argument("--seed", type=int, default=0, help="of the crops and the first weights")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    seed, seed_torch = arguments.seed, torch.manual_seed
    with (
        patch.object(torch, "manual_seed", lambda _: seed_torch(seed)),
        patch.object(training, "Crops", lambda px, **given: Crops(px, **given | {"seed": seed})),
    ):
        jobs[arguments.job](arguments.aerial, arguments.out, *arguments.flights)
