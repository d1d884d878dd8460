"""A project that is open in the app: what the routes of its screens share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wildsift.web import recents
from wildsift.web.jobs import Jobs

if TYPE_CHECKING:
    from wildsift.project.learning import Learner

Kind = Literal["traps", "aerial"]


class Cores:
    """Background learning takes the cores and its project's lock, so it gives way to any job."""

    def __init__(self) -> None:
        self._turn, self._job_count = threading.Lock(), 0
        self._learners: list[Learner] = []

    @contextmanager
    def learning(self, start: Callable[[bool], "Learner"]) -> Iterator["Learner"]:
        """`start` is told whether the learner is to begin paused."""
        with self._turn:
            learner = start(self._job_count > 0)
            self._learners.append(learner)
        with closing(learner):
            try:
                yield learner
            finally:
                with self._turn:
                    self._learners.remove(learner)

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._turn:
            self._job_count += 1
            for learner in self._learners:
                learner.pause()
        try:
            yield
        finally:
            with self._turn:
                self._job_count -= 1
                for learner in [] if self._job_count else self._learners:
                    learner.resume()


class OpenProject:
    """A new project has no catalog until its first job makes one, only a `kind` and a `source`.

    `source` is the folder of pictures. `has_events` and `is_survey` turn true once there is
    something to review, and `learner` is there from when `has_events` is.
    """

    def __init__(
        self,
        path: Path,
        learn: bool = True,
        kind: Kind = "traps",
        source: Path | None = None,
        cores: Cores | None = None,
    ) -> None:
        self.path, self.learn, self.kind, self.source = path.resolve(), learn, kind, source
        self.has_catalog = self.has_events = self.is_survey = False
        self.learner: Learner | None = None
        self.cores, self.jobs = cores or Cores(), Jobs(self._making_way)

    @contextmanager
    def _making_way(self) -> Iterator[None]:
        if not self.has_catalog:
            with suppress(OSError):  # the job says what is wrong with the place
                self.path.parent.mkdir(recents.PRIVATE, parents=True, exist_ok=True)
                self.path.mkdir(recents.PRIVATE, exist_ok=True)
        with recents.noting(self.path), self.cores.taken():
            try:
                yield
            finally:
                with suppress(OSError):
                    self.path.rmdir()  # only if the job made nothing
