"""GeoJSON (RFC 7946), as QGIS opens and saves it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Transformer
from pyproj.exceptions import ProjError
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry.polygon import orient

from wildsift.atomic import replacing
from wildsift.errors import FormatError
from wildsift.formats.text import decode_text
from wildsift.formats.untrusted import parse_json

DECIMALS = 7  # About a centimetre.
MAX_BYTES = 100_000_000  # A country's border, to the metre.
# An edge is straight in the file's own coordinates, so it is cut into pieces before it is moved.
_PIECES_ACROSS = 200

Feature = tuple[shapely.Geometry, Mapping[str, Any]]
"""A geometry in longitude and latitude, and its properties."""


def write_geojson(path: Path, features: Iterable[Feature]) -> None:
    """Write points and polygons. A polygon that crosses 180 degrees is cut in two there."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.write('{"type": "FeatureCollection", "features": [')
        for number, (shape, properties) in enumerate(features):
            if not isinstance(shape, shapely.Point):
                shape = _cut_at_180(shape)
            rounded = shapely.transform(shape, lambda places: places.round(DECIMALS))
            geometry = shapely.geometry.mapping(rounded)
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            stream.write(("," if number else "") + "\n" + json.dumps(feature, allow_nan=False))
        stream.write("\n]}\n")


def read_polygons(path: Path) -> list[Feature]:
    """The features that have an area. A coordinate system that the file names is heeded."""
    if not path.is_file():
        raise FormatError(f"{path} is not a file; give the path of a GeoJSON file.")
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"{path} holds over {MAX_BYTES // 10**6} MB; simplify its outlines.")
    try:
        document = parse_json(decode_text(path.read_bytes()).encode(errors="replace"))
        features = _polygon_features(document)
        if crs := document.get("crs"):
            moving = Transformer.from_crs(crs["properties"]["name"], "OGC:CRS84", always_xy=True)
            features = [(_moved(shape, moving), properties) for shape, properties in features]
    except ProjError as error:
        raise FormatError(f"{path} has an unknown `crs`; save it in WGS 84 (EPSG:4326).") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        ShapelyError,
    ) as error:
        raise FormatError(f"{path} is not valid GeoJSON; export it as GeoJSON again.") from error
    if not all(
        (np.abs(shapely.get_coordinates(shape)) <= (360, 90)).all() for shape, _ in features
    ):
        raise FormatError(
            f"{path} is not in degrees of longitude and latitude; save it in WGS 84 (EPSG:4326)."
        )
    features = [(_mended(shape), properties) for shape, properties in features]
    features = [(_in_pieces(shape), properties) for shape, properties in features if shape.area]
    if not features:
        raise FormatError(f"{path} holds no polygon; draw the area as a polygon, not as a line.")
    return features


def polygons_of(shape: shapely.Geometry) -> list[shapely.Polygon]:
    """Without the stray lines and points that cutting and mending leave."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def _polygon_features(document: Any) -> list[Feature]:
    listed = document["features"] if document["type"] == "FeatureCollection" else [document]
    features: list[Feature] = []
    for entry in listed:
        geometry = entry["geometry"] if entry["type"] == "Feature" else entry
        if geometry:
            with np.errstate(invalid="ignore"):
                polygons = polygons_of(shapely.force_2d(shapely.geometry.shape(geometry)))
            if polygons:
                features.append(
                    (shapely.MultiPolygon(polygons), dict(entry.get("properties") or {}))
                )
    return features


def _moved(shape: shapely.Geometry, moving: Transformer) -> shapely.Geometry:
    if moving.source_crs and moving.source_crs.is_projected:
        shape = _in_pieces(shape)
    return shapely.transform(shape, lambda places: np.column_stack(moving.transform(*places.T)))


def _in_pieces(shape: shapely.Geometry) -> shapely.Geometry:
    lengths = [polygon.exterior.length for polygon in polygons_of(shape)]
    return shapely.segmentize(shape, max(lengths) / _PIECES_ACROSS)


def _mended(shape: shapely.Geometry) -> shapely.Geometry:
    """With no jump at 180 degrees, and no outline that crosses itself."""
    valid = [shapely.make_valid(_unwrapped(polygon)) for polygon in polygons_of(shape)]
    return shapely.union_all([polygon for each in valid for polygon in polygons_of(each)])


def _unwrapped(polygon: shapely.Polygon) -> shapely.Polygon:
    """With longitudes that run on past 180 degrees, rather than jump round the world."""

    def near_first(places: NDArray[np.float64]) -> NDArray[np.float64]:
        turns = ((places[:, 0] - places[0, 0]) / 360).round()
        return places - np.outer(turns, (360, 0))

    return shapely.transform(polygon, near_first)


def _cut_at_180(shape: shapely.Geometry) -> shapely.Geometry:
    parts = []
    for polygon in map(_unwrapped, polygons_of(shape)):
        west, _, east, _ = polygon.bounds
        if west >= -180 and east <= 180:
            parts.append(polygon)
            continue
        for turn in (-360, 0, 360):
            moved = shapely.make_valid(translate(polygon, turn))
            parts += polygons_of(moved & shapely.box(-180, -90, 180, 90))
    parts = [orient(part) for part in parts]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)
