"""An orthomosaic of any size, read by windows as 8-bit RGB.

Imports rasterio, so import it only after `extras.MOSAICS.require`.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import product
from math import ceil, floor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from pyproj.exceptions import ProjError
from rasterio import features
from rasterio.crs import CRS
from rasterio.enums import MaskFlags
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.transform import Affine, from_gcps
from scipy.ndimage import binary_fill_holes

from wildsift.errors import MosaicError
from wildsift.media.georeference import Georeference
from wildsift.media.mosaic_levels import Brightness, Levels, levels_of
from wildsift.records import Pixels

CACHE_BYTES = 2**27  # GDAL would take a twentieth of the computer's memory.
CHUNK_BYTES = 2**25  # Of the file's own values, read at once.
CHUNK_WIDTH_PX = 2048
MAX_BLOCK_BYTES = 500_000_000  # A strip or tile of the file is decoded whole.
MAX_SIDE_PX = 1_000_000  # 20 km at 2 cm. Boxes hold their place to a sixteenth of a pixel.
OUTLINE_CELLS = 2048  # Along the longer side, at most.
SAMPLES_ACROSS, SAMPLE_PX = 12, 128  # The windows that black and white are chosen from.
LOWEST_VALUE = -999  # Below this lie -9999, -32767 and other marks for no data.

_COLOURS = ("red", "green", "blue")
# Mapping programs save one beside each orthomosaic. Only its name tells it from a thermal one.
_ELEVATION_NAME = re.compile(r"(?<![a-z])(dsm|dtm|dem|chm)(?![a-z])", re.IGNORECASE)

Window = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_LEVELS: dict[tuple[str, int, int], Levels] = {}  # By a file's path, size and time.


@contextmanager
def open_mosaic(path: Path) -> Iterator["Mosaic"]:
    """For one thread. Raises `MosaicError`, or the drive's `OSError`."""
    facts = path.stat()
    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
        try:
            dataset = rasterio.open(path.absolute(), driver="GTiff")
        except (RasterioError, CRSError, UnicodeError) as error:
            raise MosaicError("the file does not hold a readable GeoTIFF") from error
        with dataset:
            yield Mosaic(path, dataset, (str(path), facts.st_size, facts.st_mtime_ns))


