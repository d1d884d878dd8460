"""The one loader of stills: any supported file to upright RGB, no larger than is needed."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import simplejpeg
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from wildsift.media import jpeg
from wildsift.media.exif import read_exif
from wildsift.media.levels import to_grey
from wildsift.records import Pixels

MAX_PIXELS = 250_000_000

_ENDS_EARLY = "the file ends before the picture does"
_CORRUPT = "part of the picture is corrupt"
_TOO_LARGE = f"the picture is larger than the limit of {MAX_PIXELS // 10**6} megapixels"
# Whole fleets of cameras draw these warnings from libjpeg with every sound picture.
_HARMLESS = re.compile(
    r"(\d+) extraneous bytes before marker 0x(?!d[0-7])|Invalid SOS|unknown JFIF|Unknown Adobe"
)
# A photo's compressed data never holds a disk sector of zeros, but a half-written file does.
_SECTOR_BYTES = 512
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class Still:
    """What decodes of a file. The size is that of the full upright picture; None when unknown."""

    pixels: Pixels | None
    width_px: int | None
    height_px: int | None
    problem: str | None = None


def decode_still(data: bytes, min_size_wh: tuple[int, int] | None = None) -> Still:
    """Decode at the smallest cheap scale whose upright size is at least `min_size_wh`.

    Bad content never raises: `problem` says what is wrong, and `pixels` holds what could be
    decoded, if anything. The format is told from the content, not from a name.
    """
    if not data:
        return Still(None, None, None, "the file is empty")
    try:
        if data.startswith(jpeg.SIGNATURE):
            return _decode_jpeg(data, min_size_wh)
        return _decode_with_pillow(data, min_size_wh)
    except UnidentifiedImageError:
        return Still(None, None, None, "the file does not hold a readable picture")
    except Image.DecompressionBombError:
        return Still(None, None, None, _TOO_LARGE)
    except MemoryError:
        raise
    except Exception as error:  # Pillow's readers raise many types on damaged content.
        return Still(None, None, None, f"the picture cannot be decoded ({error})")


def open_image(file: BinaryIO) -> ImageFile.ImageFile:
    """Open a still with Pillow, which has not yet decoded it."""
    # Pillow's own limit lies below ours, and cannot be given per call.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    return Image.open(file, formats=["JPEG", "PNG", "TIFF", "WEBP"])


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    """The width and height once an EXIF orientation is applied, or undone."""
    return (height, width) if orientation >= 5 else (width, height)


def _decode_jpeg(data: bytes, min_size_wh: tuple[int, int] | None) -> Still:
    layout = jpeg.read_layout(io.BytesIO(data))
    if not (layout.scan_offset and layout.width_px and layout.height_px):
        return Still(None, None, None, "the file ends or is corrupt before the picture starts")
    orientation = read_exif(layout.exif).orientation
    size = upright_size(layout.width_px, layout.height_px, orientation)
    if layout.width_px * layout.height_px > MAX_PIXELS:
        return Still(None, *size, _TOO_LARGE)

    width, height = upright_size(*(min_size_wh or size), orientation)
    scale = {"min_width": min(width, layout.width_px), "min_height": min(height, layout.height_px)}
    problem = None
    try:
        pixels = simplejpeg.decode_jpeg(data, **scale)
    except ValueError as warning:
        problem = _jpeg_problem(str(warning), data[layout.scan_offset :])
        try:
            pixels = simplejpeg.decode_jpeg(data, strict=False, **scale)
        except (ValueError, KeyError):
            # Pillow also reads rare chroma layouts, and keeps the rows before a fatal error.
            return _decode_with_pillow(data, min_size_wh)
    if orientation in _TURNS:
        pixels = np.array(Image.fromarray(pixels).transpose(_TURNS[orientation]))
    return Still(pixels, *size, problem)


def _jpeg_problem(warning: str, scan: bytes) -> str | None:
    """Judge libjpeg's first warning, which may hide later ones."""
    end = scan.find(b"\xff\xd9")
    if end < 0:
        return _ENDS_EARLY
    harmless = _HARMLESS.search(warning)
    if not harmless:
        return _CORRUPT
    # Zeros that the decoder passed over are padding; any more were decoded as picture.
    padding = min(int(harmless[1] or 0), end)
    return _CORRUPT if bytes(_SECTOR_BYTES) in scan[: end - padding] else None


def _decode_with_pillow(data: bytes, min_size_wh: tuple[int, int] | None) -> Still:
    opened = open_image(io.BytesIO(data))
    if opened.width * opened.height > MAX_PIXELS:
        return Still(None, *opened.size, _TOO_LARGE)
    problem = None
    try:
        opened.load()
    except (OSError, SyntaxError) as error:
        problem = _ENDS_EARLY if "truncated" in str(error).lower() else _CORRUPT
        opened.tile = []  # Nothing is left to load, so the rows decoded so far can be used.
        if not opened.getbbox(alpha_only=False):
            return Still(None, *opened.size, problem)
    ImageOps.exif_transpose(opened, in_place=True)
    image = _to_rgb(opened)
    width, height = image.size
    if min_size_wh:
        image = image.reduce(max(min(width // min_size_wh[0], height // min_size_wh[1]), 1))
    return Still(np.array(image), width, height, problem)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Grey, in 16 or 32 bits.
        image = Image.fromarray(to_grey(np.asarray(image, np.float32), image.mode == "F"))
    image.info.pop("transparency", None)
    return image if image.mode == "RGB" else image.convert("RGB")
