"""Time `wildsift run` beside its peers on one card of JPEG files, such as cards.py makes.

    python benchmarks/run_speed.py CARD --peers-python peers-venv/bin/python --sample 120

Times cover the whole process, with warm model caches and the card in the page cache. Options
that are not listed here go to `wildsift run`.
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import Timing, measure

from wildsift.media.header import hash_file
from wildsift.media.scan import scan
from wildsift.parallel import core_count
from wildsift.records import Found

# Name: script, its options, and what the table calls it.
PEERS = {
    "yolo": ("yolo.py", [], "YOLOv10n, random weights"),
    "yolo-tuned": ("yolo.py", ["--tuned"], "YOLOv10n, random weights, tuned"),
    "speciesnet": ("yolo.py", ["--speciesnet"], "YOLOv10n, then EfficientNetV2-M"),
    "lite": ("megadetector_lite.py", [], "MegaDetectorLite"),
    "timm": ("timm_loop.py", [], "plain timm loop"),
}
# Enough files for every stage of the cascade to compile its network.
WARM_UP_FILES = 45


@dataclass(frozen=True)
class Row:
    name: str
    seconds: float
    peak_bytes: int
    files_timed: int


def run_wildsift(card: Path, options: list[str]) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "wildsift", "run", card, *options]
        return measure([*command, "--project", Path(scratch, "project")])


def time_wildsift(card: Path, files: list[str], options: list[str]) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        for index, file in enumerate(files[:WARM_UP_FILES]):
            shutil.copyfile(card / file, Path(scratch, f"{index:03}.jpg"))
        run_wildsift(Path(scratch), options)
    timing = run_wildsift(card, options)
    return Row("wildsift", timing.wall_seconds, timing.peak_bytes, len(files))


def time_peer(python: Path, peer: str, card: Path, files: int, sample: int | None) -> Row:
    script, options, name = PEERS[peer]
    command = [python, Path(__file__).parent / "peers" / script, card, *options]
    measure([*command, "--sample", "1"])
    timing = measure([*command, "--sample", str(sample)] if sample else command)
    loop = json.loads(timing.stdout.splitlines()[-1])
    untimed_seconds = loop["loop_seconds"] / loop["files"] * (files - loop["files"])
    return Row(name, timing.wall_seconds + untimed_seconds, timing.peak_bytes, loop["files"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("card", type=Path)
    parser.add_argument("--peers-python", type=Path, help="Python of the peers' environment")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--sample", type=int, help="time peers on this many evenly spaced files")
    parser.add_argument("--find", default="lynx")
    arguments, options = parser.parse_known_args()
    card, python = arguments.card, arguments.peers_python

    files = [entry.path for entry in scan(card) if isinstance(entry, Found)]
    distinct = len({hash_file(card / file) for file in files})
    print(f"{len(files)} files, {distinct} distinct, on {core_count()} cores", flush=True)
    rows = [time_wildsift(card, files, ["--find", arguments.find, *options])]
    for peer in arguments.peers if python else []:
        rows.append(time_peer(python, peer, card, len(files), arguments.sample))

    print(f"{'':34}{'frames/s':>9}{'wildsift is':>13}{'peak MB':>9}{'files timed':>13}")
    for row in rows:
        rate, ratio = len(files) / row.seconds, row.seconds / rows[0].seconds
        print(
            f"{row.name:34}{rate:9.1f}{ratio:12.2f}x{row.peak_bytes / 1e6:9.0f}{row.files_timed:13}"
        )
    if any(row.files_timed < len(files) for row in rows):
        print("A sampled peer's time is its start-up, once, plus its time per file for every file.")
    if not python:
        print("No peers were timed: see peers/requirements.txt and give --peers-python.")


if __name__ == "__main__":
    main()
