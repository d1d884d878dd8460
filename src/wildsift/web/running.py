"""The routes of the screen on which a folder of camera-trap files is sifted."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter

from wildsift.catalog import files, models, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.glance import glance
from wildsift.ecology.answers import mismatches
from wildsift.errors import ProjectError, WildsiftError
from wildsift.formats.species_lists import read_scientific_names, read_species
from wildsift.models import any_name
from wildsift.project import RunSummary, run
from wildsift.results.provenance import made_with
from wildsift.sift.default_judge import DefaultJudge
from wildsift.web import folders, recents
from wildsift.web.home import name_of
from wildsift.web.jobs import JobStatus
from wildsift.web.opened import OpenProject
from wildsift.web.parameters import Text
from wildsift.web.projects import address_of

MAX_SKIPPED_SHOWN = 200


@dataclass(frozen=True)
class Wanted:
    """What is None stays as the project has it. A `species_file` comes before `species`."""

    folder: str | None = None
    find: list[str] | None = None
    species: list[str] | None = None
    species_file: str | None = None
    replaces_import: bool = False


def run_routes(opened: OpenProject) -> APIRouter:
    routes = APIRouter()

    @routes.get("/run")
    def about() -> dict[str, Any]:
        cards = [Path(place.path) for place in folders.places() if place.is_card]
        source = opened.source
        known = {"is_on_card": bool(source and any(map(source.is_relative_to, cards)))}
        if not opened.has_catalog:
            new = {"held": source and folders.hint(source), "kin": source and _kin(source)}
            return known | new | {"find": [], "species": []}
        with open_catalog(opened.path) as catalog:
            return known | _described(catalog)

    @routes.post("/run")
    def start(wanted: Wanted) -> JobStatus:
        folder = Path(wanted.folder) if wanted.folder else opened.source
        if folder is None:
            raise ProjectError("This project has no folder of photos yet; choose one.")
        earlier_count = 0
        if opened.has_catalog:
            with open_catalog(opened.path) as catalog:
                earlier_count = files.count(catalog)
                if _is_imported(catalog) and not wanted.replaces_import:
                    raise ProjectError(
                        "A run would replace the imported results; start it on the Run screen."
                    )
        species = Path(wanted.species_file) if wanted.species_file else wanted.species
        job = partial(run, folder, wanted.find, species=species, project=opened.path)
        describe = partial(_summary, opened.path, earlier_count)
        return opened.jobs.start("run", "Sifting the photos", job, describe)

    @routes.post("/run/species")
    def listed(path: Text) -> list[str]:
        return read_species(Path(path))

    @routes.post("/run/names")
    def check(wanted: Wanted) -> dict[str, str]:
        """The `problem` for which a run would refuse these names, or a `note` on them."""
        choices, scientific_names = settings.NO_CHOICES, {}
        if opened.has_catalog:
            with open_catalog(opened.path) as catalog:
                choices = settings.NEXT_CHOICES.get(catalog)
                scientific_names = settings.LISTED_SCIENTIFIC_NAMES.get(catalog)
        if choices["model"]:  # only loading it would tell, as the run does before any work
            return {}
        if wanted.species_file:
            scientific_names = read_scientific_names(Path(wanted.species_file))
        elif wanted.species is not None:
            scientific_names = {}
        find = choices["find"] if wanted.find is None else wanted.find
        species = choices["species"] if wanted.species is None else wanted.species
        return _judged(find, species, scientific_names)

    return routes


def _kin(folder: Path) -> dict[str, str] | None:
    """The latest project whose folder lies around or inside `folder`."""
    for project in recents.listed().values():
        seen = glance(project)
        source = seen.source if seen and not seen.is_survey else None
        if source and (source in folder.parents or folder in source.parents):
            return {"name": name_of(project), "source": str(source), "address": address_of(project)}
    return None


def _judged(find: list[str], species: list[str], scientific: dict[str, str]) -> dict[str, str]:
    try:
        lacking = DefaultJudge(find, species, scientific_names=scientific).namer.lacking
    except WildsiftError as error:
        return {"problem": str(error)}
    if not lacking:
        return {}
    return {
        "note": f"The usual model cannot tell {', '.join(each.name for each in lacking)} from "
        f"other animals. Check the spelling: if it is right, a larger and slower model is "
        f"downloaded ({any_name.DOWNLOAD_SIZE})."
    }


def _is_imported(catalog: Catalog) -> bool:
    return models.name_of(catalog, settings.RUN_MODEL.get(catalog)) == IMPORTED_MODEL


def _described(catalog: Catalog) -> dict[str, Any]:
    choices, cameras = settings.NEXT_CHOICES.get(catalog), files.deployments(catalog)
    skipped = files.skipped(catalog)
    return {
        "find": choices["find"],
        "species": choices["species"],
        "file_count": sum(each["file_count"] for each in cameras),
        "camera_count": len({each["camera"] for each in cameras}),
        "is_imported": _is_imported(catalog),
        "made_with": made_with(catalog),
        "skipped": skipped[:MAX_SKIPPED_SHOWN],
        "skipped_count": len(skipped),
        "unreadable_count": sum(each.unreadable for each in skipped),
        "mismatches": mismatches(catalog),
        "clock_warnings": {
            each["camera"]: each["clock_warning"] for each in cameras if each["clock_warning"]
        },
    }


def _summary(project: Path, earlier_count: int, summary: RunSummary) -> dict[str, Any]:
    """Without the mismatches, which the page reads afresh, since saving the stations mends them."""
    with open_catalog(project) as catalog:
        standing, count = mismatches(catalog), files.count(catalog)
    return {
        "notes": [note for note in summary.notes if note not in standing],
        "files_read": summary.files_read,
        "files_added": max(count - earlier_count, 0),
        "statuses": summary.statuses,
    }
