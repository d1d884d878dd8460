"""Where the pixels of an orthomosaic lie on Earth."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pyproj import Transformer


@dataclass(frozen=True)
class Georeference:
    """The pixel corner (x, y) lies at `a x + b y + c`, `d x + e y + f` in `crs`, which is WKT."""

    crs: str
    abcdef: tuple[float, ...]

    def lon_lat(self, points_xy: NDArray[Any]) -> NDArray[np.float64]:
        """The longitude and latitude of each pixel, in WGS 84."""
        matrix = np.reshape(self.abcdef, (2, 3))
        eastings, northings = (points_xy.astype(np.float64) @ matrix[:, :2].T + matrix[:, 2]).T
        longitudes, latitudes = _to_degrees(self.crs).transform(eastings, northings)
        with np.errstate(invalid="ignore"):  # A place that is not on Earth is infinite.
            return np.column_stack([(longitudes + 180) % 360 - 180, latitudes])


@functools.lru_cache(8)
def _to_degrees(crs: str) -> "Transformer":
    from pyproj import Transformer  # Here, so that commands without maps start sooner.

    return Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
