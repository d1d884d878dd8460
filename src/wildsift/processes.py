"""Workers in several processes on this machine, which take the tasks that a cluster would.

Python's lock lets one process keep only a few cores busy. Each process has its own copy of the
networks, so it gets a few threads, not just one.
"""

import itertools
import pickle
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import cloudpickle

from wildsift import children
from wildsift.errors import WildsiftError
from wildsift.parallel import (
    WORKERS_VARIABLE,
    Result,
    Workers,
    in_order,
    once,
)
from wildsift.process_child import Key, Request

# What may wait in one process. A small camera fits, so that no other need learn its background.
MOST_TASKS = 100
MOST_BYTES = 64_000_000

_NUMBERS = itertools.count()


@contextmanager
def started(cores_of_each: Sequence[int]) -> Iterator["Processes"]:
    """One process for each number of cores. They end with the block, or with this process."""
    with ExitStack() as stack:
        changed = threading.Condition()
        pool = [stack.enter_context(closing(_Process(n, changed))) for n in cores_of_each]
        yield Processes(pool, changed)


@dataclass(eq=False)
class _Held:
    """A value that each process makes when it first needs it, and keeps as long as this lives."""

    key: int
    task: partial[Any]


class _Pieces(list[bytes]):
    """A pickle in pieces. Photos are pieces of their own, which spares copying them."""

    def write(self, piece: bytes) -> None:
        self.append(piece)


class Processes(Workers):
    def __init__(self, pool: Sequence["_Process"], changed: threading.Condition) -> None:
        self._pool, self._changed = pool, changed

    def hold(self, task: partial[Result]) -> Result:
        return cast(Result, _Held(next(_NUMBERS), task))

    def each(self, make: Callable[[], Result]) -> Callable[[], Result]:
        return self.hold(partial(once, make))

    def run(
        self, tasks: Iterable[partial[Result]], threads: int | None = None, together: int = 8
    ) -> Iterator[Result]:
        at_once = threads or MOST_TASKS * len(self._pool)
        return in_order(map(self._submit, tasks), 2 * at_once)

    def _submit(self, task: partial[Result]) -> Future[Result]:
        with self._changed:
            process = self._changed.wait_for(partial(self._taker, task))
        assert process
        return process.submit(task)

    def _taker(self, task: partial[Any]) -> "_Process | None":
        """One that has the task's held values, or else one that is about to run out of work."""
        with_room = [each for each in self._pool if each.has_room]
        takers = [each for each in with_room if each.holds_all_of(task)]
        takers = takers or [each for each in with_room if each.is_running_low]
        return min(takers, key=lambda each: each.backlog, default=None)


class _Process:
    """One child, as its parent sees it. It notifies `changed` of each answer."""

    def __init__(self, cores: int, changed: threading.Condition) -> None:
        self._cores, self._changed = cores, changed
        command = children.command_for("wildsift.process_child", "main")
        self._child = children.start(command, {WORKERS_VARIABLE: str(cores)})
        self._held: weakref.WeakValueDictionary[int, _Held] = weakref.WeakValueDictionary()
        self._asked: dict[int, Future[Any]] = {}
        self._sizes_bytes: dict[int, int] = {}
        self._has_ended = False
        self._sender = ThreadPoolExecutor(1)
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    @property
    def backlog(self) -> int:
        return len(self._asked)

    @property
    def has_room(self) -> bool:
        fits = self.backlog < MOST_TASKS and sum(self._sizes_bytes.values()) < MOST_BYTES
        return fits or self.is_running_low

    @property
    def is_running_low(self) -> bool:
        return self.backlog <= 2 * self._cores

    def holds_all_of(self, task: partial[Any]) -> bool:
        return all(each.key in self._held for each in task.args if isinstance(each, _Held))

    def submit(self, task: partial[Result]) -> Future[Result]:
        new: dict[int, partial[Any]] = {}
        request = Request(next(_NUMBERS), self._with_keys(task, new), new, list(self._held))
        message = _Pieces()
        cloudpickle.dump(request, message, protocol=4)  # 5 would write buffers that are not bytes
        answer: Future[Result] = Future()
        with self._changed:
            if self._has_ended:
                raise _ended()
            self._asked[request.number] = answer
            self._sizes_bytes[request.number] = sum(map(len, message))
        self._sender.submit(self._send, message)
        return answer

    def close(self) -> None:
        self._child.kill()
        self._sender.shutdown(cancel_futures=True)
        self._receiver.join()
        children.stop(self._child)

    def _with_keys(self, task: partial[Any], new: dict[int, partial[Any]]) -> partial[Any]:
        """`task` with a key for each held value. Those that the process lacks join `new`."""
        for each in task.args:
            if isinstance(each, _Held) and each.key not in self._held:
                self._held[each.key] = each
                new[each.key] = self._with_keys(each.task, new)
        return partial(task.func, *(Key(a.key) if isinstance(a, _Held) else a for a in task.args))

    def _send(self, message: list[bytes]) -> None:
        assert self._child.stdin
        with suppress(OSError):  # the receiver reports the process's end
            self._child.stdin.writelines(message)
            self._child.stdin.flush()

    def _receive(self) -> None:
        assert self._child.stdout
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self._answer(*pickle.load(self._child.stdout))
        finally:
            self._has_ended = True
            with self._changed:
                for number in list(self._asked):
                    self._answer(number, None, _ended())

    def _answer(self, number: int, result: object, error: BaseException | None) -> None:
        with self._changed:
            answer = self._asked.pop(number)
            del self._sizes_bytes[number]
            if error is None:
                answer.set_result(result)
            else:
                answer.set_exception(error)
            self._changed.notify()


def _ended() -> WildsiftError:
    return WildsiftError(
        "A worker process was stopped, perhaps for lack of memory; close other programs or set "
        f"{WORKERS_VARIABLE} to 4, and run the same command to carry on."
    )
