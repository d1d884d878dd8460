"""The routes by which the page shows pictures and events, and saves labels."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from starlette.exceptions import HTTPException

from wildsift.catalog import labels, resting
from wildsift.catalog.database import open_catalog
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.estimates import USUAL_PRECISION
from wildsift.errors import SourceError
from wildsift.learn.naming import as_classes
from wildsift.learn.probe.withdrawing import in_force
from wildsift.project.browsing import Browser, Event, Page, Search, Tile
from wildsift.project.learning import Learner, Proposal
from wildsift.review import species
from wildsift.review.audit import Drawing, history_candidates, read_audit
from wildsift.review.browser import Viewer
from wildsift.review.clips import Piece
from wildsift.review.labels import MAX_EVENTS_A_CHANGE, Labelling, save_labellings
from wildsift.review.pictures import Picture, Pictures, View
from wildsift.review.resting import DAYS, flag_resting, remove_flag
from wildsift.web.parameters import Id, Tab, Text

MAX_PAGE_EVENTS = 200
MAX_VIDEO_SECONDS = 86_400


def picture_routes(pictures: Pictures) -> APIRouter:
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


def event_routes(browser: Browser, learner: Learner) -> APIRouter:
    routes, project = APIRouter(), browser.project

    @routes.get("/state")
    def state() -> dict[str, Any]:
        (totals, counts), index = browser.tally(), browser.index
        with open_catalog(project) as catalog:
            listed, fields = species.described(catalog, counts), labels.field_headings(catalog)
            species_list, applied = SpeciesList(catalog), in_force(catalog)
            present_names = species_list.guesses(learnt_here=True)
            expected = species.expected(catalog)
        classes = filter(None, (present_names[name] for name in index.queue.classes))
        return {
            "totals": totals,
            "labels": list(counts.items()),
            "species": listed,
            "expected": expected,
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


def change_routes(browser: Browser) -> APIRouter:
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
