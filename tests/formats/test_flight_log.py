from dataclasses import astuple
from datetime import datetime

import pytest

from wildsift.errors import FormatError
from wildsift.formats.flight_log import read_flight_log
from wildsift.media.pose import Pose

TAKEN = {"f/a.jpg": datetime(2024, 3, 9, 14, 0, 1), "f/b.jpg": datetime(2024, 3, 9, 14, 0, 30)}
TRACK = (
    "time,lat,lon,height (ft),heading\n2024-03-09T11:00:00Z,-3,35,100,350\n"
    "2024-03-09T11:00:01Z,0,0,0,0\n"
    "2024-03-09T11:00:02Z,-3.002,35,200,20\n2024-03-09T11:01:00Z,-4,35,200,20\n"
)


def read(tmp_path, text, offset=0):
    (tmp_path / "log.csv").write_text(text, "utf-8")
    return read_flight_log(tmp_path / "log.csv", TAKEN, offset)


def test_rows_are_matched_by_file(tmp_path):
    text = "Image;Latitude;Longitude;AGL;Yaw\nA.JPG;-3,5;35,25;80;12\nother.jpg;1;1;1;1\n"
    assert read(tmp_path, text) == {"f/a.jpg": Pose(-3.5, 35.25, 80, 12)}


def test_a_track_is_interpolated_through_north_but_not_across_gaps_or_lost_fixes(tmp_path):
    (pose,) = read(tmp_path, TRACK, -3 * 3600).values()
    assert astuple(pose)[:4] == pytest.approx((-3.001, 35, 45.72, 365))


@pytest.mark.parametrize("day", ["09.03.2024", "9 Mar 2024", "2024-03-09 00:00:00"])
def test_a_date_may_have_its_own_column_and_any_clear_spelling(tmp_path, day):
    text = f"date,time,lat,lon\n{day},14:00:01,-3,35\n"
    assert read(tmp_path, text) == {"f/a.jpg": Pose(-3, 35)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRACK, "--clock-offset"),
        ("file,lat,lon\na.jpg,9650000,35\n", "line 2: latitude"),
        ("time,lat,lon\n03/09/2024 14:00,1,1\n", "line 2: time"),
        ("time,lat,lon\n,1,1\n", "line 2: time"),
        ("time,lat,lon\n", "no row with a position"),
        ("lat,lon\n1,1\n", "add `file` or `time`"),
    ],
)
def test_a_log_that_cannot_be_used_says_why(tmp_path, text, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, text)
