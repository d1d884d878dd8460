"""A process for slow work, which would otherwise keep a server's threads from the interpreter."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from wildsift.errors import ProjectError, WildsiftError, explained, unforeseen
from wildsift.progress import Progress, stand_in_for_terminal

Result = TypeVar("Result")

NICENESS = 10  # the page comes first
GRACE_SECONDS = 15.0  # for a job to finish the batch in hand and tidy up, as after Ctrl+C
REPORT_SECONDS = 0.1


class Worker:
    """Runs one job at a time. It starts on first use, and ends with this process however it ends.

    It is spawned, so a script that uses one needs `if __name__ == "__main__"`. A job may start
    processes of its own, which end with it.
    """

    def __init__(self) -> None:
        self._turn, self._starting = threading.Lock(), threading.Lock()
        self._process: BaseProcess | None = None
        self._closed = False

    def __call__(self, job: Callable[..., Result], progress: Progress | None = None) -> Result:
        """The result of `job()`, or of `job(progress=...)`. The job must be picklable."""
        with self._turn:
            try:
                pipe = self._started()
                pipe.send((job, progress is not None))
                while (answer := pipe.recv())[0] == "progress" and progress:
                    progress(*answer[1])
            except (EOFError, OSError) as error:
                raise ProjectError(
                    "The background work was stopped; free some memory and try again."
                ) from error
        if answer[0] == "error":
            raise answer[1]
        return answer[1]

    def close(self, grace_seconds: float = 0) -> None:
        """Stop, also in the middle of a job, which has `grace_seconds` to end as after Ctrl+C."""
        with self._starting:
            self._closed = True
            if self._process and self._process.is_alive():
                self._lifeline.close()
                self._process.join(grace_seconds)
                _kill_family(self._process)
                self._process.kill()  # it may be too young to head a family
                self._process.join()
                self._process = None

    def _started(self) -> Any:
        with self._starting:
            if self._closed:
                raise EOFError
            if not (self._process and self._process.is_alive()):
                context = multiprocessing.get_context("spawn")
                self._pipe, far_end = context.Pipe()
                lifeline, self._lifeline = context.Pipe(duplex=False)
                process = context.Process(target=_work, args=[far_end, lifeline], daemon=True)
                with far_end, lifeline:
                    process.start()
                self._process = process
            return self._pipe


def _kill_family(process: BaseProcess) -> None:
    assert process.pid is not None
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.is_alive():
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        with suppress(OSError):
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)


def _work(pipe: Connection, lifeline: Connection) -> None:
    itself, unwanted = multiprocessing.current_process(), threading.Event()
    stand_in_for_terminal()
    itself.daemon = False  # a daemon may not have children
    if sys.platform != "win32":
        os.setsid()
        os.nice(NICENESS)

    def interrupt(*_: object) -> None:
        if unwanted.is_set():  # or else it is Ctrl+C, which is for the parent to act on
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        threading.Thread(target=_end_with, args=[lifeline, unwanted], daemon=True).start()
        while True:
            job, reports = pipe.recv()
            pipe.send(_outcome(job, {"progress": _reporter(pipe)} if reports else {}))


def _end_with(lifeline: Connection, unwanted: threading.Event) -> None:
    """Nothing is ever sent on the lifeline. It breaks when the parent closes it, or dies."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    unwanted.set()
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # only the thread that gets a signal is woken from a wait
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _reporter(pipe: Connection) -> Progress:
    sending, last_stage, sent_at = threading.Lock(), "", 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, sent_at
        with sending:
            if stage != last_stage or done >= total or time.monotonic() > sent_at + REPORT_SECONDS:
                last_stage, sent_at = stage, time.monotonic()
                pipe.send(("progress", (stage, done, total)))

    return report


def _outcome(job: Callable[..., Any], options: dict[str, Any]) -> tuple[str, Any]:
    try:
        return "result", job(**options)
    except WildsiftError as error:
        return "error", error
    except (OSError, MemoryError) as error:
        return "error", ProjectError(explained(error))
    except Exception as error:  # labelling must outlive whatever goes wrong here
        traceback.print_exc()
        return "error", ProjectError(unforeseen(error))
