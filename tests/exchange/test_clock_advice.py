"""Following what an import says of Timelapse's corrected times gives those times."""

import re

import pytest

from tests.exchange.test_deployments import Field
from wildsift import project as ws

VISITS = {"a/visit1/1.jpg": "05 10:00", "a/visit2/1.jpg": "15 10:00", "a/visit2/2.jpg": "16 10:00"}
ONE_FOLDER = {"a/1.jpg": "05 10:00", "a/2.jpg": "15 10:00", "a/3.jpg": "16 10:00"}
PERIODS = """station,camera,start,end,clock shift
Hill,a,2024-03-01,2024-03-11,+1h
Hill,a,2024-03-11,2024-03-21,"""
IN_UTC = "station,camera,start,end,time zone,clock zone\nHill,a,2024-03-01,2024-03-21,+02:00,UTC"


def imported(field, times):
    rows = [
        f"{name},{folder},2024-03-{time},lynx"
        for path, time in times.items()
        for folder, _, name in [path.rpartition("/")]
    ]
    sheet = field.home / "timelapse.csv"
    sheet.write_text("\n".join(["File,RelativePath,DateTime,Species", *rows]))
    return " ".join(ws.import_labels(sheet, field.project).notes)


def times_of(field):
    found = ws.read_results(field.project)
    return {row.file: row.captured_at[8:16].replace("T", " ") for row in found}


@pytest.mark.parametrize(
    ("sheet", "hours", "expected"),
    [
        (None, (13, 13), {"a": "+3h"}),
        (None, (10, 13), {"a/visit2": "+3h"}),
        (None, (8, 13), {"a/visit1": "-2h", "a/visit2": "+3h"}),
        (PERIODS, (11, 13), {"a/visit2": "+3h"}),
        (IN_UTC, (15, 15), {"a": "+3h"}),
    ],
    ids=["camera", "one visit", "each visit", "beside a row's shift", "with a clock zone"],
)
def test_the_advised_option_gives_the_corrected_times(tmp_path, sheet, hours, expected):
    field = Field(tmp_path)
    field.shoot(*VISITS.items())
    if sheet:
        field.sheet(sheet)
    true = {path: f"{time[:2]} {hours['visit2' in path]:02}:00" for path, time in VISITS.items()}
    options = dict(re.findall(r'--clock "(.+?)=(.+?)"', imported(field, true)))
    assert options == expected
    field.run(clock_shifts=options)
    assert "differ" not in imported(field, true)
    assert times_of(field) == true


@pytest.mark.parametrize("first_listed", [0, 1])
def test_a_part_of_a_folder_is_corrected_by_its_row(tmp_path, first_listed):
    field = Field(tmp_path)
    field.shoot(*ONE_FOLDER.items())
    field.sheet(PERIODS)
    true = {"a/1.jpg": "05 11:00", "a/2.jpg": "15 13:00", "a/3.jpg": "16 13:00"}
    notes = imported(field, dict(list(true.items())[first_listed:]))
    assert "--clock" not in notes
    assert "`clock shift` +3h from 2024-03-15 13:00:00 to 2024-03-16 13:00:00" in notes
    field.sheet(PERIODS + "+3h")
    assert times_of(field) == true
