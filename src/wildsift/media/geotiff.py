"""Tell an orthomosaic from a photo by its first tags, which needs no rasterio."""

import errno
import io
import struct
from pathlib import Path
from typing import BinaryIO

from wildsift.media.stills import MAX_PIXELS

TIFF_SUFFIXES = (".tif", ".tiff")

_WIDTH, _HEIGHT, _BITS, _BANDS = 256, 257, 258, 277
_PLACING_TAGS = {33922, 34264}  # GeoTIFF's ModelTiepoint and ModelTransformation.
_WORLD_FILES = (".tfw", ".TFW", ".tifw", ".wld")
_INTEGERS = {3: "H", 4: "I", 16: "Q"}  # TIFF's SHORT, LONG and LONG8.
_MAX_TAGS = 4096


def tiff_size(file: BinaryIO) -> tuple[int, int] | None:
    """The width and height of any TIFF, also of those that Pillow does not open."""
    tags = _first_tags(file)
    size_wh = tags.get(_WIDTH, 0), tags.get(_HEIGHT, 0)
    return size_wh if all(0 < side < 2**31 for side in size_wh) else None


def mosaic_size(path: Path) -> tuple[int, int] | None:
    """The width and height of a TIFF that has coordinates, or is too large to decode whole.

    None for any other file. Only the drive's `OSError` is raised.
    """
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return None
    with path.open("rb") as file:
        tags, size_wh = _first_tags(file), tiff_size(file)
    if size_wh is None:
        return None
    width, height = size_wh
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


def is_deep_colour(data: bytes) -> bool:
    """Whether content is a TIFF of a photo's size, with three bands or more of over 8 bits."""
    tags = _first_tags(io.BytesIO(data))
    pixels = tags.get(_WIDTH, 0) * tags.get(_HEIGHT, 0)
    return tags.get(_BANDS, 1) >= 3 and tags.get(_BITS, 8) > 8 and pixels <= MAX_PIXELS


def _first_tags(file: BinaryIO) -> dict[int, int]:
    """No tags, for a file that is damaged or no TIFF."""
    try:
        return _read_tags(file)
    except (struct.error, ValueError, OverflowError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        return {}


def _read_tags(file: BinaryIO) -> dict[int, int]:
    """The tags of the first image, each with its first value if that is an integer, or else 0.

    Pillow would load every tile's offset, and cannot read a big-endian BigTIFF.
    """
    file.seek(0)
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
    tags = {}
    for tag, kind, values, content in entry.iter_unpack(
        file.read(min(entries, _MAX_TAGS) * entry.size)
    ):
        tags[tag] = 0
        if kind in _INTEGERS and tag in (_WIDTH, _HEIGHT, _BITS, _BANDS):
            value = struct.Struct(order + _INTEGERS[kind])
            if values * value.size > len(content):  # The values lie elsewhere, and this says where.
                file.seek(int.from_bytes(content, "little" if order == "<" else "big"))
                content = file.read(value.size)
            tags[tag] = value.unpack_from(content)[0]
    return tags
