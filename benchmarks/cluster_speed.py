"""Time `wildsift run` on one-core Dask workers on loopback, beside the local run on the same cores.

    python benchmarks/cluster_speed.py CARD

The scheduler and the command share the workers' cores. The workers are started, and have imported
wildsift, before the clock starts. Linux only.
"""

import os
import statistics
import sys
from pathlib import Path

from distributed import Client, LocalCluster
from run_speed import run_wildsift

TURNS = 3


def pin(core: int) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), [core])


def main(card: Path) -> None:
    cores, find = sorted(os.sched_getaffinity(0)), ["--find", "lynx"]
    options = {"n_workers": len(cores), "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        for core, worker in zip(cores, client.nthreads(), strict=True):
            client.run(pin, core, workers=[worker])
        spread = [*find, "--scheduler", cluster.scheduler_address]
        run_wildsift(card, spread)
        shares = []
        for _ in range(TURNS):
            here, there = run_wildsift(card, find), run_wildsift(card, spread)
            shares.append(here.wall_seconds / there.wall_seconds)
            print(
                f"local {here.wall_seconds:.1f} s, cluster {there.wall_seconds:.1f} s, "
                f"of which the command's own processor time {there.cpu_seconds:.1f} s"
            )
    print(f"{len(cores)} workers reach {statistics.median(shares):.0%} of the local rate")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
