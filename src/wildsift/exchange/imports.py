"""Bring other tools' labels, results and deployments into a project."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wildsift.catalog import (
    files,
    identity,
    imports,
    models,
    placements,
    settings,
)
from wildsift.catalog.database import CATALOG_FILE, Catalog, open_catalog
from wildsift.catalog.exports import IMPORTED_MODEL
from wildsift.catalog.species import SpeciesList
from wildsift.ecology.answers import mismatches
from wildsift.errors import FormatError, ProjectError
from wildsift.exchange.deployments import add_collection, store_sheet, zoned_rows
from wildsift.exchange.given_times import take_times
from wildsift.exchange.label_store import LabelImport, store_labels
from wildsift.exchange.returning import files_repeated, with_whole_records
from wildsift.formats.labels import Matching
from wildsift.formats.traps import dates
from wildsift.formats.traps.collection import Collection, Medium
from wildsift.formats.traps.deployments import read_deployments_with_notes
from wildsift.formats.traps.reading import read_collection
from wildsift.intake.grouping import regroup, stored_layout
from wildsift.intake.ingest import hash_labelled, source_folder
from wildsift.media.header import content_hash
from wildsift.media.scan import is_video
from wildsift.progress import Progress, silent
from wildsift.records import Found, Header
from wildsift.results.edited_events import remember_table
from wildsift.results.table import write_results


@dataclass(frozen=True)
class Imported:
    """`counts` is of files by verdict, or for deployments of rows by station."""

    format: str
    counts: Counter[str]
    notes: list[str]


def import_collection(
    collection: Collection,
    source: Path,
    project: Path,
    progress: Progress = silent,
    observer: str | None = None,
    preview: bool = False,
) -> LabelImport:
    """Store a tool's labels, and its deployments for the cameras that have none yet."""
    if not any(medium.observations or medium.rows for medium in collection.media):
        why = f" ({' '.join(collection.notes)})" if collection.notes else ""
        raise FormatError(f"{source} holds no labels by people{why}; label it there first.")
    if preview and not (project / CATALOG_FILE).exists():
        raise ProjectError(f"There is no project at {project} to preview this in; leave it out.")
    with _matched(collection, source, project, preview) as (catalog, root, media, matching):
        matching = with_whole_records(catalog, matching, media)
        hash_labelled(catalog, {*media, *matching.by_file()}, progress)
        matching.notes.append(f"Read as {collection.format}.")
        with catalog:
            catalog.execute("BEGIN IMMEDIATE")
            repeated = files_repeated(catalog, collection, media)
            matching = store_labels(catalog, matching, source.name, observer, preview, repeated)
            dated, notes = take_times(
                catalog,
                {path: each.taken_at for path, each in media.items() if each.taken_at},
                preview,
                check=not collection.is_from_wildsift,
            )
            matching.notes.extend(notes)
            if preview:
                return matching
            add_taxa(catalog, collection)
            for file in list(files.originals(catalog)):
                if (medium := media.get(file.path)) and file.content_hash and medium.rows:
                    imports.keep_rows(catalog, file.content_hash, medium.rows)
            if dated or collection.placements:
                add_collection(catalog, root, collection, media)
                undecided = settings.MISMATCHES.get(catalog)["undecided"]
                matching.notes.extend(f"Warning: {each}" for each in undecided)
            if collection.package:
                settings.PACKAGE.set(catalog, collection.package)
        if collection.format == "camtrapR" and source.is_file():
            remember_table(catalog, source)
        write_results(catalog, project)
    return matching


@contextmanager
def _matched(
    collection: Collection, source: Path, project: Path, preview: bool = False
) -> Iterator[tuple[Catalog, Path, dict[str, Medium], Matching]]:
    """The catalog, its folder, and each file's medium. A new project lists the records' files."""
    with open_catalog(project, job=True) as catalog:
        is_new = files.root(catalog) is None
        if is_new:
            media = _list(catalog, collection, source)
            given = [label for file, medium in media.items() for label in medium.labels_for(file)]
            matching = Matching(given, [], {})
            matching.notes.append(listed_note(project))
        root = source_folder(catalog)
        if not is_new:
            times = files.camera_times(catalog)
            media, matching = collection.match(times, root.name, identity.copies(catalog))
        with catalog:
            if settings.RUN_MODEL.get(catalog) is None and not preview:
                settings.RUN_MODEL.set(catalog, models.model_id(catalog, IMPORTED_MODEL, ""))
        matching.notes[:0] = collection.notes
        yield catalog, root, media, matching


