"""The review page's server."""

import mimetypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wildsift.catalog import labels, resting, settings
from wildsift.catalog.database import open_catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.estimates import USUAL_PRECISION
from wildsift.errors import ProjectError, SourceError
from wildsift.learn.naming import as_classes
from wildsift.learn.probe.withdrawing import in_force
from wildsift.project import chips
from wildsift.project.browsing import Browser, Event, Page, Search, Tile
from wildsift.project.learning import Learner, Proposal
from wildsift.review import species
from wildsift.review.audit import Drawing, history_candidates, read_audit
from wildsift.review.browser import Viewer
from wildsift.review.clips import Piece
from wildsift.review.history import Undone, undo_change
from wildsift.review.labels import MAX_EVENTS_A_CHANGE, Labelling, save_labellings
from wildsift.review.pictures import Picture, Pictures, View
from wildsift.review.resting import DAYS, flag_resting, remove_flag
from wildsift.web import hosting
from wildsift.web.individuals import individual_routes
from wildsift.web.parameters import Id, Tab, Text
from wildsift.web.survey import survey_routes, write_corrections

MAX_REQUEST_BYTES = 16_000_000  # the names of 300,000 events that were passed over
MAX_PAGE_EVENTS = 200
MAX_VIDEO_SECONDS = 86_400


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
    """The page and its API. Leaving the block brings the project's tables up to date."""
    project = Path(project).resolve()
    with ExitStack() as stack:
        # SQLite folds its log into the catalog whenever the last connection closes, which is slow.
        catalog = stack.enter_context(open_catalog(project))
        has_events = settings.RUN_MODEL.get(catalog) is not None
        is_survey = chips.survey_classes(project) is not None
        if not (has_events or is_survey):
            raise ProjectError(
                f"{project} has nothing to review yet; let `wildsift run`, `survey detect` or "
                "`survey audit` finish first, or open aerial frames with `survey start`."
            )
        app = hosting.new_app("wildsift review", MAX_REQUEST_BYTES, openapi_url=None)
        pictures = stack.enter_context(closing(Pictures(project)))
        app.include_router(_picture_routes(pictures), prefix="/pictures")
        if has_events:
            browser = Browser(project)
            learner = stack.enter_context(closing(Learner(browser, learn)))
            app.include_router(_event_routes(browser, learner), prefix="/api")
            app.include_router(_change_routes(browser), prefix="/api")
            individuals = stack.enter_context(individual_routes(project, pictures))
            app.include_router(individuals, prefix="/api/individuals")
        if is_survey:
            stack.callback(write_corrections, project)
            proposer = stack.enter_context(closing(chips.Proposer(project, learn)))
            app.include_router(survey_routes(project, proposer), prefix="/api")

        @app.get("/api/project")
        def about() -> dict[str, Any]:
            kinds = {"has_events": has_events, "is_survey": is_survey}
            return {"path": str(project), "drive_problem": pictures.drive_problem(), **kinds}

        @app.post("/api/undo")
        def undo(tab: Tab, change: Annotated[int | None, Body(embed=True)] = None) -> Undone | None:
            if has_events:
                return learner.undo(change, tab)
            with open_catalog(project) as catalog:
                return undo_change(catalog, tab, change)

        mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
        app.mount("/", _FreshFiles(packages=[(__package__, "static")], html=True))
        yield hosting.OwnSiteOnly(app)


class _FreshFiles(StaticFiles):
    """The browser asks each time, so that an upgrade never mixes old scripts with new."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = "no-cache"
        return response


def _picture_routes(pictures: Pictures) -> APIRouter:
    """The page adds the content's hash to each address, so the browser may keep the answer."""
    routes = APIRouter()

    def respond(make: Callable[[], Picture]) -> Response:
        try:
            picture = make()
        except SourceError as error:
            raise HTTPException(404, str(error)) from None
        keep = "no-store" if picture.stand_in else "private, max-age=86400, immutable"
        return Response(picture.jpeg, media_type="image/jpeg", headers={"cache-control": keep})

    @routes.get("/{file_id}/video")
    def video(
        file_id: Id, start_seconds: Annotated[float, Query(ge=0, le=MAX_VIDEO_SECONDS)] = 0
    ) -> Piece:
        return pictures.video(file_id, start_seconds)

    @routes.get("/{file_id}/overview")
    def overview(file_id: Id) -> Response:
        return respond(lambda: pictures.overview(file_id))

    @routes.get("/{file_id}/{number}/chip")
    def chip(file_id: Id, number: Id) -> Response:
        return respond(lambda: pictures.chip(file_id, number))

    @routes.get("/{file_id}/{number}/{view}")
    def frame(file_id: Id, number: Id, view: View) -> Response:
        return respond(lambda: pictures.frame(file_id, number, view))

    return routes


