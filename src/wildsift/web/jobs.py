"""A project's long jobs: one at a time, in another process, watched and stopped from the page."""

import inspect
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.encoders import jsonable_encoder

from wildsift.errors import WildsiftError
from wildsift.review.worker import GRACE_SECONDS, Worker

PACE_SECONDS = 120.0  # the time left goes by the pace of this long
SHORTEST_PACE_SECONDS = 3.0


@dataclass(frozen=True)
class JobStatus:
    """`name` says what kind of job it is, and `number` tells it from the last of that kind."""

    name: str
    number: int
    title: str
    state: Literal["running", "stopping", "done", "stopped", "failed"] = "running"
    stage: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    error: str | None = None
    error_kind: str | None = None


class Jobs:
    """Threads may share one. `making_way` is entered around each job, to pause other work."""

    def __init__(self, making_way: Callable[[], AbstractContextManager[Any]] = nullcontext) -> None:
        self._making_way, self._telling = making_way, threading.Lock()
        self._latest: dict[str, JobStatus] = {}
        self._results: dict[str, Any] = {}
        self._marks: deque[tuple[float, int]] = deque()
        self._worker, self._thread = Worker(), threading.Thread()

    @property
    def latest(self) -> dict[str, JobStatus]:
        """The last job of each name."""
        return dict(self._latest)

    @property
    def running(self) -> JobStatus | None:
        under_way = (job for job in self.latest.values() if job.state in ("running", "stopping"))
        return next(under_way, None)

    def result(self, name: str) -> Any:
        """What the last job of that name left for the page, or None."""
        return self._results.get(name)

    def start(
        self,
        name: str,
        title: str,
        job: Callable[..., Any],
        describe: Callable[[Any], Any] = lambda result: result,
    ) -> JobStatus:
        """Start `job`: a `functools.partial` of a public function. It gets `progress` if it can.

        `describe` is called in this process, and makes of its result what the page is to get.
        """
        with self._telling:
            if other := self.running:
                raise WildsiftError(f"“{other.title}” is under way; let it finish or stop it.")
            self._results.pop(name, None)
            status = self._latest[name] = JobStatus(name, time.time_ns() // 1000, title)
            self._worker = Worker()  # a new one, so that each job gives all its memory back
            work = [name, self._worker, job, describe]
            self._thread = threading.Thread(target=self._do, args=work, daemon=True)
            self._thread.start()
        return status

    def stop(self) -> None:
        """End the job as Ctrl+C ends a command, and wait for that. What it saved is kept."""
        with self._telling:
            worker, thread = self._worker, self._thread
            if job := self.running:
                self._latest[job.name] = replace(job, state="stopping", seconds_left=None)
        worker.close(GRACE_SECONDS)
        if thread.is_alive():
            thread.join()

    def _do(
        self, name: str, worker: Worker, job: Callable[..., Any], describe: Callable[[Any], Any]
    ) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            self._advance(name, stage, done, total)

        reports = "progress" in inspect.signature(job).parameters
        outcome: dict[str, Any] = {"state": "failed", "error": "The work failed; try again."}
        try:
            with self._making_way():
                try:
                    result = worker(job, progress if reports else None)
                finally:
                    worker.close(GRACE_SECONDS)
            self._results[name] = jsonable_encoder(describe(result))
            outcome = {"state": "done"}
        except WildsiftError as error:
            outcome |= {"error": str(error), "error_kind": type(error).__name__}
            if self._latest[name].state == "stopping":
                outcome = {"state": "stopped"}
        finally:
            with self._telling:
                self._latest[name] = replace(self._latest[name], seconds_left=None, **outcome)

    def _advance(self, name: str, stage: str, done: int, total: int) -> None:
        with self._telling:
            job, now, marks = self._latest[name], time.monotonic(), self._marks
            if stage != job.stage or done < job.done:
                marks.clear()
            marks.append((now, done))
            while len(marks) > 2 and marks[1][0] < now - PACE_SECONDS:
                marks.popleft()
            seconds, items = now - marks[0][0], done - marks[0][1]
            is_known = items > 0 and seconds >= SHORTEST_PACE_SECONDS and total >= done
            left = (total - done) * seconds / items if is_known else None
            self._latest[name] = replace(
                job, stage=stage, done=done, total=total, seconds_left=left
            )


def job_routes(jobs: Jobs) -> APIRouter:
    routes = APIRouter()

    @routes.post("/jobs/stop")
    def stop() -> None:
        jobs.stop()

    @routes.get("/jobs/{name}")
    def result(name: str) -> Any:
        return jobs.result(name)

    return routes
