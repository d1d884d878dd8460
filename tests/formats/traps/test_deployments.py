from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.errors import FormatError
from wildsift.formats.traps import dates
from wildsift.formats.traps.deployments import read_deployments


def read(tmp_path, text):
    (tmp_path / "d.csv").write_text(text, "utf-8")
    return read_deployments(tmp_path / "d.csv")


@pytest.mark.parametrize(
    "sheet",
    [
        "camera,latitude,longitude,start,end\na,45.125,-3.5,2024-03-01,2024-04-20",
        "Cameras 2024\n\nCamera;Lat;Long;Start date;End date\na;45,125;-3,5;1.3.2024;20.4.2024",
        "Station,lat,lon,Setup_date,Retrieval_date\na,45.125,-3.5,01/03/2024,20/04/2024",
        "folder,lat,lon,start,end\na,45.125,-3.5,3/1/24,4/20/24",
        "camera,lat,lon,start,end\na,45.125 N,3.5°W,2024-03-01,2024-04-20",
        "camera,lat,lon,start,end\na,45°07'30\"N,W 3° 30.000',2024-03-01,2024-04-20",
        "camera;lat;lon;start;end\na;n45 7,5;-3 30 00;2024-03-01;2024-04-20",
        "folder,lat,lon,start,end\na,45.125,-3.5,1 Mar 2024,2024-04-20 00:00:00",
    ],
)
def test_sheets_as_people_type_them_agree(tmp_path, sheet):
    (row,) = read(tmp_path, sheet)
    assert (row.name, row.latitude, row.longitude) == ("a", 45.125, -3.5)
    assert (row.starts_at, row.ends_at) == ("2024-03-01", "2024-04-20")


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("camera,start\na,01/02/2024", "line 2: start '01/02/2024' may be day or month first"),
        ("camera,start\na,March 2024", "is not a whole date"),
        ("camera,start,end\na,2024-03-02,2024-03-01", "before its start"),
        ("camera,lat,lon\na,5012345,450000", "decimal degrees"),
        ("camera,lat,lon\na,45,", "longitude '' .* both coordinates"),
        ("camera,lat,lon\na,14.5 E,45 N", "latitude '14.5 E' is not a number"),
        ("camera,lat,lon\na,-45 S,3", "is not a number"),
        ("camera,lat,lon\na,45°75',3", "is not a number"),
        ("camera,lat,lon\n,45,3", "line 2: camera or station '' is blank"),
        ("camera,time zone\na,Mars/Olympus", "Europe/Zagreb"),
    ],
)
def test_doubtful_cells_are_refused_by_line(tmp_path, sheet, cause):
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, sheet)


def test_a_station_typed_in_two_ways_is_one(tmp_path):
    rows = read(tmp_path, "camera,station\na,Old wall\nb,old\N{NO-BREAK SPACE} wall")
    assert [row.station for row in rows] == ["Old wall"] * 2


@pytest.mark.parametrize(
    ("zone", "offset"),
    [("Europe/Zagreb", "+0200"), ("UTC-5", "-0500"), ("+05:30", "+0530"), ("5.75", "+0545")],
)
def test_a_clock_keeps_the_offset_that_it_was_set_in(zone, offset):
    clock = dates.clock_offset(zone, "2024-07-01")
    assert f"{datetime(2024, 12, 1, tzinfo=clock):%z}" == offset


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y:%m:%d %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%d-%b-%Y %H:%M:%S"]),
)
def test_unambiguous_times_are_read_back(time, pattern):
    assert dates.moment(time.strftime(pattern)) == time.replace(microsecond=0)
