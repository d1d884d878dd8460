"""MegaDetector's results format, which Timelapse reads."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from wildsift import __version__
from wildsift.atomic import replacing
from wildsift.formats.annotations.shapes import Faults, stated_size
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.detections import Confidence, judged, read_boxes, rules_out_animals
from wildsift.formats.traps.entry import UNSURE_LABEL, Entry, ExportedBox, write_json_list
from wildsift.formats.traps.taxonomy import taxon
from wildsift.names import Subject, class_name, subject
from wildsift.records import EMPTY_LABEL, Prediction, Verdict

CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
TIMELAPSE_THRESHOLD = 0.2
LEAST_SHOWN = 0.25  # clear of Timelapse's threshold, whichever way that is compared

_IDS = {name: key for key, name in CATEGORIES.items()}


def read(
    document: Mapping[str, Any], path: Path, faults: Faults, first_number: int = 1
) -> Collection:
    info = document.get("info") or {}
    metadata = info.get("detector_metadata") or {}
    sure = float(metadata.get("typical_detection_threshold") or Confidence.sure)
    doubtful = float(metadata.get("conservative_detection_threshold") or Confidence.doubtful)
    confidence = Confidence(sure, min(doubtful, sure))
    categories = document.get("detection_categories") or CATEGORIES
    classes = document.get("classification_categories") or {}
    # Our own export lists every file, whether or not anything checked it for people.
    is_ours = str(info.get("detector")).startswith("wildsift")
    sees_people = Subject.PERSON in map(subject, categories.values()) and not is_ours
    media = []
    for number, image in enumerate(document["images"], first_number):
        with faults.at(f"{path}, image {number}"):
            size_wh = stated_size(image.get("width"), image.get("height"))
            medium = Medium(image["file"].strip(), size_wh=size_wh)
            media.append(medium)
            if image.get("failure") or image.get("detections") is None:
                medium.predictions[0] = failed(image.get("failure"))
                continue
            medium.frame_rate = max(float(image.get("frame_rate") or 0), 0) or None
            frames = defaultdict(list)
            for detection in image["detections"]:
                frames[int(detection.get("frame_number") or 0)].append(detection)
            for frame, detections in frames.items() or [(0, [])]:
                prediction = judged(read_boxes(detections, categories), confidence, sees_people)
                scores = _class_scores(detections, categories, classes, confidence)
                for name, score in scores.items():
                    medium.class_scores[name] = max(score, medium.score_of([name]))
                medium.predictions[frame] = _named(prediction, scores)
    collection = Collection("MegaDetector", media)
    for key, label in (document.get("classification_category_descriptions") or {}).items():
        if key in classes and taxon(label).scientific:  # SpeciesNet's taxonomy, where it is one
            collection.add_class(f"{label.rpartition(';')[0]};{classes[key].replace(';', ',')}")
    return collection


def failed(failure: object) -> Prediction:
    """The prediction for a file that another tool could not judge."""
    return Prediction(Verdict.UNSURE, f"the imported model gave no result ({failure or 'none'})")


def _class_scores(
    detections: Iterable[Mapping[str, Any]],
    categories: Mapping[str, str],
    classes: Mapping[str, str],
    confidence: Confidence,
) -> dict[str, float]:
    """A species counts in full on a sure box, and less on a weaker one."""
    scores: dict[str, float] = {}
    for detection in detections:
        conf = float(detection["conf"])
        pairs = [(categories[str(detection["category"])], conf)]
        weight = 1 if conf >= confidence.sure else conf
        no_animal = rules_out_animals(*pairs[0])
        for key, score in detection.get("classifications") or ():
            if no_animal and subject(classes[str(key)]) is Subject.ANIMAL:
                continue
            pairs.append((classes[str(key)], weight * float(score)))
        for name, score in pairs:
            if not 0 <= score <= 1:
                raise ValueError("a classification's score must be from 0 to 1")
            scores[class_name(name)] = max(score, scores.get(class_name(name), 0))
    return scores


def _named(prediction: Prediction, scores: Mapping[str, float]) -> Prediction:
    species = [name for name in scores if name not in (*_IDS, EMPTY_LABEL)]
    if prediction.verdict is Verdict.EMPTY or not species:
        return prediction
    name = max(species, key=scores.__getitem__)
    if name == UNSURE_LABEL:
        return replace(prediction, verdict=Verdict.UNSURE, label=None, label_score=None)
    if prediction.label != Subject.ANIMAL and scores[name] < Confidence.sure:
        return prediction
    return replace(prediction, label=name, label_score=scores[name])


def write(entries: Iterable[Entry], path: Path) -> None:
    """Version 1.6. Whatever is not empty has a detection that Timelapse shows by default."""
    classes: dict[str, str] = {}
    info = {
        "format_version": "1.6",
        "detector": f"wildsift {__version__}",
        "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
        "detector_metadata": {"typical_detection_threshold": TIMELAPSE_THRESHOLD},
    }
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.write(f'{{"info": {json.dumps(info)},\n"images": ')
        write_json_list(stream, (_image(entry, classes) for entry in entries))
        names = json.dumps({key: name for name, key in classes.items()})
        stream.write(f',\n"detection_categories": {json.dumps(CATEGORIES)},')
        stream.write(f'\n"classification_categories": {names}}}\n')


def _image(entry: Entry, classes: dict[str, str]) -> dict[str, Any]:
    image: dict[str, Any] = {"file": entry.file}
    if entry.problem and entry.occupied_score is None and not entry.species:
        return image | {"failure": entry.problem, "detections": None}
    if entry.is_video:
        # Timelapse drops a video's boxes unless it has a rate; with ours unknown, frame 0 is right.
        frames = {*entry.frames, entry.best_frame} if entry.frame_rate else {0}
        image |= {"frame_rate": entry.frame_rate or 1.0, "frames_processed": sorted(frames)}
    image["detections"] = []
    sources = {said.name: entry.standing(said.name, source) for said, source in entry.observed()}
    for box, name, score in _detections(entry):
        detection: dict[str, Any] = {
            "category": _IDS[box.label],
            "conf": round(box.score, 3),
            "bbox": (box.x, box.y, box.width, box.height),
        }
        if name and name not in _IDS:
            key = classes.setdefault(name, str(len(classes)))
            detection["classifications"] = [[key, round(score, 3)]]
            detection["source"] = sources[name]
        if entry.is_video:
            detection["frame_number"] = box.frame_number if entry.frame_rate else 0
        image["detections"].append(detection)
    return image


def _detections(entry: Entry) -> list[tuple[ExportedBox, str | None, float]]:
    """Each name gets a box of its own, since Timelapse reads one classification a box."""
    spare = sorted(entry.boxes, key=lambda box: -box.score)
    if entry.by_person:
        spare = [box for box in spare if box.score >= TIMELAPSE_THRESHOLD]
    is_named = entry.by_person or entry.by_event
    named: list[tuple[ExportedBox, str | None, float]] = []
    for name in entry.names():
        kind = subject(name) if subject(name) in _IDS else Subject.ANIMAL
        box = next((box for box in spare if box.label == kind), None)
        if box:
            spare.remove(box)
        else:
            guess = (entry.occupied_score or 0) if entry.verdict == Verdict.OCCUPIED else 0
            box = ExportedBox(
                kind, guess, x=0, y=0, width=1, height=1, frame_number=entry.best_frame
            )
        conf = 1.0 if is_named and name in entry.species else max(box.score, LEAST_SHOWN)
        score = (entry.label_score or 1.0) if name in entry.species else 1.0
        named.append((box._replace(score=conf), name, score))
    if entry.verdict == Verdict.EMPTY:
        return [(box, None, 0) for box in spare if box.score < TIMELAPSE_THRESHOLD]
    animals = [(name, score) for box, name, score in named if box.label == Subject.ANIMAL]
    # If the file shows a single species, its other animal boxes are of that species too.
    species, score = animals[0] if len(animals) == 1 else (None, 0.0)
    return named + [(box, species if box.label == Subject.ANIMAL else None, score) for box in spare]
