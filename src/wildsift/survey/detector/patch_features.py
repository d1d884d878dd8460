"""A frozen network's description of every patch of a frame, block by block, kept on disk.

Describing is dear and scoring is cheap, so review, training and detection share what is kept.
"""

import io
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from math import ceil
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from wildsift.atomic import replacing
from wildsift.errors import OutputError
from wildsift.models.cache import cache_folder
from wildsift.models.patch_describer import PATCH_PX, SIDE_PX, WIDTH, PatchDescriber, patch_engine
from wildsift.records import Pixels
from wildsift.survey.detector.tiling import FrameTile

BLOCK_PX = 4 * SIDE_PX  # A second or two of work, so that first results come early.
ANIMAL_PX_TO_NETWORK = 24.0  # Elephants are found as well at 18 and at 30, so scales may double.
SCALES = np.array([1 / 8, 1 / 4, 1 / 2, 1, 2])
FEATURE_STEP = 0.125  # Of the 8 bits that a feature is kept in. Under 1 in 10,000 is clipped.
KEPT_BYTES = 10 * 10**9  # About 900 frames of 20 megapixels.
FREE_BYTES = 2 * 10**9  # Nothing is added to a drive that has less room than this.
FOLDER = "survey-patches"

Features = NDArray[np.int8]
"""`WIDTH` numbers for each patch, on the last axis. They are all 0 where there is no picture."""


def scale_for(animal_px: float) -> float:
    """What to multiply frames by, so that an animal of that length is about two patches long."""
    return float(SCALES[np.abs(np.log(SCALES * animal_px / ANIMAL_PX_TO_NETWORK)).argmin()])


def blocks(size_wh: tuple[int, int]) -> list[FrameTile]:
    """The blocks of a frame of that size at the network's scale. They do not overlap."""
    width, height = size_wh
    planned = []
    for top, left in product(range(0, height, BLOCK_PX), range(0, width, BLOCK_PX)):
        across, down = min(BLOCK_PX, width - left), min(BLOCK_PX, height - top)
        right, bottom = left + _whole_sides(across), top + _whole_sides(down)
        planned.append(
            FrameTile((left, top, right, bottom), (left, top, left + across, top + down))
        )
    return planned


def _whole_sides(length_px: int) -> int:
    return SIDE_PX * ceil(length_px / SIDE_PX)


def describe(
    pixels: Pixels, describer: PatchDescriber, mapper: Callable[..., Iterable[Features]] = map
) -> Features:
    """The features of a picture whose sides are multiples of `SIDE_PX`, as (rows, columns, …)."""
    engine, side = patch_engine(describer), SIDE_PX // PATCH_PX
    down, across = (length // SIDE_PX for length in pixels.shape[:2])

    def look(square: Pixels) -> Features:
        if square.min() == square.max():
            return np.zeros((side, side, WIDTH), np.int8)
        tokens = engine(square[None])[0][0].transpose(1, 2, 0)
        return np.round(tokens / FEATURE_STEP).clip(-127, 127).astype(np.int8)

    squares = [square for row in np.split(pixels, down) for square in np.split(row, across, 1)]
    described = np.array(list(mapper(look, squares))).reshape(down, across, side, side, WIDTH)
    return described.swapaxes(1, 2).reshape(down * side, across * side, WIDTH)


def key_of(pixels: Pixels, describer: PatchDescriber) -> str:
    state = xxhash.xxh3_128(f"{describer} {FEATURE_STEP} {pixels.shape}".encode())
    state.update(np.ascontiguousarray(pixels).data)
    return state.hexdigest()


def described(
    pixels: Pixels, describer: PatchDescriber, mapper: Callable[..., Iterable[Features]] = map
) -> Features:
    """Like `describe`, but the same pixels are described only once."""
    key = key_of(pixels, describer)
    if (features := kept(key)) is None:
        features = describe(pixels, describer, mapper)
        content = io.BytesIO()
        np.save(content, features)
        keep(key, content.getvalue())
    return features


def kept(key: str) -> Features | None:
    """The features of the pixels with that key, unless they are gone or cut short."""
    try:
        return np.load(path_of(key))
    except (OSError, ValueError, EOFError):
        return None


def path_of(name: str) -> Path:
    return cache_folder() / FOLDER / name


def keep(name: str, content: bytes) -> None:
    """Write a file of the cache. A full or read-only drive costs time, and stops no job."""
    with suppress(OSError, OutputError):
        folder = path_of(name).parent
        folder.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(folder).free > FREE_BYTES:
            with replacing(path_of(name)) as scratch:
                scratch.write_bytes(content)
        if name.startswith("0"):  # One name in sixteen, since listing the folder takes a while.
            _forget_oldest(folder)


def _forget_oldest(folder: Path) -> None:
    with os.scandir(folder) as entries:
        files = [(entry.stat().st_mtime, entry.stat().st_size, entry.path) for entry in entries]
    total_bytes = 0
    for _, size_bytes, path in sorted(files, reverse=True):
        total_bytes += size_bytes
        if total_bytes > KEPT_BYTES:
            Path(path).unlink(missing_ok=True)