def add_taxa(catalog: Catalog, collection: Collection) -> None:
    """A scientific name that the project has stays, as its user may have set it."""
    species = SpeciesList(catalog)
    taxa = {species.spelling(name): scientific for name, scientific in collection.taxa.items()}
    imports.add_taxa(catalog, taxa | species.scientific_names)


def _list(catalog: Catalog, collection: Collection, source: Path) -> dict[str, Medium]:
    """Store files that are known only by name, each in a folder named for its deployment."""
    media = {}
    short = collection.short_names()
    for medium in collection.media:
        path = medium.file.replace("\\", "/")
        if medium.deployment and not path.startswith(f"{medium.deployment}/"):
            path = f"{medium.deployment}/{short[medium.file].replace('/', '_')}"
        media[path] = medium
    with catalog:
        files.set_root(catalog, source.resolve())
        for path, medium in media.items():
            list_file(catalog, path, medium)
        finish_listing(catalog, source)
    return media


def list_file(catalog: Catalog, path: str, medium: Medium) -> int:
    """Store a file that is known only by name, and return its id."""
    time = medium.taken_at and medium.taken_at.replace(tzinfo=None)
    # Boxes are stored in pixels, so a file of unknown size is taken as one pixel.
    header = Header(content_hash(path.encode()), *(medium.size_wh or (1, 1)), time)
    return files.add(catalog, Found(path, is_video(path), 1, 0), header)


def finish_listing(catalog: Catalog, source: Path) -> None:
    imports.hash_listed(catalog)
    regroup(catalog, source.resolve().name, stored_layout(catalog))
    settings.LISTED_ONLY.set(catalog, True)


def listed_note(project: Path) -> str:
    return (
        f"There was no project at {project}, so one was made from these records alone. "
        "To attach them to photos, import into a project made by `wildsift run`."
    )


def import_deployments(
    source: Path | str,
    project: Path | str = "wildsift-project",
    time_zone: str | None = None,
    crs: str | None = None,
) -> Imported:
    """Store stations, with their positions and covariates, and cameras' dates and clocks.

    A camera's rows replace its earlier ones, but a row without dates only adds to them.
    `time_zone` is for the rows that name none, and `crs` for eastings and northings without a zone.
    The notes name whatever the sheet and the files disagree on.
    """
    source, project = Path(source), Path(project)
    try:
        dates.zone(time_zone or "UTC")
    except ValueError as error:
        raise FormatError(
            f"The time zone '{time_zone}' is unknown; write it like Europe/Zagreb or +01:00."
        ) from error
    is_package = source.is_dir() or source.suffix.lower() in (".json", ".zip")
    collection = read_collection(source) if is_package else None
    if collection:
        rows, notes = collection.placements, list[str]()
    else:
        rows, notes = read_deployments_with_notes(source, time_zone, crs)
    if not rows:
        raise FormatError(f"{source} lists no deployments; give a sheet with a row a camera.")
    with _opened(collection, source, project) as (catalog, root, media):
        with catalog:
            if collection:
                add_taxa(catalog, collection)
                rows = zoned_rows(catalog, root, collection, media, time_zone)
            sheet, merged = store_sheet(catalog, root, rows, source)
        write_results(catalog, project)
        deployments = placements.stations(catalog).deployments
        warnings = mismatches(catalog)
    counts = Counter(each.station for each in deployments if each.listed and each.sheet == sheet)
    return Imported(
        collection.format if collection else "a sheet", counts, notes + merged + warnings
    )


@contextmanager
def _opened(
    collection: Collection | None, source: Path, project: Path
) -> Iterator[tuple[Catalog, Path, dict[str, Medium]]]:
    if collection:
        with _matched(collection, source, project) as (catalog, root, media, _):
            yield catalog, root, media
        return
    with open_catalog(project) as catalog:
        folder = source_folder(catalog)
    with open_catalog(project, job=True) as catalog:
        yield catalog, folder, {}
