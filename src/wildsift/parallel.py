"""Work spread over threads, which run side by side while they decode or ask a network."""

import functools
import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

from wildsift.errors import WildsiftError

WORKERS_VARIABLE = "WILDSIFT_WORKERS"
MAX_WORKERS = 1024
RESULTS_A_THREAD = (
    32  # that may wait behind a slow task: an animal's burst takes 20 empty ones' time
)

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores to keep busy: `WILDSIFT_WORKERS`, or else all that this process may use."""
    if chosen := os.environ.get(WORKERS_VARIABLE, "").strip():
        if not (chosen.isdecimal() and 0 < int(chosen) <= MAX_WORKERS):
            raise WildsiftError(
                f"{WORKERS_VARIABLE} is '{chosen}'; unset it, or give 1 to {MAX_WORKERS} cores."
            )
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int | None = None,
    results_a_thread: int = 3,
) -> Iterator[Result]:
    """Yield `work(task)` in order, with few tasks and results in hand so that memory stays flat.

    `tasks` is consumed on the calling thread. By default there is one thread more than there are
    cores, so that no core idles while a file is read.
    """
    threads = threads or core_count() + 1
    pool, room = ThreadPoolExecutor(threads), threading.Semaphore(2 * threads)

    def submit(task: Task) -> Future[Result]:
        room.acquire()
        future = pool.submit(work, task)
        future.add_done_callback(lambda _: room.release())
        return future

    try:
        yield from in_order(map(submit, tasks), results_a_thread * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(futures: Iterable[Future[Result]], most_pending: int) -> Iterator[Result]:
    """Each result as soon as its turn comes, taking at most `most_pending` futures ahead."""
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        while pending and (pending[0].done() or len(pending) > most_pending):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Tasks already fill the cores, so libraries' own thread pools would only contend."""
    import cv2
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(before)


def once(make: Callable[[], Result]) -> Callable[[], Result]:
    """`make`, run on first use only, however many threads ask at that moment.

    A copy sent to another process starts afresh, so what it makes need not be able to travel.
    """
    return _Once(make)


class _Once(Generic[Result]):
    def __init__(self, make: Callable[[], Result]) -> None:
        self._make, self._lock, self._cached = make, threading.Lock(), functools.cache(make)

    def __call__(self) -> Result:
        with self._lock:
            return self._cached()

    def __reduce__(self) -> tuple[Any, ...]:
        return once, (self._make,)


class Workers:
    """Where a job's tasks run: this process's threads, several `Processes`, or a `Cluster`.

    Tasks take positional arguments only, and may run twice. They never touch the catalog.
    """

    are_local = True

    def hold(self, task: partial[Result]) -> Result:
        """The result of `task`, or a stand-in for it: good only as an argument of other tasks."""
        return task()

    def each(self, make: Callable[[], Result]) -> Callable[[], Result]:
        """Like `hold`, for what every process must make for itself, such as an engine."""
        made = make()
        return lambda: made

    def run(
        self, tasks: Iterable[partial[Result]], threads: int | None = None, together: int = 8
    ) -> Iterator[Result]:
        """The results in order. Here `threads` share the work; elsewhere some travel `together`."""
        return ordered_map(operator.call, tasks, threads, RESULTS_A_THREAD)


HERE = Workers()
