"""Orthomosaics in a survey. Only here is rasterio asked for, so a survey of photos needs none."""

from contextlib import AbstractContextManager, suppress
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from wildsift.catalog import surveys
from wildsift.catalog.database import Catalog
from wildsift.errors import MosaicError
from wildsift.extras import MOSAICS
from wildsift.media.geotiff import mosaic_size
from wildsift.media.stills import MAX_PIXELS, Still
from wildsift.progress import counted

if TYPE_CHECKING:
    from wildsift.media.mosaic import Mosaic


def opened(path: Path) -> AbstractContextManager["Mosaic"]:
    """Raises `SourceError` without rasterio, and `MosaicError` for a file that cannot be read."""
    _require_rasterio(path)
    from wildsift.media.mosaic import open_mosaic

    return open_mosaic(path)


def prepare(catalog: Catalog, images: Path) -> None:
    """Have each orthomosaic searched that has not been yet, or only as if it were a photo.

    Without rasterio, the folder is refused now rather than hours into it.
    """
    for row in [row for row in surveys.photos(catalog) if not row["outline_px"]]:
        with suppress(OSError):  # The search reports it.
            if size_wh := mosaic_size(images / row["path"]):
                _require_rasterio(images / row["path"])
                with catalog:
                    surveys.reset_mosaic(catalog, row["id"], size_wh)


def read_whole(path: Path, scale: float) -> Still:
    """An orthomosaic at `scale` times its size, if that fits in memory as a photo does."""
    try:
        with opened(path) as mosaic:
            width, height = mosaic.size_wh
            if width * height * min(scale, 1) ** 2 > MAX_PIXELS:
                return Still(None, width, height, "it is too large to be read in one piece")
            pixels = mosaic.read((0, 0, ceil(width * scale), ceil(height * scale)), scale)
            return Still(pixels, width, height, mosaic.problem)
    except MosaicError as error:
        return Still(None, None, None, str(error))


def store_georeferences(catalog: Catalog, images: Path) -> list[str]:
    """Store where each searched orthomosaic lies, and return a note on those that do not say.

    This is read anew each time, as it can be mended in a file beside the picture.
    """
    unplaced = []
    for row in [row for row in surveys.photos(catalog) if row["outline_px"]]:
        with suppress(OSError, MosaicError), opened(images / row["path"]) as mosaic:
            found = mosaic.georeference()
            if found is None:
                unplaced.append(row["path"])
            with catalog:
                surveys.set_georeference(catalog, row["id"], found)
    return counted(unplaced, "Orthomosaics without a usable coordinate system, not placed")


def _require_rasterio(path: Path) -> None:
    MOSAICS.require(f"The orthomosaic {path.name}")
