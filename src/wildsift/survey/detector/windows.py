"""Parts of frames on disk, whether those are photos or orthomosaics."""

import functools
from pathlib import Path

from wildsift.errors import MosaicError, SourceError
from wildsift.media.geotiff import is_mosaic
from wildsift.records import Pixels
from wildsift.survey import mosaics
from wildsift.survey.detector.tiling import FrameTile
from wildsift.survey.frames import read_frame


class WindowReader:
    """For one thread. It keeps the last photo decoded, so ask for one frame's windows together."""

    def __init__(self) -> None:
        self._photo = functools.lru_cache(1)(_photo)

    def read(self, path: Path, window: tuple[int, int, int, int], scale: float = 1.0) -> Pixels:
        """A window of the frame at `scale` times its size, black past its edge.

        Raises `SourceError` if the frame is damaged, or the drive's `OSError`.
        """
        if not is_mosaic(path):
            return FrameTile(window, window).cut(self._photo(path, scale))
        try:
            with mosaics.opened(path) as mosaic:
                pixels = mosaic.read(window, scale)
        except MosaicError as error:
            raise SourceError(f"{path.name} is damaged: {error}.") from error
        if mosaic.problem:
            raise SourceError(f"{path.name} is damaged: {mosaic.problem}.")
        return pixels


def _photo(path: Path, scale: float) -> Pixels:
    still = read_frame(path, scale)
    if still.pixels is None or still.problem:
        raise SourceError(f"{path.name} is damaged: {still.problem}.")
    return still.pixels
