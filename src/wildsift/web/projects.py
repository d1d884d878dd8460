"""The projects that one launch has open. Each has its page at an address of its own.

So a tab can only ever reach the project that it shows, also after another launch.
"""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from wildsift.catalog import settings
from wildsift.catalog.database import is_project, open_catalog
from wildsift.errors import ProjectError, WildsiftError
from wildsift.web import hosting, placing, recents
from wildsift.web.opened import Cores, Kind, OpenProject

IDLE_SECONDS = 120.0  # with no tab on show, before it gives its memory to the next project

PageOf = Callable[[OpenProject], AbstractContextManager[ASGIApp]]


@dataclass
class _Served:
    opened: OpenProject
    app: ASGIApp
    closing: ExitStack
    asked_at: float


def address_of(project: Path) -> str:
    return f"/p/{recents.key_of(project)}/"


class Projects:
    """An app to be mounted at `/p/{key}`. Threads may share it."""

    def __init__(self, page_of: PageOf, learn: bool = True) -> None:
        self._page_of, self._learn, self._cores = page_of, learn, Cores()
        self._turn, self._is_closed = threading.Lock(), False
        self._served: dict[str, _Served] = {}
        self._known: dict[str, Path] = {}
        self._new: dict[Path, tuple[Kind, Path]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.answer(scope["path_params"]["key"], scope, receive, send)

    async def answer(self, key: str, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            served = self._served.get(key) or await run_in_threadpool(self._serve, key)
        except WildsiftError as error:
            return await hosting.told(scope, 503, str(error), way_home=True)(scope, receive, send)
        served.asked_at = time.monotonic()
        await served.app(scope, receive, send)

    def existing(self, project: Path) -> str:
        """The address of a project's page."""
        project = project.resolve()
        self._known[recents.key_of(project)] = project
        recents.remember(project)
        return address_of(project)

    def opened(self, project: Path) -> OpenProject:
        self.existing(project)
        return self._serve(recents.key_of(project)).opened

    def for_folder(self, folder: Path, kind: Kind, inside: Path | None = None) -> str:
        """The address of a folder's project, which is new if it has none, or is to be `inside`."""
        folder = folder.resolve()
        if is_project(folder):
            return self.existing(folder)
        known = [*self._known.values(), *recents.listed().values()]
        if not inside and (project := placing.project_of(folder, kind == "aerial", known)):
            return self.existing(project)
        with self._turn:
            chosen = {place for place, (_, source) in self._new.items() if source == folder}
            unused = chosen - self._begun()
            project = placing.new_place(folder, inside, {*known, *self._new} - unused)
            self._new[project] = kind, folder
            self._known[key := recents.key_of(project)] = project
            if key in self._served:  # she had pressed the other kind first
                self._served[key].opened.kind = kind
        return address_of(project)

    def jobs(self) -> dict[str, str]:
        """The title of each job that is under way, by its project's key."""
        running = {key: each.opened.jobs.running for key, each in list(self._served.items())}
        return {key: job.title for key, job in running.items() if job}

    def close(self) -> None:
        """Stop every job, and bring every project's tables up to date."""
        with self._turn, ExitStack() as stack:
            self._is_closed = True
            while self._served:
                stack.push(self._served.popitem()[1].closing)

    def _begun(self) -> set[Path]:
        served = (each.opened for each in self._served.values())
        return {opened.path for opened in served if opened.has_catalog or opened.jobs.running}

    def _serve(self, key: str) -> _Served:
        with self._turn:
            if self._is_closed:
                raise ProjectError("wildsift has quit; start it again.")
            if key not in self._served:
                opened = self._to_open(key)
                self._close_idle()
                with ExitStack() as stack:
                    app = stack.enter_context(self._page_of(opened))
                    self._served[key] = _Served(opened, app, stack.pop_all(), time.monotonic())
            return self._served[key]

    def _to_open(self, key: str) -> OpenProject:
        project = self._known.get(key) or recents.listed().get(key)
        if project is None:
            raise ProjectError("This project is not on the list; open it from the first screen.")
        if project in self._new:
            kind, source = self._new[project]
            return OpenProject(project, self._learn, kind, source, self._cores)
        if not is_project(project):
            raise ProjectError(
                f"The project is no longer at {project}; plug its drive in, "
                "or find it from the first screen."
            )
        with open_catalog(project) as catalog:  # which says why, if it cannot be opened
            is_aerial = settings.SURVEY_SEARCH.get(catalog) is not None
        self.existing(project)
        return OpenProject(
            project, self._learn, "aerial" if is_aerial else "traps", cores=self._cores
        )

    def _close_idle(self) -> None:
        for key, each in list(self._served.items()):
            if time.monotonic() - each.asked_at > IDLE_SECONDS and not each.opened.jobs.running:
                with suppress(WildsiftError, OSError):  # its own page will meet the same fault
                    self._served.pop(key).closing.close()
