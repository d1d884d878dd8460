"""Write a project out for other tools."""

from pathlib import Path

from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.errors import FormatError, WildsiftError
from wildsift.exchange.destinations import check_destination
from wildsift.exchange.export_job import Description, Exported, ExportJob, Publication
from wildsift.exchange.writers import WRITERS
from wildsift.progress import Progress, silent
from wildsift.results.table import judged_root


def export(
    format: str,
    out: Path | str,
    project: Path | str = "wildsift-project",
    *,
    publication: Publication | None = None,
    description: Description | None = None,
    skip_undated: bool = False,
    link: bool = False,
    preview: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Write the project in one of the formats of `WRITERS`.

    An export that lacks something mandatory raises `FormatError` naming all of it, and writes
    nothing. For `folders`, `link` makes links for copies, and `preview` only counts. A file at
    `out` is replaced only if it is an earlier export.
    """
    project, out, format = Path(project), Path(out), format.lower()
    publication, description = publication or Publication(), description or Description()
    if format not in WRITERS:
        raise FormatError(f"'{format}' cannot be exported; choose from {', '.join(WRITERS)}.")
    writer = WRITERS[format]
    if (link or preview) and not writer.copies_media:
        raise WildsiftError("--link and --preview are for --format folders; leave them out.")
    if publication.detector and not publication.publish:
        raise WildsiftError("--detector checks for people before publication; add --publish.")
    with open_catalog(project) as catalog:
        root, model = judged_root(catalog, project)
        check_destination(catalog, out, writer.suffixes, root)
        job = ExportJob(
            format=format,
            catalog=catalog,
            root=root,
            model=model,
            done=Exported(out),
            publication=publication,
            description=description,
            skip_undated=skip_undated,
            link=link,
            preview=preview,
            progress=progress,
        )
        _ = job.grids  # A mistaken --sensitive or --taxa is refused whatever the format.
        writer.write(job)
        job.done.notes += job.sensitive.notes(len(job.grids))
        if not preview:
            job.sensitive.remember(catalog)
            with catalog:
                if format == "deployments":
                    milestones.note(catalog, Milestone.STATIONS_SHEET, out)
                elif format != "labels":  # that sheet is for coming back
                    milestones.note(catalog, Milestone.EXPORT)
    return job.done
