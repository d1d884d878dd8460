"""The review page's routes for aerial surveys."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from starlette.exceptions import HTTPException

from wildsift.project import chips
from wildsift.survey.proposals import Proposals
from wildsift.web.parameters import Id, Tab, Text

Shown = chips.Selection | Literal["proposals"]


def survey_routes(project: Path, proposer: chips.Proposer) -> APIRouter:
    routes = APIRouter()

    @routes.get("/survey")
    def overview() -> chips.Overview:
        proposer.follow_folder()
        return chips.survey_overview(project)

    @routes.post("/survey/rename")
    def rename(old: Text, new: Text, tab: Tab) -> dict[str, int | None]:
        return {"change": chips.rename_class(project, old, new, tab)}

    @routes.get("/chips")
    def listed(selection: chips.Selection) -> dict[str, Any]:
        found = chips.list_chips(project, selection)
        return {"chips": found, "classes": chips.survey_classes(project)}

    @routes.get("/proposals")
    def proposals() -> Proposals:
        return proposer.proposals()

    @routes.get("/chips/{file_id}/{number}")
    def chip(file_id: Id, number: Id, selection: Shown = "detections") -> chips.Chip:
        proposed = proposer.boxes if selection == "proposals" else None
        return chips.read_chip(project, file_id, number, selection == "findings", proposed)

    @routes.post("/chips/{file_id}/{number}")
    def save(
        file_id: Id,
        number: Id,
        boxes: list[chips.Box],
        stamp: Text,
        tab: Tab,
        removed: list[chips.Box] | None = None,
    ) -> chips.Chip:
        try:
            return chips.save_chip(project, file_id, number, boxes, stamp, tab, removed or [])
        except chips.StaleChipError as error:
            raise HTTPException(409, str(error)) from None

    @routes.get("/frames/{file_id}")
    def frame(file_id: Id, selection: Shown = "detections") -> chips.Frame:
        return chips.read_frame(
            project, file_id, proposer.boxes if selection == "proposals" else None
        )

    @routes.post("/frames/{file_id}")
    def mark(file_id: Id, box: Annotated[chips.Box, Body(embed=True)], tab: Tab) -> dict[str, int]:
        return {"change": chips.add_animal(project, file_id, box, tab)}

    return routes


def write_corrections(project: Path) -> None:
    for note in chips.write_corrections(project):
        logging.getLogger("wildsift").warning("Note: %s", note)