def _event_routes(browser: Browser, learner: Learner) -> APIRouter:
    routes, project = APIRouter(), browser.project

    @routes.get("/state")
    def state() -> dict[str, Any]:
        (totals, counts), index = browser.tally(), browser.index
        with open_catalog(project) as catalog:
            listed, fields = species.described(catalog, counts), labels.field_headings(catalog)
            species_list, applied = SpeciesList(catalog), in_force(catalog)
            present_names = species_list.guesses(learnt_here=True)
        classes = filter(None, (present_names[name] for name in index.queue.classes))
        return {
            "totals": totals,
            "labels": list(counts.items()),
            "species": listed,
            "guesses": index.guessed_names(),
            "fields": fields,
            "cameras": index.cameras.tolist(),
            "find": index.find,
            "targets": as_classes(species_list.names, index.find, species_list.aliases()),
            "classes": list(dict.fromkeys(classes)),
            "learning": learner.status,
            "applied": applied,
        }

    @routes.post("/page")
    def page(
        search: Search,
        skip: list[str],
        count: Annotated[int, Body(ge=1, le=MAX_PAGE_EVENTS)] = 24,
    ) -> Page:
        return browser.page(search, skip, count)

    @routes.post("/tiles")
    def tiles(names: Annotated[list[str], Body(max_length=MAX_EVENTS_A_CHANGE)]) -> list[Tile]:
        return browser.tiles(names)

    @routes.post("/event")
    def event(name: Text) -> Event:
        return browser.event(name)

    @routes.post("/background")
    def background(camera: Text) -> list[Tile]:
        return browser.background(camera)

    @routes.post("/repeats")
    def repeats(name: Text) -> list[Tile]:
        return browser.repeats(name)

    @routes.post("/retrain")
    def retrain() -> None:
        learner.ask()

    @routes.post("/verdicts/propose")
    def propose(tab: Tab) -> Proposal:
        return learner.propose(tab)

    @routes.post("/verdicts")
    def accept(digest: Text, tab: Tab) -> dict[str, int]:
        return {"change": learner.accept(digest, tab)}

    @routes.get("/audit")
    def audit(precision: float = USUAL_PRECISION) -> dict[str, Any] | None:
        found = read_audit(project, precision=precision)
        return found.summary() if found else None

    @routes.post("/audit")
    def draw(wanted: Drawing) -> dict[str, Any]:
        return learner.draw_audit(wanted).summary()

    @routes.get("/audit/candidates")
    def candidates() -> list[str]:
        return list(dict.fromkeys(each.event for each in history_candidates(project)))

    return routes


def _change_routes(browser: Browser) -> APIRouter:
    """Each answers with the number of its `change`, by which the page can undo just that."""
    routes, project = APIRouter(), browser.project

    @routes.post("/labels")
    def label(labellings: list[Labelling], tab: Tab) -> dict[str, Any]:
        with open_catalog(project) as catalog:
            saved = save_labellings(catalog, labellings, tab)
            tiles = Viewer(catalog, browser.index).tiles([each.event for each in labellings])
        return {"tiles": tiles, **saved._asdict()}

    @routes.post("/rename")
    def rename(old: Text, new: Text, tab: Tab) -> species.Renamed:
        with open_catalog(project) as catalog:
            return species.rename(catalog, old, new, tab)

    @routes.post("/species")
    def define(
        name: Text,
        tab: Tab,
        scientific_name: Annotated[str | None, Body()] = None,
        synonyms: list[str] | None = None,
    ) -> dict[str, int]:
        with open_catalog(project) as catalog:
            return {"change": species.define(catalog, name, scientific_name, synonyms, tab)}

    @routes.post("/recall")
    def recall(
        file_ids: Annotated[list[int], Body(max_length=MAX_PAGE_EVENTS)], tab: Tab
    ) -> dict[str, Any]:
        with open_catalog(project) as catalog:
            return {"days": DAYS, "change": flag_resting(catalog, file_ids, tab)}

    @routes.get("/resting")
    def flags() -> list[dict[str, Any]]:
        with open_catalog(project) as catalog:
            return [dict(row) for row in resting.periods(catalog)]

    @routes.post("/resting/remove")
    def unflag(
        flag: Annotated[int, Body(embed=True, alias="id", ge=0, lt=2**62)], tab: Tab
    ) -> dict[str, int]:
        with open_catalog(project) as catalog:
            return {"change": remove_flag(catalog, flag, tab)}

    return routes
