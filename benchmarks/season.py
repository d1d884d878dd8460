"""Take a generated season of 40 cameras through each command, from run to export.

    python benchmarks/season.py TRAP FOLDER [--files 300000] [--steps run rerun ...]

One camera holds a third of the files. They are California's bursts at 320 x 240 px, drawn out to
ten frames, each with its own time; nine bursts in ten are empty and quite still. Such cheap frames
leave the catalog and the bookkeeping the most weight. The season and its project stay in FOLDER.
"""

import argparse
import csv
import random
import sys
import time
from datetime import timedelta
from functools import cache
from pathlib import Path

import cards
from timing import measure
from web_client import Client, server

from wildsift.records import EMPTY_LABEL

CAMERAS, BURST_FRAMES, EMPTY_SHARE, LABELLED_FILES = 40, 10, 0.9, 2000
CAMERA = cards.Camera(0, cards.SIZE_SMALL, 2.0, [])
STAMP = "%Y:%m:%d %H:%M:%S"
FORMATS = ["csv", "megadetector", "coco-ct", "camtrapr"]


@cache
def rendered(source: Path) -> bytes:
    return cards.render(cards.Shot(source.name, source, "", cards.FIRST_DAY, CAMERA))


def make_season(trap: Path, card: Path, files: int) -> None:
    rng, triggers, labels = random.Random(0), cards.california_bursts(trap), []
    empty = [each for each in triggers if each.label == EMPTY_LABEL]
    occupied = [each for each in triggers if each.label != EMPTY_LABEL]
    bursts = files // BURST_FRAMES
    counts = [len(range(n, bursts - bursts // 3, CAMERAS - 1)) for n in range(CAMERAS - 1)]
    for camera, count in enumerate([*counts, bursts // 3]):
        for burst in range(count):
            trigger = rng.choice(empty if rng.random() < EMPTY_SHARE else occupied)
            pictures = trigger.frames[:1] if trigger.label == EMPTY_LABEL else trigger.frames
            start = cards.FIRST_DAY + timedelta(days=180 * burst / count, seconds=camera)
            folder = f"site-{camera // 10}/cam-{camera:02}/DCIM/{100 + burst // 999}MEDIA"
            (card / folder).mkdir(parents=True, exist_ok=True)
            for frame in range(BURST_FRAMES):
                file = f"{folder}/IMG_{burst % 999 * BURST_FRAMES + frame:04}.JPG"
                data = rendered(pictures[frame * len(pictures) // BURST_FRAMES])
                times = cards.FIRST_DAY, start + timedelta(seconds=frame)
                data = data.replace(*(f"{each:{STAMP}}".encode() for each in times), 1)
                (card / file).write_bytes(data + file.encode())  # so that no two are copies
                labels.append((file, trigger.label))
    chosen = rng.sample(range(0, len(labels), BURST_FRAMES), LABELLED_FILES // BURST_FRAMES)
    rows = [row for first in sorted(chosen) for row in labels[first : first + BURST_FRAMES]]
    with card.with_suffix(".csv").open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet).writerows([("file", "label"), *rows])


def review(project: Path) -> None:
    started = time.perf_counter()
    with server("review", "--project", project, "--no-browser", "--no-learn") as port:
        tiles = Client(port)("/api/page", {"search": {}, "skip": []})["tiles"]
        Client(port).send(f"/pictures/{tiles[0]['frame']['file_id']}/0/crop")
        print(f"{'review, to the first picture':30}{time.perf_counter() - started:9.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trap", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=300_000)
    parser.add_argument("--steps", nargs="+", help="by default all")
    arguments = parser.parse_args()
    folder = arguments.folder
    card, sheet, project = folder / "card", folder / "card.csv", folder / "project"
    if not sheet.exists():
        make_season(arguments.trap, card, arguments.files)
    there = ["--project", project]
    networks = ["--models", "mobilenetv3_large_100.ra_in1k,resnet18.a1_in1k"]
    steps = {
        "run": ["run", card, "--find", "lynx", *there],
        "rerun": ["run", card, "--find", "lynx", *there],
        "labels": ["import", "labels", sheet, *there],
        "train": ["train", project, "--out", folder / "model"],
        "apply": ["run", card, "--model", folder / "model", *there],
        "review": None,
        "compare": ["compare", card, "--truth", sheet, "--find", "lynx", *networks, *there],
    } | {name: ["export", "--format", name, "--out", folder / name, *there] for name in FORMATS}
    print(f"{'':30}{'seconds':>9}{'CPU s':>9}{'peak MB':>9}{'project MB':>12}")
    for name in arguments.steps or steps:
        if name == "review":
            review(project)
            continue
        took = measure([sys.executable, "-m", "wildsift", *steps[name]])
        size = sum(file.stat().st_size for file in project.rglob("*"))
        print(
            f"{name:30}{took.wall_seconds:9.1f}{took.cpu_seconds:9.1f}"
            f"{took.peak_bytes / 1e6:9.0f}{size / 1e6:12.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
