"""Whole-process wall time and peak memory of a command, over all its child processes.

python benchmarks/timing.py wildsift run CARD
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_POLL_SECONDS = 0.05
# Finding the children reads the whole process table, which would slow the command if done often.
_POLLS_PER_CENSUS = 10


@dataclass(frozen=True)
class Timing:
    """`peak_bytes` is the largest sampled sum of resident memory; shared pages count in each."""

    wall_seconds: float
    peak_bytes: int
    stdout: str
    cpu_seconds: float


def measure(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Timing:
    """Run a command to its end. If it fails, exit with what it wrote to standard error."""
    peak_bytes = 0
    finished = threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak_bytes
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            while not finished.is_set():
                family = [root, *root.children(recursive=True)]
                for _ in range(_POLLS_PER_CENSUS):
                    peak_bytes = max(peak_bytes, sum(map(_resident_bytes, family)))
                    finished.wait(_POLL_SECONDS)

    with tempfile.TemporaryFile() as errors:
        start, cpu_before = time.perf_counter(), _children_cpu_seconds()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=env) as process:
            watcher = threading.Thread(target=watch, args=[process.pid], daemon=True)
            watcher.start()
            stdout, _ = process.communicate()
        wall_seconds = time.perf_counter() - start
        finished.set()
        watcher.join()
        if process.returncode:
            errors.seek(0)
            reason = errors.read().decode(errors="replace")[-4000:]
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{reason}")
    cpu_seconds = _children_cpu_seconds() - cpu_before
    return Timing(wall_seconds, peak_bytes, stdout.decode(errors="replace"), cpu_seconds)


def _children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


if __name__ == "__main__":
    timing = measure(sys.argv[1:])
    print(f"{timing.stdout}{timing.wall_seconds:.2f} s, peak {timing.peak_bytes / 1e6:.0f} MB")
