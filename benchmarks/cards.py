"""Make cards of distinct JPEG files for timing, from the real frames in the `trap` data.

    python benchmarks/cards.py TRAP singles FOLDER --files 1002
    python benchmarks/cards.py TRAP bursts FOLDER --files 1002
    python benchmarks/cards.py TRAP small FOLDER --files 30000

singles  Occupied single shots: the Jura frames, each at most once per camera.
bursts   Real bursts of three, 70% of them empty. Five cameras show California's, enlarged to
         3 MP, so wind, light and the animals' movement are real; one shows Peru's, at 8 MP.
small    California's bursts at 320 x 240 px, for tests of scaling.

Each camera has its own view (a crop, perhaps mirrored), and each file its own sensor noise. In
singles and bursts a sixth of the files have 8 MP and the rest 3 MP. Labels go to FOLDER.csv;
those of the Peru bursts are model-labelled. Frames recur, so these cards cannot measure accuracy.
"""

import argparse
import csv
import io
import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from wildsift.media.header import read_header
from wildsift.media.stills import decode_still
from wildsift.parallel import ordered_map
from wildsift.records import EMPTY_LABEL

SIZE_3MP, SIZE_8MP, SIZE_SMALL = (2048, 1536), (3264, 2448), (320, 240)
EMPTY_SHARE = 0.7
FIRST_DAY = datetime(2025, 3, 1)
# The first file of each Peru burst that is used, by its place in the sorted folder.
PERU_BURSTS = {3: "deer"} | dict.fromkeys(range(6, 24, 3), EMPTY_LABEL)


@dataclass(frozen=True)
class Trigger:
    """Real frames that one trigger took."""

    frames: tuple[Path, ...]
    label: str
    time: datetime


@dataclass(frozen=True)
class Camera:
    """`noise_levels` is set so that the files are as large as the real ones: 0.4 to 0.7 MB."""

    number: int
    size_wh: tuple[int, int]
    noise_levels: float
    triggers: list[Trigger]


@dataclass(frozen=True)
class Shot:
    file: str
    source: Path
    label: str
    time: datetime
    camera: Camera


def labelled_frames(trap: Path, name: str) -> list[Trigger]:
    with (trap / f"{name}.csv").open(encoding="utf-8") as sheet:
        labels = {trap / name / row["file"]: row["label"] for row in csv.DictReader(sheet)}
    times = {path: read_header(path).camera_time for path in sorted(labels)}
    return [Trigger((path,), labels[path], time) for path, time in times.items() if time]


def california_bursts(trap: Path) -> list[Trigger]:
    runs: list[list[Trigger]] = []
    for frame in labelled_frames(trap, "california"):
        previous = runs[-1][-1] if runs else None
        follows = previous and abs(frame.time - previous.time) < timedelta(seconds=10)
        if follows and frame.label == previous.label:
            runs[-1].append(frame)
        else:
            runs.append([frame])
    return [
        Trigger(tuple(frame.frames[0] for frame in run[:3]), run[0].label, run[0].time)
        for run in runs
        if len(run) >= 3
    ]


def peru_bursts(trap: Path) -> list[Trigger]:
    paths = sorted((trap / "peru").glob("*/*.JPG"))
    return [
        Trigger(tuple(paths[first : first + 3]), label, read_header(paths[first]).camera_time)
        for first, label in PERU_BURSTS.items()
    ]


def draw(rng: random.Random, pool: list[Trigger], count: int) -> list[Trigger]:
    """A random choice that repeats a trigger only once all are used."""
    return list(itertools.islice(itertools.cycle(rng.sample(pool, len(pool))), count))


def single_cameras(rng: random.Random, trap: Path, files: int) -> Iterator[Camera]:
    pool = labelled_frames(trap, "jura")
    count = 6 * math.ceil(files / len(pool) / 6)
    for number in range(count):
        size, noise = (SIZE_8MP, 1.0) if number % 6 == 5 else (SIZE_3MP, 1.3)
        yield Camera(number, size, noise, draw(rng, pool, len(range(number, files, count))))


