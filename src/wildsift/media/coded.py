"""Where a file keeps its coded image data: the bytes that no edit of metadata touches."""

import errno
import struct
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple, cast

import numpy as np
from PIL import TiffImagePlugin

from wildsift.media import jpeg
from wildsift.media.stills import open_image

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_IMAGE_CHUNKS = (b"IHDR", b"PLTE", b"IDAT")
_WEBP_IMAGE_CHUNKS = (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"pnot")
ASF_HEADER = uuid.UUID("75B22630-668E-11CF-A6D9-00AA0062CE6C").bytes_le
_ASF_DATA = uuid.UUID("75B22636-668E-11CF-A6D9-00AA0062CE6C").bytes_le
_ASF_PACKETS_OFFSET = 50  # past the data object's own name, size, file id and packet count
_MAX_PARTS = 200_000  # a PNG of the largest size read, in the usual chunks of 8 kB, has 122,000
_MAX_VIDEO_METADATA_BYTES = 1_000_000


class Span(NamedTuple):
    start: int
    end: int


class Coded(NamedTuple):
    """`spans` lie within the file. `shape` is what else it takes to tell two images apart."""

    spans: Iterable[Span]
    shape: str = ""


def find_coded(file: BinaryIO, size: int, most_bytes: int | None = None) -> Coded:
    """A file's coded data, or the whole file if none is found. Only the drive's errors are raised.

    `size` is the file's, in bytes: seeking to its end would throw away what has been read ahead.
    With `most_bytes`, the spans are right only up to that much data, and little is read.
    """
    found = _by_format(file, size, most_bytes)
    within = (Span(start, min(end, size)) for start, end in found.spans)
    spans = (span for span in within if 0 <= span.start < span.end)
    if (first := next(spans, None)) is None:
        return Coded([Span(0, size)])
    return Coded(chain([first], spans), found.shape)


def _by_format(file: BinaryIO, size: int, most_bytes: int | None) -> Coded:
    start = _read_at(file, 0, 16)
    if start.startswith(jpeg.SIGNATURE):
        return _jpeg(file, most_bytes)
    if start.startswith(_PNG_SIGNATURE):
        return Coded(_png(file))
    if start.startswith(_TIFF_SIGNATURES):
        return _tiff(file, size)
    if start[:4] == b"RIFF" and start[8:12] == b"WEBP":
        chunks = riff_chunks(file, Span(12, size))
        return Coded(span for kind, span in chunks if kind in _WEBP_IMAGE_CHUNKS)
    if start[:4] == b"RIFF":
        return _video(_avi(file, size), size)
    if start[4:8] in _MP4_FIRST_BOXES:
        return _video(_mp4(file, size), size)
    if start == ASF_HEADER:
        return _video(_asf(file, size), size)
    return Coded([])


def _jpeg(file: BinaryIO, most_bytes: int | None) -> Coded:
    """From the first scan to the end marker. Editors may regroup the tables that come before."""
    layout = jpeg.read_layout(file)
    if not layout.scan_offset:
        return Coded([])
    # One byte more shows an end marker that begins in the last byte wanted.
    scan = _read_at(file, layout.scan_offset, -1 if most_bytes is None else most_bytes + 1)
    # This is several times as fast as `bytes.find`, and lets other threads run.
    values = np.frombuffer(scan, np.uint8)
    leads = np.flatnonzero(values[:-1] == 0xFF)
    end_markers = leads[values[leads + 1] == 0xD9]
    length = int(end_markers[0]) if len(end_markers) else len(scan)
    span = Span(layout.scan_offset, layout.scan_offset + length)
    return Coded([span], f"{layout.width_px}x{layout.height_px}")


