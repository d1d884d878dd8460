"""The routes of the aerial screens: frames, detector, counts, map, estimate and export."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from wildsift.errors import ProjectError
from wildsift.extras import TRAIN
from wildsift.project import chips
from wildsift.survey.course import detectors, results
from wildsift.survey.course.standing import Standing, read_standing
from wildsift.survey.detect import detect_survey
from wildsift.survey.detector.card import Architecture
from wildsift.survey.estimate.job import estimate_survey
from wildsift.survey.map import map_survey
from wildsift.survey.start import start_survey
from wildsift.web import recents
from wildsift.web.jobs import JobStatus
from wildsift.web.made import made_file
from wildsift.web.opened import OpenProject

RECENT_PROJECTS = 10  # whose detectors are offered

Chosen = Annotated[Path | None, Body(embed=True)]


def aerial_routes(opened: OpenProject) -> APIRouter:
    routes = APIRouter(prefix="/survey")
    routes.include_router(_search_routes(opened))
    routes.include_router(_result_routes(opened))

    @routes.get("/standing")
    def standing() -> Standing:
        return read_standing(opened.path)

    return routes


def _search_routes(opened: OpenProject) -> APIRouter:
    """Each of these jobs leaves the page its notes."""
    routes, project, jobs = APIRouter(), opened.path, opened.jobs

    @routes.post("/start")
    def start(classes: Annotated[list[str], Body(embed=True)]) -> JobStatus:
        job = partial(start_survey, _folder(opened), project, classes=classes)
        return jobs.start("survey start", "Listing the frames", job, lambda result: result[1])

    @routes.post("/carry-on")
    def carry_on(folder: Chosen = None) -> JobStatus:
        job = partial(detectors.carry_on, project, folder)
        return jobs.start("survey search", "Taking in the frames", job)

    @routes.get("/detectors")
    def listed() -> dict[str, Any]:
        own = detectors.list_detectors(project) if opened.has_catalog else []
        recent = [path for path in recents.listed().values() if path != project]
        return {
            "detectors": own,
            "others": detectors.trained_in(recent[:RECENT_PROJECTS]),
            "network_refusal": TRAIN.refusal("It"),
        }

    @routes.post("/train")
    def train(architecture: Annotated[Architecture, Body(embed=True)]) -> JobStatus:
        job = partial(detectors.train_and_search, project, architecture)
        return jobs.start("survey search", "Training, then searching", job)

    @routes.post("/search")
    def search(detector: Annotated[Path, Body(embed=True)]) -> JobStatus:
        job = partial(detect_survey, _folder(opened), detector, project)
        return jobs.start("survey search", "Searching the frames", job, lambda found: found.notes)

    return routes


def _result_routes(opened: OpenProject) -> APIRouter:
    routes, project, jobs = APIRouter(), opened.path, opened.jobs

    @routes.post("/counts")
    def counts() -> JobStatus:
        job = partial(chips.write_corrections, project)
        return jobs.start("survey counts", "Updating the report", job)

    @routes.post("/map")
    def make_map(
        flight_log: Chosen = None,
        clock_offset_seconds: Annotated[float, Body(ge=-1e9, le=1e9)] = 0,
        height_m: Annotated[float | None, Body()] = None,
    ) -> JobStatus:
        job = partial(
            map_survey,
            project,
            flight_log=flight_log,
            clock_offset_seconds=clock_offset_seconds,
            height_m=height_m,
        )
        return jobs.start("survey map", "Drawing the map", job, lambda _: None)

    @routes.get("/map")
    def last_map() -> dict[str, Any] | None:
        return results.last_map(project)

    @routes.get("/estimate")
    def last_estimate() -> dict[str, Any] | None:
        return results.last_estimate(project)

    @routes.post("/estimate")
    def estimate(area: Chosen = None, units: Chosen = None) -> JobStatus:
        job = (
            partial(results.estimate_from_units, project, units)
            if units
            else partial(estimate_survey, project, area=area)
        )
        return jobs.start("survey estimate", "Estimating", job, lambda _: None)

    @routes.post("/export")
    def export(format_name: Annotated[str, Body(embed=True, alias="format")]) -> JobStatus:
        job = partial(results.export_animals, project, format_name)
        return jobs.start("export", "Exporting", job, _exported)

    @routes.get("/files/{name}")
    def file(name: str) -> FileResponse:
        if name not in results.FILES:
            raise HTTPException(404, f"A survey has no {name}.")
        response = made_file(project, name)
        results.note_taken(project, name)
        return response

    return routes


def _folder(opened: OpenProject) -> Path:
    if opened.source is None:
        raise ProjectError("The project has no folder of frames; start a new one.")
    return opened.source


def _exported(result: tuple[Path, list[str]]) -> dict[str, Any]:
    out, notes = result
    return {"out": out, "is_file": out.is_file(), "notes": notes}
