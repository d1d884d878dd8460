"""The routes of the first screen: recent projects, a new one, and quitting."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body

from wildsift.catalog.database import is_project
from wildsift.catalog.glance import glance
from wildsift.errors import ProjectError, SourceError
from wildsift.web import recents
from wildsift.web.folders import hint
from wildsift.web.opened import Kind
from wildsift.web.parameters import Text
from wildsift.web.placing import COMMANDS_PROJECT
from wildsift.web.projects import Projects

MAX_RECENT = 30


def home_routes(projects: Projects, stop_serving: Callable[[], None]) -> APIRouter:
    routes = APIRouter()

    @routes.get("/projects")
    def recent() -> list[dict[str, Any]]:
        """This touches none of them, as a drive that is out of reach can take long to say so."""
        listed, jobs = list(recents.listed().items())[:MAX_RECENT], projects.jobs()
        return [
            {"key": key, "name": name_of(path), "path": str(path), "job": jobs.get(key)}
            for key, path in listed
        ]

    @routes.get("/projects/{key}")
    def about(key: str) -> dict[str, Any]:
        path = recents.listed().get(key)
        if not (seen := path and glance(path)):
            return {"is_there": bool(path and is_project(path))}
        kind = "aerial" if seen.is_survey else "traps"
        source = seen.source and str(seen.source)
        return {"is_there": True, "kind": kind, "source": source, "file_count": seen.file_count}

    @routes.post("/projects/forget")
    def forget(key: Text) -> None:
        recents.forget(key)

    @routes.post("/projects/open")
    def open_one(path: Text, replaces: Annotated[str | None, Body()] = None) -> dict[str, str]:
        for project in (Path(path), Path(path, COMMANDS_PROJECT)):
            if is_project(project):
                recents.forget(replaces or "")
                return {"address": projects.existing(project)}
        raise ProjectError(
            f"{path} is not a project; choose a folder that is marked “a wildsift project”, "
            "or start a new one."
        )

    @routes.post("/projects/new")
    def new(
        folder: Text, kind: Annotated[Kind, Body()], inside: Annotated[str | None, Body()] = None
    ) -> dict[str, str]:
        held = hint(Path(folder))
        if held.is_whole and not (held.photos or held.videos or held.is_project):
            raise SourceError(
                f"{folder} holds no photos or videos that wildsift reads; choose another folder."
            )
        return {
            "address": projects.for_folder(Path(folder), kind, Path(inside) if inside else None)
        }

    @routes.get("/jobs")
    def jobs() -> list[str]:
        return list(projects.jobs().values())

    @routes.post("/quit")
    def quit_app() -> None:
        try:
            projects.close()
        finally:
            stop_serving()

    return routes


def name_of(project: Path) -> str:
    """The commands give every project the same name, so the folder around it says more."""
    return (project.name == COMMANDS_PROJECT and project.parent.name) or project.name
