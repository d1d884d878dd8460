"""Read the segments of a JPEG file that come before its picture data."""

import struct
from dataclasses import dataclass
from typing import BinaryIO

SIGNATURE = b"\xff\xd8\xff"

_START_OF_SCAN, _APP1 = 0xDA, 0xE1
_START_OF_FRAME = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MAX_STEPS = 10_000


@dataclass(frozen=True, slots=True)
class JpegLayout:
    """The size as stored, before any turning. What a damaged file does not reach is zero."""

    width_px: int
    height_px: int
    exif: bytes
    scan_offset: int


def read_layout(file: BinaryIO) -> JpegLayout:
    """Step from segment to segment, reading only the size and the EXIF block."""
    width = height = 0
    exif = b""
    offset = 2
    for _ in range(_MAX_STEPS):
        file.seek(offset)
        start = file.read(10)
        if len(start) < 10:
            break
        lead, marker, length = struct.unpack_from(">BBH", start)
        if lead != 0xFF or marker in (0, 0xFF):  # Cameras leave padding between segments.
            offset += 1
            continue
        if marker == _START_OF_SCAN:
            return JpegLayout(width, height, exif, offset)
        if marker in _START_OF_FRAME:
            height, width = struct.unpack_from(">HH", start, 5)
        elif marker == _APP1 and not exif and start[4:9] == b"Exif\0":
            exif = file.read(max(length - 8, 0))
        offset += 2 + length
    return JpegLayout(width, height, exif, 0)
