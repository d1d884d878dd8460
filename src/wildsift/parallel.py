"""Work spread over the cores. Threads suffice: decoders and engines release the interpreter."""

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

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None = None
) -> Iterator[Result]:
    """Yield `work(task)` in order, with few tasks in flight so that memory stays flat.

    `tasks` is consumed on the calling thread. By default there is one thread more than there are
    cores, so that no core idles while a file is read.
    """
    threads = threads or core_count() + 1
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 3 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
    """Where a job's tasks run: this process's threads, or a `wildsift.cluster.Cluster`.

    Tasks take positional arguments only, and may run twice. They never touch the catalog.
    """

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
        return ordered_map(operator.call, tasks, threads)


HERE = Workers()
