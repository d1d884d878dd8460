from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.errors import FormatError
from wildsift.formats.traps import dates
from wildsift.formats.traps.deployments import read_deployments, read_deployments_with_notes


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
        ("camera,start,end\na,24/03/01,24/05/20", "may have its year first or last"),
        ("camera,x,y,zone\na,500000,4000000,30S", "either side of the equator"),
        ("camera,x,y,zone\na,500000,4000000,30", "either side of the equator"),
        ("camera,x,y,zone\na,4000000,500000,30N", "not swapped"),
        ("camera,true time\na,2024-03-01 10:00", "needs a `photo`"),
        ("camera,photo,true time\na,1.jpg,2024-03-01", "no time of day"),
        ("camera,time zone\na,Mars/Olympus", "Europe/Zagreb"),
    ],
)
def test_doubtful_cells_are_refused_by_line(tmp_path, sheet, cause):
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, sheet)


@pytest.mark.parametrize(
    ("sheet", "position"),
    [  # Zone 33's central meridian is 15 E, on which 45 degrees lie 4,982,950.4 m from the equator.
        ("camera,easting,northing,utm zone\na,500000,4982950.4,33T", (45, 15)),
        ("camera;UTM_X;UTM_Y;Zone\na;500.000;4.982.950,4;33 north", (45, 15)),
        ("camera,x,y,epsg\na,500000,5017049.6,EPSG:32733", (-45, 15)),
        ("camera,utm e,utm n,zone,hemisphere\na,500000,5017049.6,33,South", (-45, 15)),
        ("camera,x,y,zone\na,500000,5017049.6,33S", (-45, 15)),
        ("camera,x,y,zone\na,500000,5017049.6,33G", (-45, 15)),
        ("camera,x,y\na,15,45", (45, 15)),
    ],
)
def test_grid_positions_are_converted(tmp_path, sheet, position):
    (row,) = read(tmp_path, sheet)
    assert (row.latitude, row.longitude) == pytest.approx(position, abs=1e-5)
    assert row.covariates == {}


def test_eastings_without_a_zone_are_named_and_take_the_one_that_is_given(tmp_path):
    (row,) = read(tmp_path, "Station,utm_y,utm_x\na,4982950.4,500000")
    assert (row.latitude, row.covariates["easting"]) == (None, "500000")
    assert "no zone" in read_deployments_with_notes(tmp_path / "d.csv")[1][0]
    ((row,), notes) = read_deployments_with_notes(tmp_path / "d.csv", crs="33N")
    assert (row.latitude, notes) == (45, [])


def test_other_columns_are_covariates_and_dates_among_them_are_named(tmp_path):
    rows = read(tmp_path, "camera;Zone;Height;Out\na;core;0,5;1.3.2024\nb;;1 250;2.3.2024")
    assert [row.covariates for row in rows] == [
        {"Zone": "core", "Height": "0.5", "Out": "1.3.2024"},
        {"Height": "1250", "Out": "2.3.2024"},
    ]
    assert "dates under 'Out'" in read_deployments_with_notes(tmp_path / "d.csv")[1][1]


CELLS = st.sampled_from(
    ["", "33S", "4e6", "1e999", "500000", "9999-12-31", "2024-03-01T10:00Z", "0"]
)
HEADINGS = ["x", "y", "epsg", "lat", "lon", "start", "end", "tz", "true time", "photo", "other"]


@given(st.dictionaries(st.sampled_from(HEADINGS), CELLS | st.text("019-:./ NS+", max_size=9)))
def test_any_cells_are_read_or_refused(tmp_path_factory, cells):
    text = f"camera,{','.join(cells)}\na,{','.join(cells.values())}"
    with suppress(FormatError):
        (row,) = read(tmp_path_factory.mktemp("sheet"), text)
        assert abs(row.latitude or 0) <= 90 and all(start < end for start, end in row.working)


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


@pytest.mark.parametrize("period", ["24/03/01,24/05/20", "24.03.01,24.05.20", "24/3/1,24/5/20"])
def test_a_refused_short_year_is_named_as_the_cause(tmp_path, period):
    with pytest.raises(FormatError, match=r"line 2: start .* year has only two digits; write it"):
        read(tmp_path, f"camera,start,end\na,{period}")


def test_a_day_of_one_digit_shows_that_the_year_is_last(tmp_path):
    (row,) = read(tmp_path, "camera,start,end\na,1/3/24,20/4/24")
    assert (row.starts_at, row.ends_at) == ("2024-03-01", "2024-04-20")
