"""Train the two heads that find animals in a frame, and the one that finds people.

    python -m scripts.make_locators TRAP [--held-out FOLDER]

TRAP holds the folders night, mixed and california, and their labels. The searching head learns from
night's boxes (Caltech Camera Traps, Beery et al. 2018, CDLA-Permissive). The glancing head also
learns from mixed (the same) and california (Tabak et al. 2019, CDLA-Permissive), where the
searching head draws the boxes. The head for people learns from the labels of all three.

With --held-out, FOLDER also gets heads that each saw half of the data, for
`benchmarks.naming_accuracy` to score on the other half.
"""

import argparse
import csv
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from scripts.locator_data import PEOPLE_IN_MIXED, half_of
from scripts.locator_training import View, trained
from scripts.people_training import patches, shrunk_into, trained_on_people
from wildsift.intake.ingest import ingested
from wildsift.models.feature_networks import LOCATING_NETWORK
from wildsift.models.sifters import FRAME_NETWORK
from wildsift.parallel import ordered_map
from wildsift.progress import silent
from wildsift.records import EMPTY_LABEL, Floats, Pixels, Prediction
from wildsift.sift import locator
from wildsift.sift.job import sift
from wildsift.sift.judge import Judge, Look
from wildsift.sift.locator import GLANCING, PEOPLE, SEARCHING, Locator, areas, change_plane
from wildsift.sift.reading import Reader, Reading
from wildsift.sift.regions import resized

SURE_SCORE = 0.4  # from here, the searching head's box in an occupied frame is taken as true
CALIFORNIA_STEP = 3  # its bursts repeat themselves
NO_BOXES = np.zeros((0, 4), np.float32)


class Photo(NamedTuple):
    half: int
    pixels: Pixels
    change: Floats | None
    label: str
    boxes: Floats


class _Listed(NamedTuple):
    path: str
    is_video: bool = False
    content_hash: None = None


class _Recorder(Judge):
    name, version, targets, min_size_wh = "recorder", "", None, (480, 300)

    def __init__(self) -> None:
        self.changes: dict[bytes, Floats | None] = {}

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        self.changes |= {look.pixels.tobytes(): look.change for look in burst}
        return [look.label_free for look in burst]


def photos(trap: Path, folder: str) -> Iterator[Photo]:
    """A folder's photos, with the change that a run sees in each."""
    recorder = _Recorder()
    reader = Reader(trap / folder, recorder.min_size_wh)
    with tempfile.TemporaryDirectory() as scratch, ingested(reader.root, Path(scratch)) as catalog:
        sift(catalog, reader, lambda: recorder, list, silent)
    with (trap / f"{folder}.csv").open(encoding="utf-8") as sheet:
        for row in csv.DictReader(sheet):
            pixels, boxes = reader.still(_Listed(row["file"]), Reading()), NO_BOXES
            if row.get("x"):
                x, y, width, height = (float(row[key]) for key in ("x", "y", "width", "height"))
                boxes = np.array([[x, y, x + width, y + height]]) / np.tile(pixels.shape[1::-1], 2)
            is_person = folder == "mixed" and row["file"] in PEOPLE_IN_MIXED
            change, label = (
                recorder.changes[pixels.tobytes()],
                "person" if is_person else row["label"],
            )
            yield Photo(half_of(folder, row["file"]), pixels, change, label, boxes)


def varied(photo: Photo, seed: tuple[int, int]) -> tuple[Pixels, Floats | None, Floats]:
    """The photo as another camera might have taken it, and the window that it shows."""
    random = np.random.default_rng(seed)
    sides = np.minimum(random.uniform(0.35, 1.1) * random.uniform(0.85, 1.15, 2), 1)
    spot = random.uniform(size=2)
    if len(photo.boxes):
        box = photo.boxes[0]
        spot, sides = (box[:2] + box[2:]) / 2, np.maximum(sides, 0.8 * (box[2:] - box[:2]))
    low = np.clip(spot - sides * random.uniform(0.05, 0.95, 2), 0, 1 - sides)
    window = np.concatenate([low, low + sides])
    step = -1 if seed[1] % 2 else 1

    def cut(plane: np.ndarray) -> np.ndarray:
        left, top, right, bottom = (window * np.tile(plane.shape[1::-1], 2)).round().astype(int)
        return np.ascontiguousarray(plane[top:bottom, left:right][:, ::step])

    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.uniform(-0.4, 0.3))
    tint = random.uniform(0.75, 1.25, 3) if random.uniform() < 0.5 else np.ones(3)
    table = np.clip(255 * levels * tint * random.uniform(0.8, 1.3), 0, 255).astype(np.uint8)
    change = None if photo.change is None else cut(photo.change)
    return cv2.LUT(cut(photo.pixels), table[None]), change, window


