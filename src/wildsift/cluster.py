"""Workers on a Dask cluster whose machines share the source folder. Importing this imports Dask."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
from distributed import Client, Future, KilledWorker
from distributed.comm.core import CommClosedError

from wildsift import __version__
from wildsift.errors import ClusterError, SourceError
from wildsift.parallel import Result, Workers, once

CONNECT_SECONDS = 10
# Enough that the others stay busy while one worker learns the next camera's background.
BATCHES_A_THREAD = 32


@contextmanager
def connected(scheduler: str, folder: Path) -> Iterator["Cluster"]:
    """The workers of a running scheduler. Work waits until there is one, as in a job queue."""
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {scheduler}; give the address that `dask scheduler` "
            "prints, such as tcp://10.0.0.1:8786."
        ) from error
    with client:
        try:
            yield Cluster(client, folder.resolve())
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise ClusterError(
                f"The cluster at {scheduler} dropped the work ({type(error).__name__}); check its "
                "logs and memory, and run the same command to carry on."
            ) from error


@dataclass(frozen=True)
class Cluster(Workers):
    """Nothing is scattered: the scheduler can make again whatever a lost worker held."""

    client: Client
    folder: Path

    are_local = False

    def hold(self, task: partial[Result]) -> Result:
        return cast(Result, self._submit([task]))

    def each(self, make: Callable[[], Result]) -> Callable[[], Result]:
        return self.hold(partial(once, make))

    def run(
        self, tasks: Iterable[partial[Result]], threads: int | None = None, together: int = 8
    ) -> Iterator[Result]:
        waiting = iter(tasks)
        batches = iter(lambda: list(islice(waiting, together)), [])
        pending: deque[Future[list[Result]]] = deque()
        while True:
            room = BATCHES_A_THREAD * max(sum(self.client.nthreads().values()), 1)
            pending.extend(map(self._submit, islice(batches, max(room - len(pending), 0))))
            if not pending:
                return
            for _ in range(max(len(pending) // 8, 1)):
                yield from pending.popleft().result()

    def _submit(self, tasks: list[partial[Result]]) -> "Future[list[Result]]":
        held = {each.key: each for task in tasks for each in task.args if isinstance(each, Future)}
        plain = [
            partial(task.func, *(_Held(a.key) if isinstance(a, Future) else a for a in task.args))
            for task in tasks
        ]
        batch = _Batch(self.folder, __version__, plain, list(held))
        return self.client.submit(batch, *held.values(), pure=False)


class _Held(NamedTuple):
    key: object


@dataclass(frozen=True, repr=False)
class _Batch:
    """Tasks as a worker runs them, given the results that stand under `keys`."""

    __name__ = "wildsift"

    folder: Path
    version: str
    tasks: list[partial[Any]]
    keys: list[object]

    def __call__(self, *results: list[Any]) -> list[Any]:
        if self.version != __version__:
            raise ClusterError(
                f"A worker has wildsift {__version__}; install {self.version} on every machine."
            )
        if not self.folder.is_dir():
            raise SourceError(
                f"A worker cannot see {self.folder}; mount it at that path on every machine."
            )
        cv2.setNumThreads(1)  # the worker's own threads fill its cores
        held = {key: value for key, (value,) in zip(self.keys, results, strict=True)}
        return [
            task.func(*(held[a.key] if isinstance(a, _Held) else a for a in task.args))
            for task in self.tasks
        ]
