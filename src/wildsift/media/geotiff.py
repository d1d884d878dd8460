"""Tell an orthomosaic from a photo by its first tags, which needs no rasterio."""

import errno
import struct
from pathlib import Path
from typing import BinaryIO

from wildsift.media.stills import MAX_PIXELS

TIFF_SUFFIXES = (".tif", ".tiff")

_WIDTH, _HEIGHT = 256, 257
_PLACING_TAGS = {33922, 34264}  # GeoTIFF's ModelTiepoint and ModelTransformation.
_WORLD_FILES = (".tfw", ".TFW", ".tifw", ".wld")
_INTEGERS = {3: "H", 4: "I", 16: "Q"}  # TIFF's SHORT, LONG and LONG8.
_MAX_TAGS = 4096


def mosaic_size(path: Path) -> tuple[int, int] | None:
    """The width and height of a TIFF that has coordinates, or is too large to decode whole.

    None for any other file. Only the drive's `OSError` is raised.
    """
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return None
    with path.open("rb") as file:
        try:
            tags = _first_tags(file)
        except (struct.error, ValueError, OverflowError, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                raise
            return None
    width, height = tags.get(_WIDTH), tags.get(_HEIGHT)
    if not (width and height and max(width, height) < 2**31):
        return None
    has_world_file = any(path.with_suffix(suffix).is_file() for suffix in _WORLD_FILES)
    if tags.keys() & _PLACING_TAGS or has_world_file or width * height > MAX_PIXELS:
        return width, height
    return None


def is_mosaic(path: Path) -> bool:
    """Whether a file is to be read by windows. One that the drive refuses is not."""
    try:
        return mosaic_size(path) is not None
    except OSError:
        return False


def _first_tags(file: BinaryIO) -> dict[int, int | None]:
    """The tags of the first image, with the value of those that hold one integer.

    Pillow would load every tile's offset, and cannot read a big-endian BigTIFF.
    """
    head = file.read(16)
    if head[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return {}
    order = "<" if head.startswith(b"II") else ">"
    is_big = b"+" in head[:4]
    start, count, entry = (
        struct.Struct(order + layout)
        for layout in (("8xQ", "Q", "HHQ8s") if is_big else ("4xI", "H", "HHI4s"))
    )
    file.seek(start.unpack_from(head)[0])
    (entries,) = count.unpack(file.read(count.size))
    tags: dict[int, int | None] = {}
    for _ in range(min(entries, _MAX_TAGS)):
        tag, kind, values, content = entry.unpack(file.read(entry.size))
        is_integer = kind in _INTEGERS and values == 1
        tags[tag] = struct.unpack_from(order + _INTEGERS[kind], content)[0] if is_integer else None
    return tags
