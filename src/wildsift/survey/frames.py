"""Survey frames, decoded at the scale at which a network looks at them."""

import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from wildsift.errors import SourceError
from wildsift.media.geotiff import is_deep_colour, is_mosaic
from wildsift.media.header import read_header
from wildsift.media.mosaic_levels import levels_of
from wildsift.media.scan import scan
from wildsift.media.stills import Still, decode_still, open_image
from wildsift.parallel import core_count, ordered_map
from wildsift.records import Boxes, Floats, Found, Pixels
from wildsift.survey import mosaics

Sizes = Mapping[str, tuple[int, int] | None]
"""The upright width and height of each image below a folder; None if it cannot be read."""

FRAMES_IN_MEMORY_PIXELS = 400_000_000  # 1.2 GB, which a laptop with 8 GB can spare.


def decode_at(data: bytes, scale: float) -> Still:
    """Decode a still to `scale` times its size. JPEG decodes straight to eighths of its size."""
    least = None
    with suppress(Exception):  # `decode_still` says what is wrong with the file.
        short_px = ceil(min(open_image(io.BytesIO(data)).size) * scale)
        least = short_px, short_px
    still = _decode_deep_colour(data) or decode_still(data, least)
    if still.pixels is None or still.width_px is None or still.height_px is None:
        return still
    size_wh = ceil(still.width_px * scale), ceil(still.height_px * scale)
    if still.pixels.shape[1::-1] == size_wh:
        return still
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(still.pixels, size_wh, interpolation=method)
    return Still(pixels, still.width_px, still.height_px, still.problem)


def _decode_deep_colour(data: bytes) -> Still | None:
    """Pillow keeps the top 8 of 16 bits, which leaves 12 bits black, and reads no floats."""
    if not is_deep_colour(data):
        return None
    values = None
    with suppress(cv2.error):  # `decode_still` says what is wrong with the file.
        values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim < 3:
        return None
    bands = [values[..., band] for band in (2, 1, 0)]  # OpenCV has blue first.
    sample = np.stack([band[::4, ::4].ravel() for band in bands])
    levels = levels_of(sample[:, np.isfinite(sample).all(0)])
    height, width = values.shape[:2]
    return Still(cv2.merge([levels.apply(band) for band in bands]), width, height)


def read_frame(path: Path, scale: float = 1.0) -> Still:
    """A photo, or all of an orthomosaic, at `scale` times its size. May raise `OSError`."""
    return (
        mosaics.read_whole(path, scale) if is_mosaic(path) else decode_at(path.read_bytes(), scale)
    )


def encode_chip(pixels: Pixels) -> bytes:
    """A JPEG that loses nothing an annotator or a network would notice."""
    return simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 97, colorsubsampling="444")


def scale_of(still: Still) -> Floats:
    """What a box's four coordinates are multiplied by, from the source frame to its pixels."""
    assert still.pixels is not None
    ratio = np.array(still.pixels.shape[1::-1]) / np.array([still.width_px, still.height_px])
    return np.tile(ratio, 2).astype(np.float32)


def scaled(boxes: Boxes, factor: NDArray[np.floating]) -> Boxes:
    return Boxes((boxes.xyxy_px * factor).astype(np.float32), boxes.labels, boxes.scores)


def frames_at_once(sizes_wh: Iterable[tuple[int, int] | None], scale: float = 1.0) -> int:
    """How many frames may be worked on together, so that memory stays bounded."""
    largest = max((size[0] * size[1] for size in sizes_wh if size), default=1)
    fitting = FRAMES_IN_MEMORY_PIXELS / (largest * max(scale, 1) ** 2)
    return max(1, min(core_count() + 1, int(fitting)))


def image_sizes(folder: Path) -> Sizes:
    """The photos below a folder, of which there must be some."""
    files = []
    for entry in scan(folder, mosaics=True):
        if isinstance(entry, Found):
            if not entry.is_video:
                files.append(entry.path)
        elif entry.unreadable:
            raise SourceError(f"{folder / entry.path}: {entry.reason}; mend or move it.")
    if not files:
        raise SourceError(f"{folder} holds no photos; check the path.")
    headers = ordered_map(lambda file: read_header(folder / file), files)
    return {
        file: (header.width_px, header.height_px) if header.width_px and header.height_px else None
        for file, header in zip(files, headers, strict=True)
    }