class Seen(NamedTuple):
    """A network's view of a photo. `window` is the part that it saw, perhaps mirrored."""

    inputs: Floats
    window: Floats
    is_mirrored: bool

    def with_boxes(self, boxes: Floats) -> View:
        low, sides = self.window[:2], self.window[2:] - self.window[:2]
        moved = (boxes - np.tile(low, 2)) / np.tile(sides, 2)
        inside = moved.clip(0, 1)[areas(moved.clip(0, 1)) > 0.2 * areas(moved)]
        if self.is_mirrored:
            inside[:, [0, 2]] = 1 - inside[:, [2, 0]]
        return View(self.inputs, inside.astype(np.float32))


def seen(
    describe: Callable[[Pixels], Floats], all_photos: Sequence[Photo], count: int
) -> list[list[Seen]]:
    """So many views of each photo, of which the first is the photo as it is."""

    def views(row: int) -> list[Seen]:
        photo, found = all_photos[row], []
        for turn in range(count):
            plain = photo.pixels, photo.change, np.array([0, 0, 1, 1])
            pixels, change, window = varied(photo, (row, turn)) if turn else plain
            features = describe(pixels)
            inputs = np.concatenate([features, change_plane(change, *features.shape[1:])])
            found.append(Seen(inputs.astype(np.float16), window, bool(turn % 2)))
        return found

    return list(ordered_map(views, range(len(all_photos))))


def _views(
    all_photos: Sequence[Photo], seens: Sequence[list[Seen]], halves: set[int]
) -> list[View]:
    return [
        view.with_boxes(photo.boxes)
        for photo, views in zip(all_photos, seens, strict=True)
        if photo.half in halves and (photo.label == EMPTY_LABEL or len(photo.boxes))
        for view in views
    ]


def _boxed(photo: Photo, view: Seen, searching: Locator) -> Photo:
    """With the searching head's boxes. An empty photo in which it is sure of one is left out."""
    boxes = searching(view.inputs[:-1].astype(np.float32), photo.change)
    sure = boxes.xyxy_shares[boxes.scores >= SURE_SCORE]
    if photo.label == EMPTY_LABEL:
        return photo._replace(label="") if len(sure) else photo
    return photo._replace(boxes=sure)


def people_patches(
    search: Callable[[Pixels], Floats], all_photos: Sequence[Photo], seens: Sequence[list[Seen]]
) -> Iterator[tuple[Photo, Floats]]:
    """The patches of each photo, and of some as if they were far away."""
    for row, (photo, views) in enumerate(zip(all_photos, seens, strict=True)):
        # California's person often stands just outside frames with these labels.
        is_unclear = photo.half == 1 and photo.label in ("vehicle", EMPTY_LABEL)
        if photo.label != "person" and (is_unclear or row % 3):
            continue
        yield photo, patches(views[0].inputs[:-1])
        scenes = [
            each for each in all_photos if each.half == photo.half and each.label == EMPTY_LABEL
        ]
        for turn in range(3 if photo.label == "person" else row % 15 == 0):
            scene = scenes[(row + 7 * turn) % len(scenes)]
            pixels, box = shrunk_into(photo.pixels, scene.pixels, 3 * row + turn)
            yield photo, patches(search(pixels), box)


def make(trap: Path, folders: dict[Path, set[int]]) -> None:
    """Write the heads into each folder, learnt from the halves of the data that it is given."""
    night = [photo for photo in photos(trap, "night") if len(photo.boxes)]
    others = [*photos(trap, "mixed"), *list(photos(trap, "california"))[::CALIFORNIA_STEP]]
    cheap, dear = FRAME_NETWORK.engine(), LOCATING_NETWORK.engine()
    size_wh = LOCATING_NETWORK.width_px, LOCATING_NETWORK.height_px

    def glance(pixels: Pixels) -> Floats:
        return cheap(resized(pixels, FRAME_NETWORK.side_px)[None])[1][0]

    def search(pixels: Pixels) -> Floats:
        return dear(cv2.resize(pixels, size_wh, interpolation=cv2.INTER_AREA)[None])[0][0]

    searched, others_searched = seen(search, night, 2), seen(search, others, 1)
    glanced = seen(glance, night + others, 5)
    people = list(people_patches(search, night + others, searched + others_searched))
    for folder, halves in folders.items():
        searching = trained(_views(night, searched, halves), epochs=6)
        teacher = Locator(searching)
        boxed = [
            _boxed(p, views[0], teacher) for p, views in zip(others, others_searched, strict=True)
        ]
        glancing = trained(_views(night + boxed, glanced, halves), epochs=6)
        folder.mkdir(parents=True, exist_ok=True)
        own = [(photo.label == "person", rows) for photo, rows in people if photo.half in halves]
        finding = trained_on_people(
            [rows for is_person, rows in own if is_person],
            [rows for is_person, rows in own if not is_person],
        )
        for name, content in ((SEARCHING, searching), (GLANCING, glancing), (PEOPLE, finding)):
            (folder / f"{name}.safetensors").write_bytes(content)
        print(folder, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trap", type=Path)
    parser.add_argument("--held-out", type=Path)
    given = parser.parse_args()
    held_out = {given.held_out / f"without-{half}": {1 - half} for half in (0, 1) if given.held_out}
    make(given.trap, held_out | {locator.FOLDER: {0, 1}})
