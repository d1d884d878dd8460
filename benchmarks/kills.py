"""Strike each long command at seeded random moments, and check that it cost nothing.

    python -m benchmarks.kills [--fault kill|kill-worker|unplug|full-disk] [--count 50] [JOB...]

After each strike the catalog must pass SQLite's checks and hold the same labels (or all of a
change to them), each output must be whole or absent, and no process may be left. The same command
must then give the outputs of an unbroken run. Linux only.
"""

import argparse
import random
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tests.faults import forked
from tests.faults.jobs import JOBS
from tests.faults.trials import Trials

# A command's log of changes comes and goes, so it needs more room than it leaves taken.
WORKING_BYTES = 1_000_000
KILLS = "kill", "kill-worker"
MOST_REDRAWS = 30


def fault_at(kind: str, trials: Trials, share: float) -> Callable[[], Any]:
    """The fault that strikes after this share of the job's processor time, or of its space."""
    seconds = max(share * trials.whole.cpu_seconds, 1e-3)
    if kind in KILLS and trials.job.has_workers:
        victim = "parent" if kind == "kill" else "worker"
        return partial(forked.killed_among_workers, victim, seconds)
    if kind == "kill":
        return partial(forked.killed, seconds)
    if kind == "unplug":
        return partial(forked.unplugged, trials.media, seconds)
    if trials.job.has_workers:
        return partial(forked.filled_among_workers, seconds)
    return partial(forked.small_disk, int(share * (trials.grown_bytes + WORKING_BYTES)))


def strike(kind: str, trials: Trials, count: int, seed: int) -> tuple[int, int]:
    """How many strikes stopped the job, and how many failed a check.

    A kill that came too late, or a disk that had room, is drawn again.
    """
    draws = random.Random(seed)
    made = stopped = failed = 0
    while made < count:
        share = (made + draws.random()) / count  # one in each equal stretch
        ended = trials.run(fault=fault_at(kind, trials, share))
        for _ in range(MOST_REDRAWS):
            if kind not in KILLS or ended.status:
                break
            trials.whole = ended  # quicker than the first, which may have filled the compile cache
            share *= draws.uniform(0.9, 1)
            ended = trials.run(fault=fault_at(kind, trials, share))
        while kind == "full-disk" and ended.status == 0 and share > 1e-3:
            share *= draws.uniform(0.5, 0.9)
            ended = trials.run(fault=fault_at(kind, trials, share))
        made, stopped = made + 1, stopped + bool(ended.status)
        try:
            if kind == "kill":
                assert ended.status in (-signal.SIGPROF, -signal.SIGKILL), ended
            elif kind == "kill-worker":
                assert "worker process was stopped" in ended.refusal()
            elif ended.status:
                ended.refusal()
            trials.check_nothing_lost()
            trials.check_resumes()
        except (AssertionError, KeyError, ValueError) as error:
            failed += 1
            print(f"  at {share:.3f}: {error!r}", file=sys.stderr)
    return stopped, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    parser.add_argument("--fault", action="append", choices=[*KILLS, "unplug", "full-disk"])
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options, failures = parser.parse_args(), 0
    print("| job | fault | CPU s unbroken | strikes | stopped it | failed |\n" + "|---" * 6 + "|")
    with forked.command_line() as call:
        for name in options.jobs or JOBS:
            with tempfile.TemporaryDirectory() as home:
                trials = Trials(name, Path(home), call)
                trials.whole = trials.run()  # as the first run has filled the compile cache
                for kind in options.fault or ["kill"]:
                    if kind == "kill-worker" and not trials.job.has_workers:
                        continue
                    stopped, failed = strike(kind, trials, options.count, options.seed)
                    cells = name, kind, f"{trials.whole.cpu_seconds:.1f}", options.count
                    print("", *cells, stopped, failed, "", sep=" | ", flush=True)
                    failures += failed
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
