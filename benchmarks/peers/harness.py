"""What the peers share: their command line, their clock, and no telemetry. Import it first."""

import argparse
import csv
import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("card", type=Path, help="a folder of JPEG or MP4 files")
    parser.add_argument("--sample", type=int, help="take only this many, evenly spaced")
    parser.add_argument("--scores", type=Path, help="write each file's top score to this CSV")
    return parser


def run(arguments: argparse.Namespace, score: Callable[[list[Path]], Iterable[float]]) -> None:
    """Score the card, and print as JSON how long that took once the peer had started up."""
    paths = sorted(
        path
        for path in arguments.card.rglob("[!.]*")
        if path.suffix.lower() in (".jpg", ".jpeg", ".mp4") and path.is_file()
    )
    count = min(arguments.sample or len(paths), len(paths))
    paths = [paths[(2 * index + 1) * len(paths) // (2 * count)] for index in range(count)]
    if arguments.sample:  # The first call is slow, which belongs to start-up.
        list(score(paths[:CORES]))
    start = time.perf_counter()
    scores = list(score(paths))
    loop_seconds = time.perf_counter() - start
    if arguments.scores:
        files = [path.relative_to(arguments.card).as_posix() for path in paths]
        with arguments.scores.open("w", newline="", encoding="utf-8") as sheet:
            csv.writer(sheet).writerows([("file", "score"), *zip(files, scores, strict=True)])
    print(json.dumps({"files": count, "loop_seconds": loop_seconds}))
