import json

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from wildsift.errors import FormatError
from wildsift.formats.geojson import read_polygons, write_geojson

SQUARE = [[35, -3], [36, -3], [36, -2], [35, -2], [35, -3]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def read(path, document, encoding="utf-8"):
    path.write_text(json.dumps(document), encoding)
    return read_polygons(path)


@pytest.mark.parametrize("first", range(4))
def test_a_polygon_is_cut_at_180_degrees_and_runs_anticlockwise(first, tmp_path):
    corners = [(179, -17), (179, -16), (-178, -16), (-178, -17)] * 2
    write_geojson(tmp_path / "a.geojson", [(shapely.Polygon(corners[first : first + 4]), {})])
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    parts = shapely.geometry.shape(feature["geometry"]).geoms
    assert sorted(part.bounds for part in parts) == [(-180, -17, -178, -16), (179, -17, 180, -16)]
    assert all(part.exterior.is_ccw for part in parts)


@pytest.mark.parametrize(
    ("document", "area"),
    [
        (polygon(SQUARE), 1),
        (polygon([[*corner, 900] for corner in SQUARE[::-1]]), 1),
        (polygon(SQUARE, [[35.1, -2.9], [35.6, -2.9], [35.6, -2.4], [35.1, -2.4]]), 0.75),
        (polygon([[35, -3], [36, -2], [36, -3], [35, -2]]), 0.5),
        (polygon([[179, 0], [-179, 0], [-179, 1], [179, 1]]), 2),
        ({"type": "Feature", "properties": None, "geometry": polygon(SQUARE)}, 1),
    ],
)
def test_polygons_are_read_as_people_draw_them(document, area, tmp_path):
    ((shape, _),) = read(tmp_path / "a.geojson", document, "utf-8-sig")
    assert shape.area == pytest.approx(area)


def test_a_coordinate_system_is_heeded_and_never_guessed(tmp_path):
    metres = polygon([[5e5, 6.5e6], [5e5 + 900, 6.5e6], [5e5, 6.5e6 + 900]])
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32608"}}
    ((shape, _),) = read(tmp_path / "a.geojson", metres | {"crs": crs})
    assert shape.bounds[:2] == pytest.approx((-135, 58.64), abs=0.001)
    with pytest.raises(FormatError, match="not in degrees"):
        read(tmp_path / "a.geojson", metres)
    with pytest.raises(FormatError, match="no polygon"):
        read(tmp_path / "a.geojson", {"type": "LineString", "coordinates": SQUARE})


KEYS = st.sampled_from(["type", "coordinates", "features", "geometry", "properties", "crs"])
TYPES = st.sampled_from(["Polygon", "MultiPolygon", "Feature", "FeatureCollection", "Point"])
JUNK = st.recursive(
    st.none() | st.floats() | TYPES | st.just(SQUARE),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(TYPES, st.dictionaries(KEYS, JUNK))
def test_junk_is_refused_with_a_message(tmp_path_factory, kind, junk):
    path = tmp_path_factory.getbasetemp() / "junk.geojson"
    try:
        assert all(shape.area > 0 for shape, _ in read(path, junk | {"type": kind}))
    except FormatError as error:
        assert "junk.geojson" in str(error)