class Mosaic:
    """`problem` is set once a part proves unreadable; that part is black."""

    def __init__(self, path: Path, dataset: Any, stamp: tuple[str, int, int]) -> None:
        self._path, self._dataset, self._stamp = path, dataset, stamp
        self.size_wh: tuple[int, int] = dataset.width, dataset.height
        self.problem: str | None = None
        if dataset.dtypes[0].startswith("complex"):
            raise MosaicError("it holds complex numbers, not a picture")
        if max(self.size_wh) > MAX_SIDE_PX:
            raise MosaicError(f"a side is longer than the limit of {MAX_SIDE_PX:,} pixels")
        self._pixel_bytes = dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        block_height, self._block_width = dataset.block_shapes[0]
        if block_height * self._block_width * self._pixel_bytes > MAX_BLOCK_BYTES:
            raise MosaicError("it is stored in strips of over 500 MB; export it tiled")

        roles = [each.name for each in dataset.colorinterp]
        self._alpha = roles.index("alpha") + 1 if "alpha" in roles[1:] else None
        self._bands = _picture_bands(roles, dataset.descriptions)
        is_deep_grey = len(self._bands) == 1 and dataset.dtypes[0] != "uint8"
        if is_deep_grey and _ELEVATION_NAME.search(path.stem):
            raise MosaicError("by its name it holds heights, not a picture")
        self._hides_blanks = is_deep_grey and dataset.nodata is not None  # They might look warm.
        self._palette = _palette(dataset.colormap(1)) if roles[0] == "palette" else None
        self._has_mask_band = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
        # A multiple of eight, so that chunks scale exactly by the eighths that detectors use.
        self._cell_px = 8 * ceil(max(self.size_wh) / 8 / OUTLINE_CELLS)
        cells = ceil(dataset.height / self._cell_px), ceil(dataset.width / self._cell_px)
        self._photographed = np.zeros(cells, bool)

    def georeference(self) -> Georeference | None:
        """From the file's tags or control points, or the `.tfw` and `.prj` files beside it."""
        crs, transform = self._dataset.crs, self._dataset.transform
        points, points_crs = self._dataset.gcps
        if transform.is_identity and len(points) >= 3:
            crs, transform = points_crs, from_gcps(points)
        if not crs:
            with suppress(OSError, ValueError):
                crs = CRS.from_wkt(self._path.with_suffix(".prj").read_text("latin-1"))
        if not crs or transform.is_identity or transform.is_degenerate:
            return None
        found = Georeference(crs.to_wkt(), tuple(transform)[:6])
        try:
            corners = found.lon_lat(np.array([(0, 0), self.size_wh]))
        except ProjError:  # A site's own grid, which is tied to no place on Earth.
            return None
        return found if (np.abs(corners) <= (180, 90)).all() else None

    def read(self, window: Window, scale: float = 1.0) -> Pixels:
        """A window of the mosaic as it would be at `scale` times its size; black past its edge."""
        left, top, right, bottom = window
        pixels = np.zeros((bottom - top, right - left, 3), np.uint8)
        for chunk in self._chunks([edge / scale for edge in window]):
            x0, y0, x1, y1 = (ceil(edge * scale) for edge in chunk)
            if x1 <= max(x0, left) or y1 <= max(y0, top) or x0 >= right or y0 >= bottom:
                continue
            part = self._picture(chunk)
            if scale != 1:
                method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
                part = cv2.resize(part, (x1 - x0, y1 - y0), interpolation=method)
            part = part[max(top - y0, 0) : bottom - y0, max(left - x0, 0) : right - x0]
            row, column = max(y0 - top, 0), max(x0 - left, 0)
            pixels[row : row + part.shape[0], column : column + part.shape[1]] = part
        return pixels

    def outline_px(self) -> shapely.Geometry:
        """The part of what has been read that holds a picture."""
        cells = self._photographed
        if not (self._alpha or self._has_mask_band or self._dataset.nodata is not None):
            cells = binary_fill_holes(cells)  # Inside the border, pure white is snow or glint.
        shapes = features.shapes(
            cells.astype(np.uint8), cells, transform=Affine.scale(self._cell_px)
        )
        parts = [shapely.geometry.shape(shape) for shape, _ in shapes]
        return shapely.union_all(parts) & shapely.box(0, 0, *self.size_wh)

    def _chunks(self, window: list[float]) -> Iterator[Window]:
        """Pieces that cover a window, each of whole cells and few bytes."""
        cell = self._cell_px
        width, height = self.size_wh
        left, top = (max(cell * floor(edge / cell), 0) for edge in window[:2])
        right = min(cell * ceil(window[2] / cell), width)
        bottom = min(cell * ceil(window[3] / cell), height)
        # A strip spans the mosaic, so it is best used up while it is decoded.
        across = cell * ceil(max(self._block_width, CHUNK_WIDTH_PX) / cell)
        down = cell * ceil(CHUNK_BYTES / (across * max(self._pixel_bytes, 8) * cell))
        for y, x in product(range(top, bottom, down), range(left, right, across)):
            yield x, y, min(x + across, right), min(y + down, bottom)

    def _picture(self, chunk: Window) -> Pixels:
        values, hidden, blank = self._values(chunk)
        cell = self._cell_px
        left, top, right, bottom = (ceil(edge / cell) for edge in chunk)
        cells_wh = right - left, bottom - top
        shares = cv2.resize(blank * np.uint8(255), cells_wh, interpolation=cv2.INTER_AREA)
        self._photographed[top:bottom, left:right] = shares < 128
        if self._palette is not None:
            pixels = self._palette[values[0]]
        else:
            with np.errstate(over="ignore", invalid="ignore"):  # in the marks for no data
                shades = [self._levels.apply(band) for band in values]
            pixels = cv2.merge(shades if len(shades) == 3 else shades * 3)
        if hidden.any():
            pixels[hidden] = 0
        return pixels

    def _values(self, chunk: Window) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
        """The picture's bands; the pixels that must not show; and all that look like no data.

        A white bird may have the very colour that stands for no data, so that colour still shows.
        """
        left, top, right, bottom = chunk
        dataset, window = self._dataset, ((top, bottom), (left, right))
        hidden = np.zeros((bottom - top, right - left), bool)
        try:
            values = dataset.read(self._bands, window=window)
            if self._alpha:
                hidden = ~(dataset.read(self._alpha, window=window) > 0)
            elif self._has_mask_band:
                hidden = dataset.read_masks(1, window=window) == 0
        except RasterioError:
            self.problem = "part of the picture is corrupt or missing"
            values = np.zeros((len(self._bands), *hidden.shape), dataset.dtypes[0])
            return values, ~hidden, ~hidden
        if values.dtype.kind != "u":
            hidden |= ~((values > LOWEST_VALUE) & (values < 2**64)).all(0)
        if dataset.nodata is not None:
            marks = [dataset.nodata]
        elif self._alpha or self._has_mask_band or self._palette is not None:
            marks = []
        else:  # Many programs fill the border with black or white, and do not say so.
            marks = [0, np.iinfo(values.dtype).max] if values.dtype.kind in "ui" else [0]
        blank = hidden.copy()
        for mark in marks:
            blank |= (values == mark).all(0)
        return values, blank if self._hides_blanks else hidden, blank

    @cached_property
    def _levels(self) -> Levels:
        if self._dataset.dtypes[0] == "uint8":
            return Brightness()
        if self._stamp not in _LEVELS:
            _LEVELS[self._stamp] = self._chosen_levels()
        return _LEVELS[self._stamp]

    def _chosen_levels(self) -> Levels:
        width, height = self.size_wh
        across, down = (
            np.linspace(0, max(side - SAMPLE_PX, 0), min(SAMPLES_ACROSS, ceil(side / SAMPLE_PX)))
            for side in self.size_wh
        )
        spread = [
            (x, y, min(x + SAMPLE_PX, width), min(y + SAMPLE_PX, height))
            for y, x in product(down.astype(int).tolist(), across.astype(int).tolist())
        ]
        sample = self._sample(spread, 1)
        if sample.shape[1] < 4 * SAMPLE_PX**2 < width * height:
            # The picture is a narrow strip, such as a river, that those windows mostly missed.
            step = ceil((width * height) ** 0.5 / CHUNK_WIDTH_PX / 2)
            sample = self._sample(list(self._chunks([0, 0, width, height])), step)
        return levels_of(sample)

    def _sample(self, windows: list[Window], step: int) -> NDArray[Any]:
        """Every `step`th pixel of those windows that holds a picture, as a row for each band."""
        parts = []
        for window in windows:
            values, _, blank = self._values(window)
            parts.append(values[:, ::step, ::step][:, ~blank[::step, ::step]])
        return np.concatenate(parts, axis=1)


def _picture_bands(roles: list[str], descriptions: tuple[str | None, ...]) -> list[int]:
    """Red, green and blue by name or by role; else the first three bands, or the first alone."""
    for names in [(each or "").strip().lower() for each in descriptions], roles:
        if set(_COLOURS) <= set(names):
            return [names.index(colour) + 1 for colour in _COLOURS]
    bands = [number for number, role in enumerate(roles, 1) if role != "alpha" or number == 1]
    return bands[:3] if len(bands) >= 3 else bands[:1]


def _palette(colours: dict[int, tuple[int, ...]]) -> Pixels:
    palette = np.zeros((2**16, 3), np.uint8)
    palette[list(colours)] = [colour[:3] for colour in colours.values()]
    return palette
