"""Audit a survey's labels, and correct a copy of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import cv2
import numpy as np

from wildsift.evaluate import audit, overlap
from wildsift.evaluate import boxes as evaluation
from wildsift.evaluate.audit import Fault, Kind
from wildsift.formats.annotations.shapes import Annotated, Shape
from wildsift.parallel import ordered_map
from wildsift.progress import Progress
from wildsift.records import Boxes
from wildsift.survey.detector import splits
from wildsift.survey.detector.card import DetectorCard, SurveyUnit
from wildsift.survey.detector.examples import LabelledImage, point_classes
from wildsift.survey.detector.search import SurveyDetector, pack
from wildsift.survey.frames import frames_at_once, read_frame

PX_TO_NETWORK = 48.0  # Half as close again as a survey's detector: fewer rocks pass for animals.


@dataclass(frozen=True)
class Finding:
    """A probable fault in one image's `labels`. Correcting it swaps `removed` for `proposed`."""

    file: str
    kind: Kind
    severity: float
    detail: str
    labels: tuple[Shape, ...] = ()
    removed: tuple[Shape, ...] = ()
    proposed: tuple[Shape, ...] = ()


def out_of_fold(
    examples: Sequence[LabelledImage],
    card: DetectorCard,
    fold_count: int,
    steps: int | None,
    progress: Progress,
) -> Iterator[tuple[str, Boxes]]:
    """Each image's detections, from a detector that was trained without its source frame.

    An image is left out if the other folds hold no animal to learn from.
    """
    from wildsift.survey.detector.training import default_steps, train_detector

    fold = splits.folds([example.file for example in examples], fold_count, SurveyUnit.FRAME)
    threads = frames_at_once((example.size_wh for example in examples), card.scale)
    for number in np.unique(fold):
        training = list(compress(examples, fold != number))
        unseen = list(compress(examples, fold == number))
        if not (animal_count := sum(len(example.boxes) for example in training)):
            continue

        def tell(stage: str, done: int, total: int, number: int = number) -> None:
            progress(f"{stage}, fold {number + 1}", done, total)

        trained = train_detector(card, training, [], steps or default_steps(animal_count), tell)
        detect = SurveyDetector(pack(card, trained.weights), thorough=True).detect_file
        sightings = ordered_map(detect, (each.path for each in unseen), threads)
        for done, (example, sighting) in enumerate(zip(unseen, sightings, strict=True), 1):
            tell("Searching", done, len(unseen))
            yield example.file, sighting.boxes


def label_findings(
    images: Sequence[Annotated], found: Mapping[str, Boxes], card: DetectorCard
) -> tuple[list[Finding], float]:
    """The faults in the labels, and the threshold at which the detections best agree with them."""
    radius_px = card.animal_px if card.from_points else None
    scenes = [
        evaluation.Scene(found[image.file], image.boxes, image.crowds)
        for image in images
        if image.file in found
    ]
    threshold = evaluation.curve(evaluation.pair(scenes, radius_px)).best_confidence()
    pointed = point_classes(images)
    empty_share = sum(not image.shapes for image in images) / len(images)
    findings = []
    for image in images:
        unsound = audit.degenerate(image.boxes, image.known_size_wh, pointed)
        unsound_findings = [_degenerate(image, row, reason) for row, reason in unsound.items()]
        findings += unsound_findings
        mended = [shape for finding in unsound_findings for shape in finding.proposed]
        sound_shapes = [shape for row, shape in enumerate(image.singles) if row not in unsound]
        sound = replace(image, shapes=sound_shapes)
        seen = found.get(image.file)
        confident = None if seen is None else seen[seen.scores >= threshold]
        faults = audit.duplicates(sound.boxes, card.animal_px, confident)
        if seen is not None:
            faults += audit.crowds(sound.boxes, seen, threshold)
            members = [fault.proposed for fault in faults if fault.proposed]
            known = replace(sound, shapes=[*sound.shapes, *mended]).boxes
            known = overlap.joined([overlap.squares_around_points(known, card.animal_px), *members])
            free = evaluation.Scene(seen, known, image.crowds).share_in_crowds() < 0.5
            faults += audit.missing(known, seen[free], threshold, radius_px, empty_share)
        findings += [_finding(sound, fault, pointed) for fault in faults]
    return findings, threshold


def _degenerate(image: Annotated, row: int, reason: str) -> Finding:
    """A box whose corners are swapped is put right; any other is only removed."""
    shape = image.singles[row]
    proposed: tuple[Shape, ...] = ()
    if reason == audit.SWAPPED:
        xyxy = overlap.bounds(image.boxes.xyxy_px[[row]])
        proposed = (replace(shape, xyxy=tuple(xyxy.tolist())),)
    return Finding(
        file=image.file,
        kind=Kind.DEGENERATE,
        severity=1,
        detail=reason,
        labels=(shape,),
        removed=(shape,),
        proposed=proposed,
    )


def _finding(image: Annotated, fault: Fault, pointed: list[str]) -> Finding:
    labels = tuple(image.singles[row] for row in fault.rows)
    proposed = (
        Annotated.of(image.file, image.known_size_wh, fault.proposed).shapes
        if fault.proposed
        else []
    )

    def as_labelled(shape: Shape) -> Shape:
        """A point, in a class that is marked by points."""
        if shape.label not in pointed:
            return shape
        left, top, right, bottom = shape.xyxy
        x, y = (left + right) / 2, (top + bottom) / 2
        return replace(shape, xyxy=(x, y, x, y))

    return Finding(
        file=image.file,
        kind=fault.kind,
        severity=fault.severity,
        detail=fault.detail,
        labels=labels,
        removed=labels[-1:],
        proposed=tuple(map(as_labelled, proposed)),
    )


def blur_findings(
    root: Path, images: Sequence[Annotated], progress: Progress
) -> tuple[list[Finding], list[str]]:
    """The blurry images, and the names of the damaged ones."""

    def measure(image: Annotated) -> float | None:
        still = read_frame(root / image.file)
        if still.pixels is None or still.problem:
            return None
        return audit.sharpness(cv2.cvtColor(still.pixels, cv2.COLOR_RGB2GRAY))

    threads = frames_at_once(image.size_wh for image in images)
    values, damaged = {}, []
    measured = zip(images, ordered_map(measure, images, threads), strict=True)
    for done, (image, value) in enumerate(measured, 1):
        progress("Measuring blur", done, len(images))
        if value is None:
            damaged.append(image.file)
        else:
            values[image.file] = value
    files = list(values)
    faults = audit.blurry(np.array(list(values.values()), np.float32)) if values else {}
    findings = [
        Finding(files[row], fault.kind, fault.severity, fault.detail)
        for row, fault in faults.items()
    ]
    return findings, damaged


def with_findings_fixed(
    images: Sequence[Annotated], findings: Sequence[Finding]
) -> list[Annotated]:
    """The images with every finding's correction made. Blurry images keep their labels."""
    by_file = defaultdict(list)
    for finding in findings:
        by_file[finding.file].append(finding)
    result = []
    for image in images:
        removed = {id(shape) for finding in by_file[image.file] for shape in finding.removed}
        kept = [shape for shape in image.shapes if id(shape) not in removed]
        added = dict.fromkeys(
            shape for finding in by_file[image.file] for shape in finding.proposed
        )
        result.append(replace(image, shapes=[*kept, *added]))
    return result
