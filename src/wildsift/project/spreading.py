"""Choose where a job's work is done."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from wildsift.errors import ClusterError
from wildsift.parallel import HERE, Workers


def workers_at(scheduler: str | None, folder: Path) -> AbstractContextManager[Workers]:
    """This machine's cores, or the workers of a Dask scheduler, which must all see `folder`."""
    if scheduler is None:
        return nullcontext(HERE)
    if find_spec("distributed") is None:
        raise ClusterError("--scheduler needs Dask; install wildsift with its [cluster] extra.")
    from wildsift.cluster import connected

    return connected(scheduler, folder)
