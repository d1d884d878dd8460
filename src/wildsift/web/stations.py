"""The routes of the page's Stations screen."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body, Response

from wildsift.exchange.imports import import_deployments
from wildsift.exchange.stations_sheet.drafts import Draft
from wildsift.exchange.stations_sheet.job import Checked, check_sheet, save_sheet, write_draft
from wildsift.formats.traps.deployments import in_our_headings
from wildsift.web.jobs import JobStatus
from wildsift.web.opened import OpenProject
from wildsift.web.parameters import Text

MaybeText = Annotated[str | None, Body()]


def station_routes(opened: OpenProject) -> APIRouter:
    routes, project = APIRouter(prefix="/stations"), opened.path

    @routes.post("/check")
    def check(draft: Draft) -> Checked:
        return check_sheet(project, draft)

    @routes.post("/headings")
    def headings(cells: list[str]) -> list[str] | None:
        return in_our_headings(cells)

    @routes.post("/save")
    def save(draft: Draft) -> JobStatus:
        job = partial(save_sheet, project, draft)
        return opened.jobs.start("stations", "Saving the stations", job)

    @routes.post("/import")
    def load(path: Text, time_zone: MaybeText = None, crs: MaybeText = None) -> JobStatus:
        job = partial(import_deployments, path, project, time_zone, crs)
        return opened.jobs.start("stations-import", "Loading your sheet", job, vars)

    @routes.post("/workbook")
    def workbook(draft: Draft) -> Response:
        with TemporaryDirectory() as folder:
            write_draft(draft, path := Path(folder, "stations.xlsx"))
            return Response(path.read_bytes(), media_type="application/octet-stream")

    return routes
