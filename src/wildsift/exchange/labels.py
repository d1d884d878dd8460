"""Bring people's labels into a project."""

from pathlib import Path

from wildsift.catalog.database import open_catalog
from wildsift.errors import FormatError
from wildsift.exchange.camera_folders import check_are_classes
from wildsift.exchange.given_times import take_times
from wildsift.exchange.identifications import with_species
from wildsift.exchange.imports import import_collection
from wildsift.exchange.label_store import LabelImport, store_labels
from wildsift.formats.class_folders import read_class_folders
from wildsift.formats.traps import folder_manifest, tags
from wildsift.formats.traps.collection import Collection
from wildsift.formats.traps.reading import read_collection
from wildsift.intake.grouping import regroup, stored_layout
from wildsift.intake.ingest import hash_labelled, source_folder
from wildsift.intake.label_matching import match_every_label
from wildsift.progress import Progress, silent
from wildsift.results.table import write_results


def import_labels(
    source: Path | str,
    project: Path | str = "wildsift-project",
    progress: Progress = silent,
    *,
    tag_group: str | None = None,
    observer: str | None = None,
    preview: bool = False,
    folders: bool = False,
) -> LabelImport:
    """Store the labels of a sheet, class folders or another tool, and update `results.csv`.

    They replace what the same observer said of the files that they name; other files keep theirs.
    `observer` is for rows that name none, and a `preview` stores nothing. A folder whose photos
    have tags below `tag_group`, by default Species, gives those tags. Otherwise its subfolders are
    classes, and refused if they look like cameras; `folders` says that they are classes.
    """
    source, project = Path(source), Path(project)
    if folders and (tag_group or not source.is_dir()):
        raise FormatError("--folders is for a folder of classes; leave it out, or else --tags.")
    collection = None if folders else read_collection(source)
    if collection is None and source.is_dir():
        if not folders:
            collection = _tagged(source, project, tag_group)
    elif tag_group:
        raise FormatError(f"{source} is not a folder of photos; leave out --tags.")
    if collection:
        return import_collection(collection, source, project, progress, observer, preview)
    with open_catalog(project) as catalog:
        matching = with_species(catalog, match_every_label(catalog, source, progress))
        hash_labelled(catalog, matching.by_file(), progress)
        with catalog:
            imported = store_labels(catalog, matching, source.name, observer, preview)
            dated, notes = take_times(catalog, matching.times, preview)
            imported.notes.extend(notes)
            if dated and not preview:
                regroup(catalog, source_folder(catalog).name, stored_layout(catalog))
        if not preview:
            write_results(catalog, project)
    return imported


def _tagged(folder: Path, project: Path, group: str | None) -> Collection | None:
    """The tags of a folder's photos; None if its subfolders are to be read as classes instead."""
    with open_catalog(project) as catalog:
        root = source_folder(catalog)
    if group is None and folder_manifest.export_holding(folder):
        return None
    tagged, other_groups = tags.read(folder, group or tags.DEFAULT_GROUP)
    if tagged.media:
        if folder.resolve().is_relative_to(root):
            below = folder.resolve().relative_to(root)
            for medium in tagged.media:
                medium.file = (below / medium.file).as_posix()
        return tagged
    by_folder = [] if group else read_class_folders(folder).labels
    if by_folder:
        check_are_classes(folder, by_folder, other_groups, folder.resolve().is_relative_to(root))
    elif group or other_groups:
        raise FormatError(
            f"No photo in {folder} has a tag below {group or tags.DEFAULT_GROUP}; name the group"
            f" of the species with --tags. The tag groups found are: "
            f"{', '.join(other_groups) or 'none'}."
        )
    return None
