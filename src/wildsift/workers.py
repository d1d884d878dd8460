"""Choose where a job's work is done."""

import math
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from wildsift.extras import CLUSTER
from wildsift.parallel import HERE, Workers, core_count

CORES_A_PROCESS = 4  # with more, its threads would queue for Python's lock
FILES_A_PROCESS = 100  # with fewer, it would spend longer starting than working
BYTES_A_PROCESS = 1_200_000_000  # of free memory, for its own copy of the networks


def workers_at(scheduler: str | None, folder: Path) -> AbstractContextManager[Workers]:
    """This machine's cores, or the workers of a Dask scheduler, which must all see `folder`."""
    if scheduler is None:
        return nullcontext(HERE)
    CLUSTER.require("--scheduler")
    from wildsift.cluster import connected

    return connected(scheduler, folder)


def process_count(file_count: int) -> int:
    """How many processes would get through that many files soonest on this machine."""
    count = min(math.ceil(core_count() / CORES_A_PROCESS), file_count // FILES_A_PROCESS)
    if count < 2:
        return 1
    import psutil

    return max(min(count, psutil.virtual_memory().available // BYTES_A_PROCESS), 1)


def in_processes(count: int) -> AbstractContextManager[Workers]:
    """This machine's cores, dealt among `count` processes. A single one is this process."""
    if count == 1:
        return nullcontext(HERE)
    from wildsift.processes import started

    return started([len(range(first, core_count(), count)) for first in range(count)])
