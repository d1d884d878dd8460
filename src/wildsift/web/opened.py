"""A project that is open in the app: what the routes of its screens share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from wildsift.project.learning import Learner
from wildsift.web.jobs import Jobs

Kind = Literal["traps", "aerial"]


class OpenProject:
    """A new project has no catalog until its first job makes one, only a `kind` and a `source`.

    `source` is the folder of pictures. `has_events` and `is_survey` turn true once there is
    something to review, and `learner` is there from when `has_events` is.
    """

    def __init__(
        self, path: Path, learn: bool = True, kind: Kind = "traps", source: Path | None = None
    ) -> None:
        self.path, self.learn, self.kind, self.source = path.resolve(), learn, kind, source
        self.has_catalog = self.has_events = self.is_survey = False
        self.learner: Learner | None = None
        self.jobs = Jobs(self._making_way)

    @contextmanager
    def _making_way(self) -> Iterator[None]:
        """Background learning holds the project's job lock, and takes the cores."""
        if self.learner:
            self.learner.pause()
        try:
            yield
        finally:
            if self.learner:
                self.learner.resume()