def _png(file: BinaryIO) -> Iterator[Span]:
    offset = len(_PNG_SIGNATURE)
    for _ in range(_MAX_PARTS):
        start = _read_at(file, offset, 8)
        if len(start) < 8:
            return
        length, kind = struct.unpack(">I4s", start)
        if kind == b"IEND":
            return
        if kind in _PNG_IMAGE_CHUNKS:
            yield Span(offset + 8, offset + 8 + length)
        offset += length + 12  # with its length, kind and checksum


def _tiff(file: BinaryIO, size: int) -> Coded:
    """The strips or tiles of the first image, which is the one that is decoded."""
    file.seek(0)
    try:
        tags = cast(TiffImagePlugin.TiffImageFile, open_image(file)).tag_v2
        if TiffImagePlugin.STRIPOFFSETS in tags:
            starts = tags[TiffImagePlugin.STRIPOFFSETS]
            lengths = tags[TiffImagePlugin.STRIPBYTECOUNTS]
        else:
            starts = tags[TiffImagePlugin.TILEOFFSETS]
            lengths = tags[TiffImagePlugin.TILEBYTECOUNTS]
        spans = [
            Span(int(start), int(start) + int(length))
            for start, length in zip(starts, lengths, strict=True)
        ]
        shape = f"{tags[TiffImagePlugin.IMAGEWIDTH]}x{tags[TiffImagePlugin.IMAGELENGTH]}"
    except Exception as error:  # Pillow's readers raise many types on damaged content.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        return Coded([])
    if sum(max(end - start, 0) for start, end in spans) > size:
        return Coded([])  # Strips that overlap could take without end to read.
    return Coded(spans, shape)


def _video(found: Iterable[Span], size: int) -> Coded:
    """A camera that lost power leaves lengths that cover almost none of what it recorded."""
    spans = list(found)
    coded_bytes = sum(end - start for start, end in spans)
    if size - coded_bytes > max(10 * coded_bytes, _MAX_VIDEO_METADATA_BYTES):
        return Coded([])
    return Coded(spans)


def riff_chunks(file: BinaryIO, within: Span) -> Iterator[tuple[bytes, Span]]:
    """The kind and content of each chunk."""
    offset = within.start
    for _ in range(_MAX_PARTS):
        start = _read_at(file, offset, 8)
        if len(start) < 8 or offset + 8 > within.end:
            return
        kind, length = struct.unpack("<4sI", start)
        if not kind[:1].isalnum():
            return
        yield kind, Span(offset + 8, offset + 8 + length)
        offset += 8 + length + length % 2


def _avi(file: BinaryIO, size: int) -> Iterator[Span]:
    """The list named `movi` of each part: a long clip has several."""
    for part_kind, part in riff_chunks(file, Span(0, size)):
        if part_kind != b"RIFF":
            return
        for kind, (start, end) in riff_chunks(file, Span(part.start + 4, part.end)):
            if kind == b"LIST" and _read_at(file, start, 4) == b"movi":
                yield Span(start + 4, end)
                break


def _mp4(file: BinaryIO, size: int) -> Iterator[Span]:
    """The `mdat` boxes of an MP4 or QuickTime file."""
    offset = 0
    for _ in range(_MAX_PARTS):
        if offset + 16 > size:
            return
        start = _read_at(file, offset, 16).ljust(16, b"\0")
        length, kind, long_length = struct.unpack(">I4sQ", start)
        content_offset = 8
        if length == 1:
            length, content_offset = long_length, 16
        elif length == 0:  # The box runs to the end of the file.
            length = size - offset
        if length < content_offset:
            return
        if kind == b"mdat":
            yield Span(offset + content_offset, offset + length)
        offset += length


def _asf(file: BinaryIO, size: int) -> Iterator[Span]:
    """The packets of the data object, which follows the header object."""
    offset = int.from_bytes(_read_at(file, 16, 8), "little")
    if offset < size and _read_at(file, offset, 16) == _ASF_DATA:
        length = int.from_bytes(file.read(8), "little")
        yield Span(offset + _ASF_PACKETS_OFFSET, offset + length if length else size)


def _read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)
