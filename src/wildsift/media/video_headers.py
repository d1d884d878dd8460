"""What the headers of AVI and ASF files say that libav does not pass on."""

import io
import struct
from contextlib import suppress
from datetime import datetime, timedelta
from typing import BinaryIO

from wildsift.media.coded import ASF_HEADER, Span, riff_chunks
from wildsift.media.exif import Exif, checked_time, read_bare_folder

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_SIZE_AND_TIME_OFFSET = 40  # past the object's own name and size, and the file's id
_HEAD_BYTES = 2**17  # An EXIF block is at most half of this.
_AVI_LISTS = (b"hdrl", b"strl")


def read_video_exif(file: BinaryIO) -> Exif:
    """The EXIF in an AVI's stream data, or the time at which an ASF file was created."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head.startswith(b"RIFF"):
        return _avi_exif(head)
    _, tenths_of_microseconds = _asf_size_and_time(head)
    with suppress(OverflowError):
        # The standard says UTC, but trail cameras know no zone. An unset clock is an epoch.
        time = datetime(1601, 1, 1) + timedelta(seconds=tenths_of_microseconds // 10**7)
        if time != datetime(1970, 1, 1):
            return Exif(camera_time=checked_time(*time.timetuple()[:6]))
    return Exif()


def is_cut_off(file: io.FileIO) -> bool:
    """Whether an ASF file is shorter than it says. Its timestamps cannot tell."""
    stated_bytes, _ = _asf_size_and_time(file.read(4096))
    size_bytes = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size_bytes < stated_bytes


def _asf_size_and_time(head: bytes) -> tuple[int, int]:
    """From the file's properties; zeros for another kind of file."""
    at = head.find(_ASF_FILE_PROPERTIES, 0, len(head) - _ASF_SIZE_AND_TIME_OFFSET)
    if at < 0 or not head.startswith(ASF_HEADER):
        return 0, 0
    return struct.unpack_from("<QQ", head, at + _ASF_SIZE_AND_TIME_OFFSET)


def _avi_exif(head: bytes) -> Exif:
    """As in ExifTool's RIFF tables, a `strd` chunk named AVIF has EXIF from its ninth byte on."""
    file, spans = io.BytesIO(head), [Span(12, len(head))]
    for name in _AVI_LISTS:
        spans = [
            Span(start + 4, end)
            for span in spans
            for kind, (start, end) in riff_chunks(file, span)
            if kind == b"LIST" and head.startswith(name, start)
        ][:8]
    for span in spans:
        for kind, (start, end) in riff_chunks(file, span):
            if kind == b"strd" and head.startswith(b"AVIF", start):
                return read_bare_folder(head[start + 8 : end])
    return Exif()
