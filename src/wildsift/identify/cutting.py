"""Cut the coats out of each sighting's best frames, and keep them in the catalog."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

import cv2
import numpy as np
import xxhash

from wildsift.catalog import boxes, coats, events, results
from wildsift.catalog.database import Catalog
from wildsift.identify import body
from wildsift.identify.body import Coat
from wildsift.identify.network import Embedding, load_embedding
from wildsift.identify.pattern import COAT_WH
from wildsift.identify.sightings import Sighting
from wildsift.intake.edits import holds_picture
from wildsift.models.feature_networks import LOCATING_NETWORK
from wildsift.names import Subject, subject
from wildsift.parallel import once, ordered_map
from wildsift.progress import Progress
from wildsift.records import Pixels, Values, Verdict
from wildsift.results.table import judged_root
from wildsift.sift.locator import areas
from wildsift.sift.reading import Reader, Reading
from wildsift.versions import version_key

REVISION = 1
TRIED_FRAMES = 4  # of each flank of a sighting
SCENES = 4
DECODED_WH = (1600, 1200)  # an animal a quarter of the frame long then fills a coat's picture
GREY_QUALITY = 95


class _Source(NamedTuple):
    path: str
    is_video: bool
    content_hash: str | None
    offset_seconds: float = 0


class _Choice(NamedTuple):
    """A frame that might be cut. `box_xyxy` is that of its animal, if one was found."""

    is_kept: bool
    promise: float
    row: Row
    box_xyxy: Values | None


class _Task(NamedTuple):
    frame: int
    source: _Source
    box_xyxy: Values | None
    scenes: list[_Source]


@dataclass
class _Cutter:
    project: Path
    reader: Reader
    embedding: Embedding | None
    unread: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._features = once(body.locating_features)

    def __call__(self, task: _Task) -> coats.Packed | None:
        if (frame := self._pixels(task.source)) is None:
            self.unread.append(task.source.path)
            return None
        scenes = [each for each in map(self._pixels, task.scenes) if each is not None]
        if (coat := body.find_coat(frame, task.box_xyxy, self._features(), scenes)) is None:
            return coats.Packed()
        return pack(coat, self.embedding(frame, coat).tobytes() if self.embedding else None)

    def _pixels(self, source: _Source) -> Pixels | None:
        """None if the file is away, or has been replaced by another picture."""
        path, reading = self.reader.root / source.path, Reading()
        if not path.is_file():
            return None
        if source.is_video:
            return self.reader.video_frame(source.path, source.offset_seconds)
        pixels = self.reader.still(source, reading)
        if pixels is None or not (source.content_hash and reading.hashes):
            return pixels
        is_same = holds_picture(self.project, path, source.content_hash, reading.hashes)
        return pixels if is_same else None


def cut_coats(
    catalog: Catalog, sightings: Sequence[Sighting], network: str | None, progress: Progress
) -> list[str]:
    """Do the frames that have not been done. Returns the files that could not be read."""
    root, model = judged_root(catalog, catalog.project)
    version = version_key(
        revision=REVISION,
        head=xxhash.xxh3_64_hexdigest(body.HEAD_FILE.read_bytes()),
        rules=[LOCATING_NETWORK, body.Outlining(), COAT_WH],
        network=network,
    )
    done = coats.frames_done(catalog, version)
    chosen = [each for s in sightings for each in _best_frames(catalog, model, s)]
    waiting = [each for each in chosen if each.row["frame_id"] not in done]
    embedding = load_embedding(network) if network and waiting else None
    cutter = _Cutter(catalog.project, Reader(root, DECODED_WH), embedding)

    def cut(task: _Task) -> tuple[int, coats.Packed | None]:
        return task.frame, cutter(task)

    tasks = (_task(catalog, each.row, each.box_xyxy) for each in waiting)
    for count, (frame, coat) in enumerate(ordered_map(cut, tasks), 1):
        if coat is not None:
            with catalog:
                coats.store(catalog, frame, version, coat)
        progress("Finding coats", count, len(waiting))
    with catalog:
        paths = (shot.path for each in sightings for shot in each.shots)
        coats.forget_other_versions(catalog, paths, version)
    return sorted(set(cutter.unread))


def _best_frames(catalog: Catalog, model: int, sighting: Sighting) -> Iterator[_Choice]:
    """Of each flank, the frames where the animal is largest and surest."""
    flanks = {shot.file_id: shot.flank for shot in sighting.shots}
    by_flank = defaultdict(list)
    for row in events.frames(catalog, model, [sighting.event]):
        if row["file_id"] not in flanks or row["frame_id"] is None:
            continue
        found = boxes.of_frame(catalog, model, row["frame_id"])
        box: Values | None
        if animal := next((b for b in found if subject(b.label) is Subject.ANIMAL), None):
            box, sureness = np.array(animal.xyxy), animal.score
        else:
            changed = results.region(catalog, model, row["frame_id"])
            box, sureness = np.array(changed) if changed else None, 0.1
        promise = 0.0 if box is None else sureness * np.sqrt(areas(box))
        if box is not None and (box[0] < 0.01 or box[2] > 0.99):
            promise /= 2  # it is walking into or out of the frame
        choice = _Choice(row["verdict"] != Verdict.EMPTY, promise, row, box if animal else None)
        by_flank[flanks[row["file_id"]]].append(choice)
    for choices in by_flank.values():
        # Frames that the model calls empty are tried only if there are no others.
        usable = [each for each in choices if each.is_kept] or choices
        yield from sorted(usable, key=lambda each: each.promise, reverse=True)[:TRIED_FRAMES]


def _task(catalog: Catalog, row: Row, box_xyxy: Values | None) -> _Task:
    source = _Source(row["path"], row["is_video"], row["content_hash"], row["offset_seconds"])
    scenes = [_Source(*each[:3]) for each in coats.scenes_near(catalog, row["file_id"], SCENES)]
    return _Task(row["frame_id"], source, box_xyxy, scenes)


def pack(coat: Coat, embedding: bytes | None = None) -> coats.Packed:
    grey = cv2.imencode(".jpg", coat.grey, [cv2.IMWRITE_JPEG_QUALITY, GREY_QUALITY])[1].tobytes()
    parts = cv2.imencode(".png", coat.parts)[1].tobytes()
    return coats.Packed(coat.quality, json.dumps(coat.placing.tolist()), grey, parts, embedding)


def unpack(packed: coats.Packed) -> Coat:
    assert packed.grey and packed.parts and packed.placing and packed.quality is not None
    grey, parts = (
        np.asarray(cv2.imdecode(np.frombuffer(each, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)
        for each in (packed.grey, packed.parts)
    )
    return Coat(grey, parts, np.array(json.loads(packed.placing)), packed.quality)
