"""Open a folder of aerial frames that has no detector and no labels yet."""

from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog import files, settings, surveys
from wildsift.errors import SourceError
from wildsift.intake.ingest import ingested
from wildsift.names import check_name
from wildsift.progress import Progress, counted, silent
from wildsift.survey import mosaics


def start_survey(
    images: Path, project: Path, progress: Progress = silent, *, classes: Sequence[str] = ()
) -> tuple[int, list[str]]:
    """List the frames in the project for review to show. Returns their number, and notes.

    Review offers the `classes` before any animal is marked.
    """
    named = [check_name(" ".join(name.split())) for name in classes if name.strip()]
    with ingested(images, project, progress, may_be_part=False, mosaics=True) as catalog:
        mosaics.prepare(catalog, images)
        photos = list(surveys.photos(catalog))
        unreadable = [row["path"] for row in photos if not row["width_px"]]
        if len(unreadable) == len(photos):
            raise SourceError(f"{images} holds no photo that can be read; give a folder of frames.")
        with catalog:
            settings.SURVEY_STARTED.set(catalog, True)
            if named:
                settings.SURVEY_CLASSES.set(catalog, named)
        skipped = [each.path for each in files.skipped(catalog) if each.unreadable]
    notes = counted(unreadable + skipped, "Unreadable files and folders, left out")
    return len(photos) - len(unreadable), notes
