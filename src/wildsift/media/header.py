"""What a file says about itself before it is decoded, and the hash of its bytes."""

import errno
import hashlib
import io
import os
import struct
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import xxhash
from PIL import ExifTags

from wildsift.media import jpeg
from wildsift.media.exif import Exif, interpret, read_exif
from wildsift.media.geotiff import tiff_size
from wildsift.media.identity import image_head_hash
from wildsift.media.named_times import time_in_name
from wildsift.media.scan import is_video
from wildsift.media.stills import open_image, upright_size
from wildsift.media.video_headers import read_video_exif
from wildsift.media.videos import describe_video
from wildsift.records import Header

# Enough to reach past most cameras' metadata into the thumbnail or the picture.
_HEAD_BYTES = 32 * 1024
# With the start of the picture too, so that a slow drive is asked only once for most photos.
_READ_BYTES = 64 * 1024


def content_hash(data: bytes) -> str:
    """The hash of all of a file's bytes: XXH3-128, in hexadecimal."""
    return xxhash.xxh3_128_hexdigest(data)


def hash_file(path: Path) -> str:
    """`content_hash` of a file of any size, in little memory."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def read_header(path: Path) -> Header:
    """Read size, time, camera and position. Only the drive's `OSError` is raised.

    A file that records no time takes the one in its name, if it has one.
    """
    header = _recorded(path)
    return header if header.camera_time else replace(header, camera_time=time_in_name(path.name))


def _recorded(path: Path) -> Header:
    with path.open("rb", buffering=_READ_BYTES) as file:
        head, size_bytes = file.read(_HEAD_BYTES), os.fstat(file.fileno()).st_size
        head_hash = xxhash.xxh3_128_hexdigest(head, seed=size_bytes)
        image_head = image_head_hash(file, size_bytes)
        if is_video(path.name):
            video, exif = describe_video(path), read_video_exif(file)
            return replace(
                video,
                head_hash=head_hash,
                image_head_hash=image_head,
                camera_time=video.camera_time or exif.camera_time,
                camera_model=video.camera_model or exif.camera_model,
                serial=exif.serial,
            )
        if head.startswith(jpeg.SIGNATURE):
            layout = jpeg.read_layout(io.BytesIO(head))
            if not layout.scan_offset:
                layout = jpeg.read_layout(file)
            exif = read_exif(layout.exif)
            width, height = upright_size(layout.width_px, layout.height_px, exif.orientation)
        else:
            try:
                width, height, exif = _read_with_pillow(file)
            except Exception as error:  # Pillow's readers raise many types on damaged content.
                if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                    raise
                known_width, known_height = tiff_size(file) or (None, None)
                return Header(head_hash, known_width, known_height, image_head_hash=image_head)
    return Header(
        head_hash,
        width or None,
        height or None,
        exif.camera_time,
        exif.camera_model,
        exif.serial,
        exif.latitude,
        exif.longitude,
        exif.orientation,
        image_head,
    )


def _read_with_pillow(file: BinaryIO) -> tuple[int, int, Exif]:
    file.seek(0)
    image = open_image(file)
    if image.format == "TIFF":  # Pillow gives its size upright already.
        tags = image.getexif()
        merged = {**tags.get_ifd(ExifTags.IFD.Exif), **tags}
        return image.width, image.height, interpret(merged, tags.get_ifd(ExifTags.IFD.GPSInfo))
    block = _png_exif(file) if image.format == "PNG" else image.info.get("exif", b"")
    exif = read_exif(block.removeprefix(b"Exif\0\0"))
    width, height = upright_size(image.width, image.height, exif.orientation)
    return width, height, exif


def _png_exif(file: BinaryIO) -> bytes:
    """The EXIF chunk may follow the picture, which Pillow would decode to get there."""
    file.seek(8)
    while len(start := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", start)
        if kind == b"eXIf":
            return file.read(min(length, 2**20))
        if not kind.isalpha():
            break
        file.seek(length + 4, os.SEEK_CUR)
    return b""
