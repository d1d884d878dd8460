"""The routes of the page's Answers screen, and the run's report."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from wildsift.results.answers import ANSWERS_FOLDER, write_answers
from wildsift.results.standing import Standing, read_standing
from wildsift.results.table import REPORT_FILE, refresh_results
from wildsift.web.jobs import JobStatus
from wildsift.web.opened import OpenProject
from wildsift.web.showing import show_in_folder

# Reports and plots carry their own styles and pictures. They run no script, and can ask nothing.
_SELF_CONTAINED = {
    "content-security-policy": "sandbox; default-src 'none'; img-src data:;"
    " style-src 'unsafe-inline'; frame-ancestors 'none'",
    "cache-control": "no-cache",
}


@dataclass
class Question:
    """The options of `write_answers`."""

    first_day: str | None = None
    last_day: str | None = None
    gap_minutes: float | None = None
    since: str | None = None
    occasion_days: int | None = None
    occasions_from: str | None = None
    min_effort_days: str | None = None
    records: str | None = None
    covariates: list[str] | None = None


def _write(project: Path, question: Question) -> list[str]:
    """Runs in the job's process, from which the whole answers would be slow to bring back."""
    return write_answers(project, **asdict(question)).waiting_edits


def answer_routes(opened: OpenProject) -> APIRouter:
    routes, project = APIRouter(prefix="/answers"), opened.path
    folder = project / ANSWERS_FOLDER

    @routes.get("")
    def standing() -> Standing:
        return read_standing(project)

    @routes.post("")
    def make(question: Question) -> JobStatus:
        job = partial(_write, project, question)
        return opened.jobs.start("answers", "Working out the answers", job)

    @routes.get("/tables/{name}")
    def table(name: str) -> FileResponse:
        return FileResponse(_file_in(folder, name), filename=name, headers=_SELF_CONTAINED)

    @routes.get("/plots/{name}")
    def plot(name: str) -> FileResponse:
        path = _file_in(folder / "plots", name)
        return FileResponse(path, media_type="image/svg+xml", headers=_SELF_CONTAINED)

    @routes.get("/report")
    def report() -> FileResponse:
        refresh_results(project, always=not (project / REPORT_FILE).exists())
        return FileResponse(_file_in(project, REPORT_FILE), headers=_SELF_CONTAINED)

    @routes.post("/show")
    def show() -> None:
        show_in_folder(folder)

    return routes


def _file_in(folder: Path, name: str) -> Path:
    """Found by listing, so that no name leads out of the folder."""
    for path in folder.glob("*"):
        if path.name == name and path.is_file():
            return path
    raise HTTPException(404, f"{name} is no longer there; make the answers again.")
