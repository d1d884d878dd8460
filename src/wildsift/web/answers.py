"""The routes of the page's Answers screen, and the run's report."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from fastapi import APIRouter
from starlette.responses import FileResponse

from wildsift.results.answers import ANSWERS_FOLDER, write_answers
from wildsift.results.standing import Standing, read_standing
from wildsift.results.table import REPORT_FILE, refresh_results
from wildsift.web.jobs import JobStatus
from wildsift.web.made import made_file
from wildsift.web.opened import OpenProject
from wildsift.web.showing import show_in_folder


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
        return made_file(folder, name)

    @routes.get("/plots/{name}")
    def plot(name: str) -> FileResponse:
        return made_file(folder / "plots", name)

    @routes.get("/report")
    def report() -> FileResponse:
        refresh_results(project, always=not (project / REPORT_FILE).exists())
        return made_file(project, REPORT_FILE)

    @routes.post("/show")
    def show() -> None:
        show_in_folder(folder)

    return routes
