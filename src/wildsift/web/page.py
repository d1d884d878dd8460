"""One project's page: its screens, and the routes behind them."""

import mimetypes
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wildsift.catalog import events, files, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import ProjectError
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
from wildsift.web.individuals import identify_routes, individual_routes
from wildsift.web.jobs import job_routes
from wildsift.web.labelling import change_routes, event_routes, picture_routes
from wildsift.web.opened import OpenProject
from wildsift.web.parameters import Tab
from wildsift.web.stations import station_routes
from wildsift.web.survey import survey_routes, write_corrections

MAX_REQUEST_BYTES = 16_000_000  # the names of 300,000 events that were passed over

SCREEN_ROUTES: list[Callable[[OpenProject], APIRouter]] = [
    lambda opened: job_routes(opened.jobs),
    lambda opened: folder_routes(),
    aerial_routes,
    station_routes,
    answer_routes,
    exchange_routes,
    identify_routes,
]
"""Served under `api/` from the start, when the project may have no catalog yet."""

FACTS: dict[str, Callable[[Catalog], Any]] = {
    "find": settings.FIND.get,
    "step": next_step,
}
"""What the page knows as `known.project.facts`. Each is read every second, so it must be cheap."""


def review(
    project: Path | str = "wildsift-project",
    *,
    port: int = 8765,
    learn: bool = True,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve the page on loopback until interrupted. `ready` is told its address.

    With `learn`, frames are embedded and the model retrained in the background.
    """
    with hosting.listening(hosting.LOOPBACK, port) as listener, review_app(project, learn) as app:
        hosting.run_until_stopped(app, listener, ready)


@contextmanager
def review_app(project: Path | str, learn: bool = True) -> Iterator[ASGIApp]:
    """The page of a project that has something to review."""
    opened = OpenProject(Path(project), learn)
    with open_catalog(opened.path), project_app(opened) as app:
        if not (opened.has_events or opened.is_survey):
            raise ProjectError(
                f"{project} has nothing to review yet; let `wildsift run`, `survey detect` or "
                "`survey audit` finish first, or open aerial frames with `survey start`."
            )
        yield hosting.OwnSiteOnly(app)


@contextmanager
def project_app(opened: OpenProject) -> Iterator[FastAPI]:
    """The page and its API. Leaving the block stops its job and brings its tables up to date."""
    app = hosting.new_app("wildsift", MAX_REQUEST_BYTES, openapi_url=None)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app.router.default = _FreshFiles(packages=[(__package__, "static")], html=True)
    for routes in SCREEN_ROUTES:
        app.include_router(routes(opened), prefix="/api")
    with ExitStack() as stack:
        parts = _Parts(opened, app, stack)

        @app.get("/api/project")
        def about() -> dict[str, Any]:
            jobs = opened.jobs.latest  # first, so that a job that is done has its facts in
            facts = parts.catch_up()
            return {
                "path": str(opened.path),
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


class _Parts:
    """Gives the app the routes for reviewing, as the project comes to have something to review."""

    def __init__(self, opened: OpenProject, app: FastAPI, stack: ExitStack) -> None:
        self._opened, self._app, self._stack = opened, app, stack
        self._turn = threading.Lock()

    def catch_up(self) -> dict[str, Any]:
        """Add what has become possible, and return the project's `FACTS`."""
        opened = self._opened
        with self._turn:
            if not opened.has_catalog:
                with suppress(ProjectError):
                    self._add_pictures()
            if not opened.has_catalog:
                return {}
            with open_catalog(opened.path) as catalog:
                opened.source = files.root(catalog) or opened.source
                if not opened.has_events and events.can_be_reviewed(catalog):
                    self._add_events()
                if not opened.is_survey and chips.survey_classes(opened.path) is not None:
                    self._add_survey()
                return {name: read(catalog) for name, read in FACTS.items()}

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
        opened.learner = self._stack.enter_context(closing(Learner(browser, opened.learn)))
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


class _FreshFiles(StaticFiles):
    """The browser asks each time, so that an upgrade never mixes old scripts with new."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "no-cache"
        return response
