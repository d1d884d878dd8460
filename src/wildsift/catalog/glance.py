"""What a list of projects says of each, read at once from any format and without upgrading it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from wildsift.catalog import files, settings
from wildsift.catalog.database import CATALOG_FILE, connect, is_project

SAMPLED_FILES = 50


class Glance(NamedTuple):
    """`sample` has the path and size of files from all over the project."""

    source: Path | None
    file_count: int
    is_survey: bool
    sample: list[tuple[str, int]]


def glance(project: Path) -> Glance | None:
    """None if there is no project there that can be read."""
    if not is_project(project):
        return None
    of_surveys = (
        settings.SURVEY_MODELS,
        settings.SURVEY_SEARCH,
        settings.SURVEY_STARTED,
        settings.SURVEY_ANNOTATIONS,
    )
    try:
        with closing(connect(project / CATALOG_FILE)) as catalog:
            count = catalog.execute("SELECT count(*) FROM files WHERE NOT missing").fetchone()[0]
            sample = catalog.execute(
                "SELECT path, size_bytes FROM files WHERE NOT missing AND id % ? = 0",
                (count // SAMPLED_FILES + 1,),
            ).fetchall()
            stored = {name for (name,) in catalog.execute("SELECT name FROM settings")}
            is_survey = any(each.name in stored for each in of_surveys)
            return Glance(files.root(catalog), count, is_survey, sample)
    except sqlite3.Error:
        return None
