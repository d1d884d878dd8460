"""Work spread over the cores. Threads suffice: decoders and engines release the interpreter."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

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


def once(make: Callable[[], Result]) -> Callable[[], Result]:
    """`make`, run on first use only, however many threads ask at that moment."""
    lock, cached = threading.Lock(), functools.cache(make)

    def get() -> Result:
        with lock:
            return cached()

    return get
