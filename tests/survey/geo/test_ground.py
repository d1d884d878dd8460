from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from benchmarks.survey_ground import disagreements_m
from tests.survey.herds import boxes
from wildsift.errors import ProjectError, WildsiftError
from wildsift.media.pose import Pose
from wildsift.survey.geo import ground
from wildsift.survey.geo.detections import SurveyFrame
from wildsift.survey.geo.mapping import build_map

EARTH = Geod(ellps="WGS84")
SIZE = (3000, 2000)
# A 36 mm lens on a full-frame sensor sees as wide as it is high: here 10 px to the metre.
DOWN = Pose(-3, 35, 300, 0, -90, 0, 36)
GROUPS = {"zebra": "wildlife", "cow": "livestock", "boma": "human activity"}


def bearing_and_range(pose, x, y):
    (place,), _ = ground.place(pose, SIZE, np.float32([[x, y]]))
    bearing, _, metres = EARTH.inv(pose.longitude, pose.latitude, *place)
    return bearing, metres


@given(st.floats(-179, 179), st.floats(-80, 80), st.floats(-180, 180))
def test_the_top_of_a_frame_lies_along_the_heading(yaw, latitude, longitude):
    pose = replace(DOWN, yaw_deg=yaw, latitude=latitude, longitude=longitude)
    assert bearing_and_range(pose, 1500, 0) == pytest.approx((yaw, 100), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "pixel", "expected"),
    [
        ({}, (3000, 1000), (90, 150)),
        ({"pitch_deg": -45, "yaw_deg": 90}, (1500, 1000), (90, 300)),
        ({"pitch_deg": None, "roll_deg": None}, (0, 1000), (-90, 150)),
        ({"roll_deg": 180, "yaw_deg": 180}, (3000, 1000), (90, 150)),
        ({"roll_deg": 30}, (1500, 0), (30, 100)),
    ],
)
def test_pixels_land_where_trigonometry_says(changes, pixel, expected):
    assert bearing_and_range(replace(DOWN, **changes), *pixel) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("changes", [{"height_m": None}, {"yaw_deg": None}, {"pitch_deg": 0}])
def test_what_cannot_be_projected_falls_back_to_the_frames_position(changes):
    places, how = ground.place(replace(DOWN, **changes), SIZE, np.float32([[10, 900]]))
    assert (places.tolist(), how.tolist()) == ([[35, -3]], ["frame position"])


def test_features_in_two_real_frames_are_placed_within_five_metres(shared):
    apart_m = disagreements_m(*sorted((shared / "data/aerial/gps").iterdir()))
    assert len(apart_m) > 30
    assert np.quantile(apart_m, 0.95) < 5


def frame(north_m, animals, seconds=0, problem=None):
    """`animals` are (label, metres east, metres north of the first camera)."""
    longitude, latitude, _ = EARTH.fwd(35, -3, 0, north_m)
    points = [(1500 + 10 * east, 1000 - 10 * (north - north_m)) * 2 for _, east, north in animals]
    return SurveyFrame(
        f"{north_m}-{seconds}.jpg",
        None,
        SIZE,
        datetime(2024, 1, 1) + timedelta(seconds=seconds),
        problem,
        replace(DOWN, latitude=latitude, longitude=longitude),
        boxes(points, [label for label, *_ in animals]),
    )


def test_a_herd_in_two_frames_is_counted_once_and_neighbours_stay_apart():
    herd = [("zebra", east, 50) for east in (0, 3, 6, 9)]
    shifted = [(label, east + 2, north) for label, east, north in herd]
    atlas = build_map([frame(0, herd), frame(100, [*shifted, ("cow", 0, 50)], 4)], GROUPS)
    assert atlas.sightings.animal.tolist() == [0, 1, 2, 3, 0, 1, 2, 3, 4]
    assert atlas.counts(atlas.groups == "wildlife").sum() == 4


def test_the_same_spot_an_hour_later_is_another_animal():
    zebra = [("zebra", 0, 0)]
    assert not build_map([frame(0, zebra), frame(0, zebra, 3600)], GROUPS).sightings.repeat.any()


def test_the_grid_tells_unsurveyed_cells_from_empty_ones():
    frames = [
        frame(0, [("zebra", 20, 20), ("boma", 50, 60)]),
        frame(500, [], problem="cut short"),
        frame(1000, [("cow", 20, 1020)]),
    ]
    atlas = build_map(frames, GROUPS, cell_m=50)
    assert atlas.distances_m["human activity"][0] == pytest.approx(50, abs=0.01)
    assert atlas.distances_m["livestock"][0] == pytest.approx(1000, abs=0.01)

    def index_at(east, north):
        cell = atlas.grid.sum(atlas.sightings.places_m[:1] + np.array([east - 20, north - 20])) > 0
        return atlas.index[cell][0]

    assert index_at(20, 20) == pytest.approx(0.5**0.05, abs=1e-4)
    assert index_at(-70, -70) == 0
    assert np.isnan(index_at(20, 520))
    assert atlas.coverage.sum() * 50**2 == pytest.approx(2 * 300 * 200, rel=1e-4)


def test_a_cell_that_was_barely_photographed_is_not_called_empty():
    atlas = build_map([frame(north, []) for north in (0, 0, 200)], GROUPS, cell_m=1000)
    # The frames show 300 m by 400 m round the first camera, where four cells meet.
    assert atlas.coverage.ravel() == pytest.approx([0.015, 0.015, 0.045, 0.045], rel=1e-4)
    assert set(atlas.statuses().ravel()) == {"partial"}
    assert "empty" in build_map([frame(0, [])], GROUPS, cell_m=50).statuses()


def test_density_is_by_the_ground_photographed_even_if_it_is_flown_again():
    zebras = [("zebra", 20, 20), ("zebra", 90, 40)]
    for frames in [frame(0, zebras)], [frame(0, zebras), frame(0, zebras, 3600)]:
        atlas = build_map(frames, GROUPS, cell_m=1000)
        assert atlas.density(atlas.groups == "wildlife")[1, 1] == pytest.approx(2 / 0.015, rel=1e-4)
        assert not atlas.has_proximity and np.isnan(atlas.index).all()


def test_an_oblique_footprint_holds_all_that_can_be_placed():
    pose = replace(DOWN, pitch_deg=-20)
    points = np.float32(np.mgrid[10:3000:100, 10:2000:20].reshape(2, -1).T)
    places, how = ground.place(pose, SIZE, points)
    outline = ground.footprint(pose, SIZE).buffer(2e-5)
    assert 0.3 < np.mean(how == "projected") < 0.9
    assert shapely.contains_xy(outline, places[how == "projected"]).all()


def test_a_map_without_positions_or_with_too_many_cells_is_refused():
    with pytest.raises(ProjectError, match="--flight-log"):
        build_map([replace(frame(0, []), pose=Pose())], GROUPS)
    with pytest.raises(WildsiftError, match="--cell-m"):
        build_map([frame(0, []), frame(5000, [])], GROUPS, cell_m=1)
