"""The routes of the page's Export screen, which also imports labels."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from wildsift.exchange.export_job import Exported
from wildsift.exchange.label_store import LabelImport
from wildsift.exchange.labels import import_labels
from wildsift.exchange.orders import Order, Remembered, export_as_ordered, remembered
from wildsift.web.jobs import JobStatus
from wildsift.web.opened import OpenProject
from wildsift.web.parameters import Text
from wildsift.web.showing import show_in_folder

MAX_PROBLEMS = 200


def exchange_routes(opened: OpenProject) -> APIRouter:
    routes, project = APIRouter(), opened.path

    def last_export() -> Path:
        done = opened.jobs.result("export")
        if not (done and Path(done["out"]).exists()):
            raise HTTPException(404, "That export is no longer there; make it again.")
        return Path(done["out"])

    @routes.get("/export")
    def choices() -> Remembered:
        return remembered(project)

    @routes.post("/export")
    def export(order: Order) -> JobStatus:
        job = partial(export_as_ordered, project, order)
        return opened.jobs.start("export", "Exporting", job, _exported)

    @routes.get("/export/file")
    def download() -> FileResponse:
        if not (path := last_export()).is_file():
            raise HTTPException(404, f"This export is a folder; you find it at {path}.")
        return FileResponse(path, filename=path.name, headers={"cache-control": "no-store"})

    @routes.post("/export/show")
    def show() -> None:
        show_in_folder(last_export())

    @routes.post("/import-labels")
    def take_labels(
        path: Text,
        preview: Annotated[bool, Body()],
        observer: Annotated[str | None, Body()] = None,
        tag_group: Annotated[str | None, Body()] = None,
        folders: Annotated[bool, Body()] = False,
    ) -> JobStatus:
        job = partial(
            import_labels,
            path,
            project,
            preview=preview,
            observer=observer,
            tag_group=tag_group,
            folders=folders,
        )
        title = "Reading the labels" if preview else "Importing the labels"
        return opened.jobs.start("import-labels", title, job, _imported)

    return routes


def _exported(done: Exported) -> dict[str, Any]:
    return vars(done) | {"counts": done.counts.most_common(), "is_file": done.out.is_file()}


def _imported(done: LabelImport) -> dict[str, Any]:
    counts = "added", "replaced", "unchanged", "outdated", "conflicts", "change"
    return {name: getattr(done, name) for name in counts} | {
        "left_out": len(done.unmatched) + len(done.ambiguous),
        "notes": done.notes,
        "problems": done.problems(MAX_PROBLEMS),
    }
