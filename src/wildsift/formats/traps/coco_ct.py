"""COCO Camera Traps."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from wildsift import __version__
from wildsift.atomic import replacing
from wildsift.formats.annotations.shapes import Faults, stated_size
from wildsift.formats.details import detail_named, details_in
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium, left_out
from wildsift.formats.traps.entry import Entry, Source, write_json_list
from wildsift.names import class_name
from wildsift.records import EMPTY_LABEL, Details, Observation

_OBSERVER_KEYS = ("observer", "annotator")
_READ_KEYS = {
    *("id", "image_id", "seq_id", "category_id", "sequence_level_annotation"),
    *("count", "bbox", "source", "attributes", *_OBSERVER_KEYS),
}
_NOT_PEOPLES = {
    "model": "annotations are a model's",
    "event": "annotations only repeat what was said of their event",
}


def read(document: Mapping[str, Any], path: Path, faults: Faults) -> Collection:
    """Each box counts as one animal. A sequence's label goes to all its images."""
    names = {str(each["id"]): class_name(each["name"]) for each in document["categories"]}
    media: dict[str, Medium] = {}
    sequences: dict[str, list[Medium]] = {}
    skipped = Counter[str]()
    keys: set[str] = set()
    for number, image in enumerate(document["images"], 1):
        with faults.at(f"{path}, image {number}"):
            if str(image["id"]) in media:
                raise ValueError(f"the id {image['id']} is used twice")
            medium = Medium(image["file_name"].strip(), str(image.get("location", "")))
            medium.size_wh = stated_size(image.get("width"), image.get("height"))
            with suppress(ValueError, OverflowError):  # real sets hold dates such as "11 11"
                text = image.get("datetime") or image.get("date_captured") or ""
                medium.taken_at = dates.moment(str(text))
            media[str(image["id"])] = medium
            sequences.setdefault(str(image.get("seq_id")), []).append(medium)
    for number, annotation in enumerate(document.get("annotations", ()), 1):
        with faults.at(f"{path}, annotation {number}"):
            name = names[str(annotation["category_id"])]
            if "image_id" in annotation:
                members = [media[str(annotation["image_id"])]]
            else:
                members = sequences[str(annotation["seq_id"])]
            keys.update(annotation)
            if reason := _NOT_PEOPLES.get(str(annotation.get("source"))):
                skipped[reason] += 1
                continue
            if _is_scored(annotation):
                skipped["annotations have a score, as a model's do"] += 1
                continue
            count, details = _count(annotation, name), _details(annotation)
            observer = next((str(annotation[k]) for k in _OBSERVER_KEYS if annotation.get(k)), "")
            for medium in members:
                medium.add_label(name, count, details, observer)
    skipped["images have no label"] = sum(not each.observations for each in media.values())
    notes = left_out(skipped)
    if unread := sorted(key for key in keys - _READ_KEYS if not detail_named(key)):
        notes.append(f"Keys of annotations left unread: {', '.join(unread)}.")
    info = document.get("info")
    is_ours = isinstance(info, dict) and str(info.get("description")).startswith("wildsift ")
    return Collection("COCO Camera Traps", [*media.values()], notes=notes, is_from_wildsift=is_ours)


def _is_scored(annotation: Mapping[str, Any]) -> bool:
    """MegaDetector's results keep their scores as COCO. Some tools score a person's box 1."""
    scores = (annotation.get(key) for key in ("score", "conf"))
    return any(isinstance(score, int | float) and score < 1 for score in scores)


def _details(annotation: Mapping[str, Any]) -> Details:
    """Details stand in the annotation itself or in its `attributes`, which hold custom fields."""
    values = {key: value for key, value in annotation.items() if detail_named(key)}
    if isinstance(attributes := annotation.get("attributes"), dict):
        values |= attributes
    return details_in({key: str(value) for key, value in values.items() if value is not None})


def _count(annotation: Mapping[str, Any], name: str) -> int:
    """The animals that an annotation stands for: its count, else one for a box; 0 if unknown."""
    if annotation.get("source") == "person" and "count" not in annotation:
        return 0  # wildsift exported it, and the box is a detector's.
    count = annotation.get("count") or bool(annotation.get("bbox"))
    if count is True:
        return 1
    is_whole = str(count).removesuffix(".0").isdigit()
    return int(float(count)) if is_whole and name != EMPTY_LABEL else 0


def write(entries: Iterable[Entry], path: Path) -> None:
    """Events are sequences. Doubt has the categories `unsure` and `unidentified`."""
    categories = {EMPTY_LABEL: 0}
    info = {"version": "1", "description": f"wildsift {__version__}"}
    info["date_created"] = date.today().isoformat()
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8") as stream,
        TemporaryFile("w+", encoding="utf-8", dir=path.parent) as annotations,
    ):

        def images() -> Iterator[dict[str, Any]]:
            written = 0
            for _, group in groupby(entries, lambda entry: entry.event):
                sequence = list(group)
                for place, entry in enumerate(sequence):
                    yield _image(entry, place, len(sequence))
                    for each in _annotations(entry, categories):
                        line = json.dumps({"id": str(written), **each})
                        annotations.write(f",\n{line}" if written else f"\n{line}")
                        written += 1

        stream.write(f'{{"info": {json.dumps(info)},\n"images": ')
        write_json_list(stream, images())
        stream.write(',\n"categories": ')
        write_json_list(stream, ({"id": key, "name": name} for name, key in categories.items()))
        stream.write(',\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, stream)
        stream.write("\n]}\n")


def _image(entry: Entry, place: int, length: int) -> dict[str, Any]:
    image: dict[str, Any] = {"id": entry.file, "file_name": entry.file, "location": entry.camera}
    if entry.size_wh:
        image["width"], image["height"] = entry.size_wh
    if entry.captured_at:
        image["datetime"] = entry.captured_at.replace("T", " ")
    if entry.problem:
        image["corrupt"] = True
    return image | {"seq_id": entry.event, "seq_num_frames": length, "frame_num": place}


def _annotations(entry: Entry, categories: dict[str, int]) -> Iterator[dict[str, Any]]:
    for said, source in entry.observed():
        annotation: dict[str, Any] = {
            "image_id": entry.file,
            "category_id": categories.setdefault(said.name, len(categories)),
            "source": source.value,
            **_noted(said),
        }
        if source is Source.MODEL and said.name != EMPTY_LABEL:
            annotation["is_record"] = said.name in entry.model_records
        # Each box would repeat the count.
        boxes = entry.boxes_of(said.name) if entry.size_wh and not said.count else []
        for box in boxes:
            assert entry.size_wh
            width, height = entry.size_wh
            xywh_px = box.x * width, box.y * height, box.width * width, box.height * height
            yield annotation | {"bbox": [round(value, 1) for value in xywh_px]}
        if not boxes:
            yield annotation


def _noted(said: Observation) -> dict[str, Any]:
    noted = {"count": said.count, **said.details._asdict(), "observer": said.observer}
    noted["attributes"] = dict(noted.pop("fields"))
    return {key: value for key, value in noted.items() if value}
