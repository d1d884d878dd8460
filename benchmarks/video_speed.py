"""Time `wildsift run` on HD video, beside OpenCV decoding every frame for the fastest peer.

    python benchmarks/video_speed.py TRAP FOLDER --peers-python peers-venv/bin/python

The clips are made in FOLDER from the Jura frames: 10 s at 30 frames/s, with sensor noise and a
moving patch, so that every sampled frame is looked at. Both sides judge 2 frames a second.
"""

import argparse
from datetime import timedelta
from pathlib import Path

import av
import cards
import cv2
import numpy as np
from run_speed import PEERS, run_wildsift
from timing import measure

from wildsift.media.stills import decode_still

SIZE_WH, RATE, SECONDS, CLIPS = (1920, 1080), 30, 10, 24
# Trail cameras' encoders use no B-frames and frequent key frames; editors' exports use neither.
KINDS = {
    "camera": {"g": "30", "bf": "0", "b": "12M", "preset": "ultrafast", "coder": "ac"},
    "exported": {"g": "250", "bf": "3", "b": "8M", "preset": "superfast"},
}


def write_clip(path: Path, source: Path, coding: dict[str, str]) -> None:
    rng, (width, height) = np.random.default_rng(0), SIZE_WH
    scene = cv2.resize(decode_still(source.read_bytes()).pixels, SIZE_WH)
    noise = cards.noise_field(SIZE_WH, 2.0)
    with av.open(path, "w") as container:
        container.metadata["creation_time"] = f"{cards.FIRST_DAY.isoformat()}Z"
        stream = container.add_stream("libx264", RATE, coding, width=width, height=height)
        for number in range(RATE * SECONDS):
            (y, x), left = rng.integers(512, size=2), 5 * number
            pixels = cv2.add(scene, noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
            pixels[500:800, left : left + 400] = scene[100:400, 700:1100]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())


def make_card(trap: Path, card: Path, coding: dict[str, str]) -> None:
    """One clip, put into new containers: encoding them all would take longer than the timing."""
    card.mkdir(parents=True)
    first = card.with_suffix(".mp4")
    write_clip(first, cards.labelled_frames(trap, "jura")[0].frames[0], coding)
    for number in range(CLIPS):
        with av.open(first) as source, av.open(card / f"{number:03}.mp4", "w") as copy:
            copy.metadata["creation_time"] = f"{cards.FIRST_DAY + timedelta(number):%FT%TZ}"
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in filter(lambda each: each.size, source.demux()):
                packet.stream = stream
                copy.mux(packet)
    first.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trap", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers-python", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    arguments = parser.parse_args()
    for kind in arguments.kinds:
        card = arguments.folder / kind
        if not card.exists():
            make_card(arguments.trap, card, KINDS[kind])
        if not arguments.peers_python:
            continue
        ours = run_wildsift(card, ["--find", "lynx"])
        pace = CLIPS * SECONDS / ours.wall_seconds
        print(f"{kind}: {pace:.1f}x real time, peak {ours.peak_bytes / 1e6:.0f} MB")
        for script, options, name in (PEERS["yolo"], PEERS["yolo-tuned"]):
            command = [arguments.peers_python, Path(__file__).parent / "peers" / script, card]
            seconds = measure([*command, *options]).wall_seconds
            print(f"  {seconds / ours.wall_seconds:.2f}x as fast as {name}")


if __name__ == "__main__":
    main()
