"""One project's page: its screens, and the routes behind them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Request, Response

from wildsift.catalog import events, files
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import ProjectError, unforeseen
from wildsift.guide.steps import next_step
from wildsift.project import chips
from wildsift.project.browsing import Browser
from wildsift.project.learning import Learner
from wildsift.review.history import Undone, undo_change
from wildsift.review.pictures import Pictures
from wildsift.web import hosting
from wildsift.web.aerial import aerial_routes
from wildsift.web.answers import answer_routes
from wildsift.web.exchange import exchange_routes
from wildsift.web.folders import folder_routes
from wildsift.web.home import name_of
from wildsift.web.individuals import identify_routes, individual_routes
from wildsift.web.jobs import job_routes
from wildsift.web.labelling import change_routes, event_routes, picture_routes
from wildsift.web.launching import Launch
from wildsift.web.opened import OpenProject
from wildsift.web.parameters import Tab
from wildsift.web.projects import Projects
from wildsift.web.running import run_routes
from wildsift.web.stations import station_routes
from wildsift.web.survey import survey_routes, write_corrections

MAX_REQUEST_BYTES = 16_000_000  # the names of 300,000 events that were passed over
QUICK_SECONDS = 0.05
FACTS_REST = 20  # times as long as reading them took

SCREEN_ROUTES: list[Callable[[OpenProject], APIRouter]] = [
    lambda opened: job_routes(opened.jobs),
    lambda opened: folder_routes(),
    aerial_routes,
    station_routes,
    answer_routes,
    exchange_routes,
    identify_routes,
    run_routes,
]
"""Served under `api/` from the start, when the project may have no catalog yet."""

FACTS: dict[str, Callable[[Catalog], Any]] = {
    "step": next_step,
}
"""What the page knows as `known.project.facts`. Each is read every second, so it must be cheap."""


def review(
    project: Path | str = "wildsift-project",
    *,
    port: int | None = None,
    learn: bool = True,
    browser: bool = False,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve the app on a project, until it is quit or interrupted. `ready` is told its address.

    With `learn`, frames are embedded and the model retrained in the background. With no `port`
    it takes 8765, or any that is free.
    """
    with open_catalog(Path(project)), closing(Projects(project_app, learn)) as projects:
        opened = projects.opened(Path(project))
        if not (opened.has_events or opened.is_survey):
            raise ProjectError(
                f"{project} has nothing to review yet; let `wildsift run`, `survey detect` or "
                "`survey audit` finish first, or open aerial frames with `survey start`."
            )
        Launch(projects, opened.path).serve(port, browser, ready)


@contextmanager
def project_app(opened: OpenProject) -> Iterator[FastAPI]:
    """The page and its API. Leaving the block stops its job and brings its tables up to date."""
    app = hosting.new_app("wildsift", MAX_REQUEST_BYTES, openapi_url=None)
    app.router.default = hosting.PageFiles()
    app.add_exception_handler(Exception, _unforeseen)
    for routes in SCREEN_ROUTES:
        app.include_router(routes(opened), prefix="/api")
    with ExitStack() as stack:
        parts = _Parts(opened, app, stack)

        @app.get("/api/project")
        def about() -> dict[str, Any]:
            jobs = opened.jobs.latest  # first, so that a job that is done has its facts in
            facts = parts.facts([(job.number, job.state) for job in jobs.values()])
            return {
                "path": str(opened.path),
                "name": name_of(opened.path),
                "kind": opened.kind,
                "source": opened.source and str(opened.source),
                "has_catalog": opened.has_catalog,
                "has_events": opened.has_events,
                "is_survey": opened.is_survey,
                "drive_problem": parts.drive_problem(),
                "jobs": jobs,
                "facts": facts,
            }

        @app.post("/api/undo")
        def undo(tab: Tab, change: Annotated[int | None, Body(embed=True)] = None) -> Undone | None:
            if opened.learner:
                return opened.learner.undo(change, tab)
            with open_catalog(opened.path) as catalog:
                return undo_change(catalog, tab, change)

        parts.catch_up()
        try:
            yield app
        finally:
            opened.jobs.stop()


def _unforeseen(request: Request, error: Exception) -> Response:
    """There may be no terminal for the traceback."""
    return hosting.refusal(500, unforeseen(error))


class _Parts:
    """Gives the app the routes for reviewing, as the project comes to have something to review."""

    def __init__(self, opened: OpenProject, app: FastAPI, stack: ExitStack) -> None:
        self._opened, self._app, self._stack = opened, app, stack
        self._turn = threading.Lock()
        self._facts: dict[str, Any] = {}
        self._situation: object = None
        self._fresh_until = 0.0

    def facts(self, jobs: object) -> dict[str, Any]:
        """The project's `FACTS`. A season's are slow to read, so they last unless `jobs` change."""
        self.catch_up()
        opened, started = self._opened, time.monotonic()
        situation = jobs, opened.has_events, opened.is_survey
        is_due = situation != self._situation or started > self._fresh_until or not self._facts
        if opened.has_catalog and is_due:
            effort = time.thread_time()
            with open_catalog(opened.path) as catalog:
                self._facts = {name: read(catalog) for name, read in FACTS.items()}
            self._situation = situation
            seconds = time.thread_time() - effort
            self._fresh_until = started + FACTS_REST * seconds if seconds > QUICK_SECONDS else 0
        return self._facts

    def catch_up(self) -> None:
        """Add what has become possible."""
        opened = self._opened
        with self._turn:
            if not opened.has_catalog:
                with suppress(ProjectError):
                    self._add_pictures()
            if not opened.has_catalog:
                return
            with open_catalog(opened.path) as catalog:
                opened.source = files.root(catalog) or opened.source
                if not opened.has_events and events.can_be_reviewed(catalog):
                    self._add_events()
                if not opened.is_survey and chips.survey_classes(opened.path) is not None:
                    self._add_survey()

    def drive_problem(self) -> str | None:
        is_reviewed = self._opened.has_events or self._opened.is_survey
        return self._pictures.drive_problem() if is_reviewed else None

    def _add_pictures(self) -> None:
        project = self._opened.path
        # SQLite folds its log into the catalog whenever the last connection closes, which is slow.
        self._stack.enter_context(open_catalog(project))
        self._pictures = self._stack.enter_context(closing(Pictures(project)))
        self._app.include_router(picture_routes(self._pictures), prefix="/pictures")
        self._opened.has_catalog = True

    def _add_events(self) -> None:
        opened, app = self._opened, self._app
        browser = Browser(opened.path)
        learning = opened.cores.learning(partial(Learner, browser, opened.learn, None))
        opened.learner = self._stack.enter_context(learning)
        app.include_router(event_routes(browser, opened.learner), prefix="/api")
        app.include_router(change_routes(browser), prefix="/api")
        individuals = self._stack.enter_context(individual_routes(opened.path, self._pictures))
        app.include_router(individuals, prefix="/api/individuals")
        opened.has_events, opened.kind = True, "traps"

    def _add_survey(self) -> None:
        opened = self._opened
        self._stack.callback(write_corrections, opened.path)
        proposer = chips.Proposer(opened.path, opened.learn, lambda: bool(opened.jobs.running))
        self._stack.callback(proposer.close)
        self._app.include_router(survey_routes(opened.path, proposer), prefix="/api")
        opened.is_survey = True
        opened.kind = "traps" if opened.has_events else "aerial"
