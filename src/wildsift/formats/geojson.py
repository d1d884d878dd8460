"""GeoJSON (RFC 7946), as QGIS opens it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wildsift.atomic import replacing

DECIMALS = 7  # About a centimetre.


def write_geojson(
    path: Path, features: Iterable[tuple[NDArray[np.float64], Mapping[str, Any]]]
) -> None:
    """Write features, each with its properties.

    A geometry is one longitude and latitude, or the corners of a polygon anticlockwise.
    """
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.write('{"type": "FeatureCollection", "features": [')
        for number, (lon_lat, properties) in enumerate(features):
            places = lon_lat.round(DECIMALS).tolist()
            if lon_lat.ndim == 1:
                geometry = {"type": "Point", "coordinates": places}
            else:
                geometry = {"type": "Polygon", "coordinates": [[*places, places[0]]]}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            stream.write(("," if number else "") + "\n" + json.dumps(feature, allow_nan=False))
        stream.write("\n]}\n")
