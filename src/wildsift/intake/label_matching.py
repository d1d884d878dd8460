"""Find the catalog's files that a sheet's or a folder's labels mean."""

from dataclasses import replace
from pathlib import Path

from wildsift.catalog import files, identity, pictures
from wildsift.catalog.database import Catalog
from wildsift.errors import FormatError
from wildsift.formats.label_sources import labels_in
from wildsift.formats.labels import Matching
from wildsift.formats.traps.reading import read_collection
from wildsift.intake.grouping import stored_layout
from wildsift.intake.hashing import hash_files, hash_inherited
from wildsift.intake.ingest import source_folder
from wildsift.media.header import read_header
from wildsift.media.identity import read_hashes
from wildsift.parallel import ordered_map
from wildsift.progress import Progress, silent
from wildsift.records import Header, Label


def match_labels(catalog: Catalog, source: Path, progress: Progress = silent) -> Matching:
    """Those of `match_every_label` that a model can learn from, or be scored against."""
    return match_every_label(catalog, source, progress).as_truth()


def match_every_label(catalog: Catalog, source: Path, progress: Progress = silent) -> Matching:
    """The labels of a sheet or of class folders, under the paths of the catalog's files.

    Class folders outside the source folder hold copies, which are recognised by their pictures.
    """
    root = source_folder(catalog)
    if collection := read_collection(source):
        return collection.match(files.camera_times(catalog), root.name, identity.copies(catalog))[1]
    given = labels_in(source, None)
    if source.is_dir():
        place = source.resolve()
        in_project = place.is_relative_to(catalog.project.resolve()) and place != root
        if in_project or not place.is_relative_to(root):
            return replace(
                _match_content(catalog, source, given.labels, progress), notes=given.notes
            )
        below = place.relative_to(root)
        given.labels = [replace(each, file=(below / each.file).as_posix()) for each in given.labels]
    paths = (file.path for file in files.originals(catalog))
    try:
        matching = given.match(paths, root.name, identity.copies(catalog))
    except FormatError as refusal:
        if renamed := _notes_on_renames(catalog, [label.file for label in given.labels]):
            raise FormatError(f"No label could be matched to a file. {renamed[0]}") from refusal
        raise
    return replace(matching, notes=matching.notes + _notes_on_renames(catalog, matching.unmatched))


def _notes_on_renames(catalog: Catalog, unmatched: list[str]) -> list[str]:
    """Such rows are not followed, since the old name may be meant for a card that is to come."""
    rows = ["/" + row.replace("\\", "/").casefold() for row in unmatched]
    return [
        f"The folder {old} was renamed {new}; if the sheet means it, put in the new name."
        for old, new in stored_layout(catalog).renames
        if any(f"/{old.casefold()}/" in row for row in rows)
    ]


def _match_content(
    catalog: Catalog, folder: Path, given: list[Label], progress: Progress
) -> Matching:
    copies = [folder / label.file for label in given]
    headers = list(ordered_map(read_header, copies))
    _hash_possible_originals(catalog, copies, headers, progress)
    paths = {file.content_hash: file.path for file in files.originals(catalog)}
    readings = zip(given, headers, ordered_map(read_hashes, copies), strict=True)
    found, unmatched = [], []
    for done, (label, header, hashes) in enumerate(readings, 1):
        key = pictures.original_of(catalog, hashes, pictures.Description.of(label.file, header))
        if key and key in paths:
            found.append(replace(label, file=paths[key]))
        else:
            unmatched.append(label.file)
        progress("Matching", done, len(given))
    if not found:
        raise FormatError(
            f"No file in {folder} is a copy of one in {source_folder(catalog)};"
            " give a sheet of files and labels instead."
        )
    return Matching(list(dict.fromkeys(found)), unmatched, {})


def _hash_possible_originals(
    catalog: Catalog, copies: list[Path], headers: list[Header], progress: Progress
) -> None:
    """Read those of the project's files that look like one of the copies and lack an image hash."""
    sizes = {path.stat().st_size for path in copies}
    image_heads = {header.image_head_hash for header in headers}
    times = {header.camera_time.isoformat() for header in headers if header.camera_time}
    unread, inherited = [], []
    for file in identity.without_image_hash(catalog):
        if file.image_head_hash is None:
            if file.size_bytes in sizes or file.camera_time in times:
                inherited.append((file.id, file.path))
        elif file.image_head_hash in image_heads:
            unread.append((file.id, file.path))
    hash_inherited(catalog, source_folder(catalog), inherited, progress)
    hash_files(catalog, source_folder(catalog), unread, progress)