def burst_cameras(rng: random.Random, trap: Path, files: int, small: bool) -> Iterator[Camera]:
    california = california_bursts(trap)
    for number in range(6):
        if small:
            pool, size, noise = california, SIZE_SMALL, 2.0
        elif number == 5:
            pool, size, noise = peru_bursts(trap), SIZE_8MP, 1.0
        else:
            pool, size, noise = california, SIZE_3MP, 3.0
        count = len(range(number, math.ceil(files / 3), 6))
        empties = round(count * EMPTY_SHARE)
        triggers = draw(rng, [each for each in pool if each.label == EMPTY_LABEL], empties)
        triggers += draw(rng, [each for each in pool if each.label != EMPTY_LABEL], count - empties)
        yield Camera(number, size, noise, triggers)


def shots(rng: random.Random, camera: Camera) -> Iterator[Shot]:
    """Spread the triggers over eight weeks or more, each near its real time of day."""
    days = max(56, len(camera.triggers) // 6)
    timed = []
    for index, trigger in enumerate(rng.sample(camera.triggers, len(camera.triggers))):
        day = FIRST_DAY + timedelta(days=index * days // len(camera.triggers))
        shift = timedelta(seconds=rng.randrange(3600))
        timed.append((datetime.combine(day, trigger.time.time()) + shift, trigger))
    counter = itertools.count()
    for start, trigger in sorted(timed, key=lambda pair: pair[0]):
        for second, source in enumerate(trigger.frames):
            roll, index = divmod(next(counter), 9999)
            folder = f"site-{camera.number // 3 + 1}/cam-{camera.number + 1:02}"
            file = f"{folder}/DCIM/{100 + roll}MEDIA/IMG_{index + 1:04}.JPG"
            yield Shot(file, source, trigger.label, start + timedelta(seconds=second), camera)


@cache
def noise_field(size_wh: tuple[int, int], levels: float) -> np.ndarray:
    """More noise than a frame needs, so that each frame can take its own window."""
    shape = (size_wh[1] + 512, size_wh[0] + 512)
    grey = (np.random.default_rng(0).standard_normal(shape, np.float32) * levels).round()
    return np.repeat(grey.astype(np.int8)[..., None], 3, axis=2)


def render(shot: Shot) -> bytes:
    camera = shot.camera
    pixels = decode_still(shot.source.read_bytes()).pixels
    margin = round(pixels.shape[1] * 0.005 * (camera.number // 2))
    pixels = pixels[:, margin : pixels.shape[1] - margin]
    pixels = cv2.flip(pixels, 1) if camera.number % 2 else pixels
    pixels = cv2.resize(pixels, camera.size_wh, interpolation=cv2.INTER_CUBIC)
    top, left = divmod(random.Random(shot.file).randrange(512**2), 512)
    width, height = camera.size_wh
    noise = noise_field(camera.size_wh, camera.noise_levels)
    pixels = cv2.add(pixels, noise[top : top + height, left : left + width], dtype=cv2.CV_8U)
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "BENCHMARK"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{shot.time:%Y:%m:%d %H:%M:%S}"}
    encoded = io.BytesIO()
    quality = 60 if camera.size_wh == SIZE_8MP else 80
    Image.fromarray(pixels).save(encoded, "JPEG", quality=quality, subsampling="4:2:2", exif=exif)
    return encoded.getvalue()


def make_card(trap: Path, kind: str, folder: Path, files: int) -> None:
    rng = random.Random(0)
    if kind == "singles":
        cameras = list(single_cameras(rng, trap, files))
    else:
        cameras = list(burst_cameras(rng, trap, files, small=kind == "small"))
    plan = [shot for camera in cameras for shot in shots(rng, camera)][:files]
    total_bytes = 0
    for shot, data in zip(plan, ordered_map(render, plan), strict=True):
        (folder / shot.file).parent.mkdir(parents=True, exist_ok=True)
        total_bytes += (folder / shot.file).write_bytes(data)
    with Path(f"{folder}.csv").open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet).writerows([("file", "label"), *((s.file, s.label) for s in plan)])
    print(f"{len(plan)} files of {total_bytes / len(plan) / 1e3:.0f} kB on average in {folder}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trap", type=Path, help="the folder of real camera-trap data")
    parser.add_argument("kind", choices=["singles", "bursts", "small"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=1002)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    make_card(arguments.trap, arguments.kind, arguments.folder, arguments.files)


if __name__ == "__main__":
    main()
