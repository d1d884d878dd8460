"""The share of a command's processor time that cannot be spread over more cores. Linux only.

    WILDSIFT_WORKERS=16 python benchmarks/serial_share.py wildsift run CARD --project NEW

It needs no more cores than the machine has, since it counts processor time. Serial is all that
the command's main thread does, all that its other threads do under Python's lock, and the time
under the lock of the busiest worker process. Those could overlap, so the sum errs on the high side.
"""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import measure

CORES = 16


class Samples(NamedTuple):
    all: int
    locked: int
    locked_or_main: int


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        library, folder = Path(scratch, "sampler.so"), Path(scratch, "samples")
        source = Path(__file__).with_name("serial_samples.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        folder.mkdir()
        sampling = {"LD_PRELOAD": str(library), "SERIAL_SAMPLES": str(folder)}
        timing = measure(sys.argv[1:], os.environ | sampling)
        by_start = sorted(folder.iterdir(), key=lambda path: int(path.name))
        command, *workers = (Samples(*struct.unpack("3l", path.read_bytes())) for path in by_start)
    total = command.all + sum(worker.all for worker in workers)
    own = command.locked_or_main / total
    busiest = max((worker.locked for worker in workers), default=0) / total
    serial = own + busiest
    print(f"{timing.cpu_seconds:.1f} processor seconds, peak {timing.peak_bytes / 1e6:.0f} MB")
    print(
        f"the command: {own:.1%}; the lock of the busiest of {len(workers)} others: {busiest:.1%}"
    )
    speed_up = 1 / (serial + (1 - serial) / CORES)
    print(f"serial: {serial:.1%}, so {CORES} cores can be {speed_up:.1f} times as fast as one")


if __name__ == "__main__":
    main()
