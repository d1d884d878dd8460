"""Which project a folder of pictures has, and where a new one goes."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from wildsift.catalog import files
from wildsift.catalog.database import open_catalog
from wildsift.catalog.glance import Glance, glance
from wildsift.errors import ProjectError, UnrelatedFolderError
from wildsift.intake.kinship import refuse_unrelated
from wildsift.media.cameras import camera_folder
from wildsift.media.scan import scan
from wildsift.records import Found

COMMANDS_PROJECT = "wildsift-project"


def projects_folder() -> Path:
    """Not in Documents, which is often synchronised: that can damage a catalog that is in use."""
    return Path.home() / "wildsift-projects"


def project_of(folder: Path, is_survey: bool, known: Iterable[Path]) -> Path | None:
    """The first project with these pictures, among those `known` and in the usual places.

    A path alone does not tell: the next memory card has the same, and a drive may get another.
    """
    usual = [place / COMMANDS_PROJECT for place in (folder, folder.parent)]
    with suppress(OSError):
        usual += projects_folder().iterdir()
    for project in dict.fromkeys([*known, *usual]):
        seen = glance(project)
        if seen and seen.source and seen.is_survey == is_survey and _is_of(folder, project, seen):
            return project
    return None


def _is_of(folder: Path, project: Path, seen: Glance) -> bool:
    assert seen.source is not None
    is_same_path = seen.source == folder
    if not is_same_path and os.path.exists(seen.source):  # noqa: PTH110, as it never raises
        return False
    alike = sum(_size(folder / path) == size for path, size in seen.sample)
    if alike > len(seen.sample) / 2:
        return is_same_path or _holds_its_pictures(folder, project)
    return is_same_path and _holds_its_pictures(folder, project)


def _size(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_size
    return None


def _holds_its_pictures(folder: Path, project: Path) -> bool:
    """What `run` would decide. It lists the whole folder."""
    found = [each for each in scan(folder, exclude=project) if isinstance(each, Found)]
    try:
        with open_catalog(project) as catalog:
            refuse_unrelated(catalog, folder, found, files.stamps(catalog))
    except UnrelatedFolderError:
        return False
    return True


def new_place(folder: Path, inside: Path | None, taken: Collection[Path]) -> Path:
    """A path that nothing has yet, named after `folder`, and by default in `projects_folder`."""
    parent = (inside or projects_folder()).resolve()
    if parent.is_relative_to(folder):
        remedy = "a place outside it" if inside else "the folder that holds only the study's photos"
        raise ProjectError(
            f"The project would lie inside {folder}, which wildsift never writes to; "
            f"choose {remedy}."
        )
    below_drive = "/".join(folder.parts[1:])
    name = camera_folder(f"{below_drive}/").rpartition("/")[2].strip(". ") or "Card"
    places = (parent / (f"{name} {number}" if number > 1 else name) for number in count(1))
    return next(each for each in places if each not in taken and not os.path.lexists(each))
