"""Whether a folder is the project's own, wherever it now is and however its files were edited."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wildsift.catalog import files, identity, pictures
from wildsift.catalog.database import Catalog
from wildsift.errors import UnrelatedFolderError
from wildsift.media.header import read_header
from wildsift.media.identity import read_hashes
from wildsift.media.scan import why_unreadable
from wildsift.records import Found, Header

SAMPLED_FILES = 200  # of each kind: a few seconds on a slow drive, before a refusal


def refuse_unrelated(
    catalog: Catalog, folder: Path, found: list[Found], stored: dict[str, files.Stamp]
) -> None:
    """Raise `UnrelatedFolderError` unless the folder holds one of the project's pictures."""
    if not any(stamp.size_bytes and stamp.modified_ns != -1 for stamp in stored.values()):
        return
    found = [each for each in found if each.size_bytes]
    if holds_stored_file(catalog, folder, found, stored):
        return
    if any(_is_known_picture(catalog, folder, each) for each in _sample(found, stored)):
        return
    raise UnrelatedFolderError(
        f"{folder} holds none of the files that this project has from {files.root(catalog)}; "
        "give it a project of its own with --project."
    )


def holds_stored_file(
    catalog: Catalog, folder: Path, found: list[Found], stored: dict[str, files.Stamp]
) -> bool:
    """Whether any of the files that were found is one of the project's, unaltered."""
    found = [each for each in found if each.size_bytes]
    if not found:
        return False
    by_size: dict[int, list[int]] = {}
    for stamp in stored.values():
        by_size.setdefault(stamp.size_bytes, []).append(stamp.id)
    for each in found:
        twins = by_size.get(each.size_bytes, [])
        header = _header(folder, each) if twins else None
        if header and any(
            identity.stored(catalog, twin).head_hash == header.head_hash for twin in twins
        ):
            return True
    return False


def _sample(found: list[Found], stored: dict[str, files.Stamp]) -> Iterator[Found]:
    """Files spread over those with a known path, those with a known name, and the others."""
    names = {path.rpartition("/")[2] for path in stored}
    same_path, same_name, others = [], [], []
    for each in found:
        if each.path in stored:
            same_path.append(each)
        elif each.path.rpartition("/")[2] in names:
            same_name.append(each)
        else:
            others.append(each)
    for kind in (same_path, same_name, others):
        yield from kind[:: len(kind) // SAMPLED_FILES + 1]


def _is_known_picture(catalog: Catalog, folder: Path, found: Found) -> bool:
    header = _header(folder, found)
    if header is None:
        return False
    if pictures.could_be_known(catalog, pictures.Description.of(found.path, header)):
        return True
    keys = identity.keys_with_image_head(catalog, header.image_head_hash)
    if None in keys:  # That file was never read whole, so nothing more can be compared.
        return True
    with suppress(OSError):
        return bool(keys) and pictures.has_image(catalog, read_hashes(folder / found.path))
    return False


def _header(folder: Path, found: Found) -> Header | None:
    try:
        return read_header(folder / found.path)
    except OSError as error:
        why_unreadable(folder, found.path, error)  # stops the job if it has vanished
        return None
