"""Time the app's start, and its folder chooser on a crowded folder, in processor seconds."""

import argparse
import os
import tempfile
from pathlib import Path

import psutil
from web_client import Client, server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    entries = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WILDSIFT_CONFIG"] = str(Path(folder, ".config"))
        for number in range(entries):
            Path(folder, f"IMG_{number:06}.JPG").touch()
        with server("--no-browser") as port:
            (process,), ask = psutil.Process().children(), Client(port)
            ask.send("/")
            ask("/api/app/projects")
            started = sum(process.cpu_times()[:2])
            ask("/api/folder", {"path": folder})
            ask("/api/folder/hints", [folder])
            listed = sum(process.cpu_times()[:2]) - started
    print(f"first screen: {started:.2f} s; a folder of {entries:,} photos: {listed:.2f} s")


if __name__ == "__main__":
    main()
