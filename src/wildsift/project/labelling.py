"""Bring people's labels into a project."""

from dataclasses import replace
from pathlib import Path

from wildsift.catalog import files, identity, labels
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import FormatError
from wildsift.formats.labels import Matching, labels_in, match_files
from wildsift.formats.traps import tags
from wildsift.formats.traps.collection import Collection
from wildsift.formats.traps.reading import read_collection
from wildsift.media.header import hash_file
from wildsift.parallel import ordered_map
from wildsift.progress import Progress, silent
from wildsift.project.importing import import_collection
from wildsift.project.ingest import hash_files, hash_labelled, source_folder
from wildsift.project.results import write_results
from wildsift.records import Label


def import_labels(
    source: Path, project: Path, progress: Progress = silent, *, tag_group: str | None = None
) -> Matching:
    """Store the labels of a sheet, class folders or another tool, and update `results.csv`.

    They replace the earlier labels of the files that they name; other files keep theirs. A folder
    whose photos have tags below `tag_group`, by default Species, gives those tags.
    """
    collection = read_collection(source)
    if collection is None and source.is_dir():
        tagged = tags.read(source, tag_group or tags.DEFAULT_GROUP)
        if tagged.media or tag_group:
            return import_collection(
                _below_root(tagged, source, project), source, project, progress
            )
    if tag_group:
        raise FormatError(f"{source} is not a folder of photos; leave out --tags.")
    if collection:
        return import_collection(collection, source, project, progress)
    with open_catalog(project) as catalog:
        matching = match_labels(catalog, source, progress)
        by_file = matching.by_file()
        hash_labelled(catalog, by_file, progress)
        with catalog:
            for file in list(files.originals(catalog)):
                if file.content_hash and file.path in by_file:
                    labels.set_labels(catalog, file.content_hash, by_file[file.path], source.name)
        write_results(catalog, project)
    return matching


def match_labels(catalog: Catalog, source: Path, progress: Progress = silent) -> Matching:
    """The labels of a sheet or of class folders, under the paths of the catalog's files.

    Class folders outside the source folder hold copies, which are recognised by their content.
    """
    root = source_folder(catalog)
    if collection := read_collection(source):
        return collection.match(files.camera_times(catalog), root.name, identity.copies(catalog))[1]
    given = labels_in(source, None)
    if source.is_dir():
        if not source.resolve().is_relative_to(root):
            return _match_content(catalog, source, given, progress)
        below = source.resolve().relative_to(root)
        given = [replace(label, file=(below / label.file).as_posix()) for label in given]
    paths = (file.path for file in files.originals(catalog))
    return match_files(given, paths, root_name=root.name, copies=identity.copies(catalog))


def _below_root(tagged: Collection, folder: Path, project: Path) -> Collection:
    with open_catalog(project) as catalog:
        root, folder = source_folder(catalog), folder.resolve()
    for medium in tagged.media if folder.is_relative_to(root) else ():
        medium.file = (folder.relative_to(root) / medium.file).as_posix()
    return tagged


def _match_content(
    catalog: Catalog, folder: Path, given: list[Label], progress: Progress
) -> Matching:
    sizes = {(folder / label.file).stat().st_size for label in given}
    unread = [row[:2] for row in identity.unhashed_sizes(catalog) if row[2] in sizes]
    hash_files(catalog, source_folder(catalog), unread, progress)
    paths = {file.content_hash: file.path for file in files.originals(catalog)}
    hashes = ordered_map(hash_file, (folder / label.file for label in given))
    found, unmatched = [], []
    for done, (label, content_hash) in enumerate(zip(given, hashes, strict=True), 1):
        if content_hash in paths:
            found.append(replace(label, file=paths[content_hash]))
        else:
            unmatched.append(label.file)
        progress("Matching", done, len(given))
    if not found:
        raise FormatError(
            f"No file in {folder} is an unaltered copy of one in {source_folder(catalog)};"
            " give a sheet of files and labels instead."
        )
    return Matching(list(dict.fromkeys(found)), unmatched, {})
