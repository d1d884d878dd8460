"""The routes of the page's Individuals view."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Response
from fastapi import Path as InPath
from starlette.exceptions import HTTPException

from wildsift.catalog import changes, coats
from wildsift.catalog.database import open_catalog
from wildsift.errors import SourceError, WildsiftError
from wildsift.identify import desk, naming
from wildsift.identify.job import identify
from wildsift.identify.register import Register
from wildsift.identify.sightings import choose_species
from wildsift.identify.tables import write_tables
from wildsift.media.stills import decode_still
from wildsift.media.thumbnail import thumbnail
from wildsift.review.pictures import FULL_PX, Pictures
from wildsift.web.jobs import JobStatus
from wildsift.web.opened import OpenProject

Id = Annotated[int, InPath(ge=0, lt=2**62)]
Tab = Annotated[str, Header(alias="x-tab", max_length=64)]
Text = Annotated[str, Body(embed=True)]
MaybeText = Annotated[str | None, Body(embed=True)]


@contextmanager
def individual_routes(project: Path, pictures: Pictures) -> Iterator[APIRouter]:
    """Leaving the block brings `matches.csv` up to date with what was decided."""
    with open_catalog(project) as catalog:
        start = changes.position(catalog)
    yield _routes(project, pictures)
    with open_catalog(project) as catalog:
        if changes.position(catalog) != start and coats.species_matched(catalog):
            write_tables(catalog)


def identify_routes(opened: OpenProject) -> APIRouter:
    routes = APIRouter()

    @routes.post("/identify")
    def compare(species: MaybeText = None) -> JobStatus:
        job = partial(identify, opened.path, species=species)
        return opened.jobs.start("identify", "Comparing coats", job)

    return routes


def _routes(project: Path, pictures: Pictures) -> APIRouter:
    routes = APIRouter()

    @routes.post("/read")
    def read(
        species: MaybeText = None, file: MaybeText = None, skipped: list[str] | None = None
    ) -> dict[str, Any]:
        """The `case` is that of `file` while it has no name, or else the first not `skipped`."""
        with open_catalog(project) as catalog:
            choices: list[str] = []
            with suppress(WildsiftError):
                choices = choose_species(catalog, None)
            if species and not choices:  # It was compared, and nothing matched.
                choices = choose_species(catalog, species)
            if not choices:
                return {"choices": [], "sheets": []}
            register = Register(catalog, species if species in choices else choices[0])
            return {
                "choices": choices,
                "species": register.species,
                "unnamed": len(register.unnamed),
                "case": desk.next_case(register, file, set(skipped or ())),
                "sheets": desk.sheets(register),
            }

    @routes.get("/{file_id}/{number}")
    def close_up(file_id: Id, number: Id) -> Response:
        try:
            frame = decode_still(pictures.frame(file_id, number, "full").jpeg).pixels
            assert frame is not None
            with open_catalog(project) as catalog:
                jpeg = thumbnail(desk.close_up(catalog, file_id, number, frame), FULL_PX)
        except SourceError as error:
            raise HTTPException(404, str(error)) from None
        return Response(
            jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=600"}
        )

    @routes.post("/confirm")
    def confirm(
        species: Text, file: Text, flank: Text, tab: Tab, other: MaybeText = None
    ) -> dict[str, int | str]:
        with open_catalog(project) as catalog:
            change, name = naming.confirm(catalog, species, file, other, flank, tab)
        return {"change": change, "name": name}

    @routes.post("/reject")
    def reject(species: Text, file: Text, other: Text, tab: Tab) -> dict[str, int]:
        with open_catalog(project) as catalog:
            return {"change": naming.reject(catalog, species, file, other, tab)}

    @routes.post("/rename")
    def rename(species: Text, old: Text, new: Text, tab: Tab) -> dict[str, int]:
        with open_catalog(project) as catalog:
            return {"change": naming.rename(catalog, species, old, new, tab)}

    @routes.post("/split")
    def split(
        species: Text, old: Text, files: list[str], tab: Tab, new: MaybeText = None
    ) -> dict[str, int]:
        with open_catalog(project) as catalog:
            return {"change": naming.split(catalog, species, old, files, new, tab)}

    return routes
