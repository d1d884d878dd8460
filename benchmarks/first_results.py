"""How soon the app shows ranked events of a large new folder, and how it answers meanwhile.

    python benchmarks/first_results.py CARD [--watch-seconds 240]

The clock starts with the request that the Start button sends. From the first events on, a page is
fetched and one event labelled every two seconds. Then the run is stopped.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from web_client import Client, server

PACE_SECONDS = 2.0


def first_page(ask: Client, base: str) -> list[dict[str, Any]]:
    while True:
        about = ask(f"{base}api/project")
        if error := about["jobs"]["run"]["error"]:
            raise SystemExit(error)
        if about["has_events"]:
            tiles = ask(f"{base}api/page", {"search": {}, "skip": []})["tiles"]
            if tiles:
                return tiles
        time.sleep(0.25)


def label_meanwhile(ask: Client, base: str, until: float) -> dict[str, list[float]]:
    """The seconds that each page and each label took."""
    took: dict[str, list[float]] = defaultdict(list)
    seen: list[str] = []
    while time.perf_counter() < until:
        asked = time.perf_counter()
        tiles = ask(f"{base}api/page", {"search": {}, "skip": seen})["tiles"]
        took["a page"].append(time.perf_counter() - asked)
        for tile in tiles[:1]:
            labelling = {"event": tile["event"], "stamp": tile["stamp"]}
            labelling |= {"file_id": tile["frame"]["file_id"], "labels": [{"name": "bobcat"}]}
            asked = time.perf_counter()
            ask(f"{base}api/labels", [labelling])
            took["a label"].append(time.perf_counter() - asked)
            seen.append(tile["event"])
        time.sleep(PACE_SECONDS)
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("card", type=Path)
    parser.add_argument("--watch-seconds", type=float, default=240)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WILDSIFT_CONFIG"] = str(Path(scratch, "config"))
        with server("--no-browser") as port:
            ask = Client(port)
            new = {"folder": str(arguments.card.resolve()), "kind": "traps", "inside": scratch}
            base = ask("/api/app/projects/new", new)["address"]
            started = time.perf_counter()
            ask(f"{base}api/run", {"find": ["lynx"]})
            tiles = first_page(ask, base)
            ask.send(f"{base}pictures/{tiles[0]['frame']['file_id']}/0/crop")
            print(f"{len(tiles)} events and a picture: {time.perf_counter() - started:.1f} s")
            took = label_meanwhile(ask, base, started + arguments.watch_seconds)
            for name, seconds in took.items():
                median = sorted(seconds)[len(seconds) // 2]
                print(
                    f"{name}: {len(seconds)}, median {median:.3f} s, slowest {max(seconds):.1f} s"
                )
            job = ask(f"{base}api/project")["jobs"]["run"]
            print(f"by then: {job['error'] or job['stage']} {job['done']:,} of {job['total']:,}")
            ask(f"{base}api/jobs/stop", {})


if __name__ == "__main__":
    main()
