import pytest

from tests.trap_cards import make_project, save_photo
from wildsift.intake.ingest import ingested
from wildsift.project import import_labels, read_results


@pytest.fixture
def imported(tmp_path):
    """Import a sheet. Gives the notes, and the time of a file that records none."""
    _, project = make_project(tmp_path, lambda card: save_photo(card / "creek/x.jpg", seed=99))

    def call(*lines, **options):
        (tmp_path / "sheet.csv").write_text("\n".join(lines))
        notes = import_labels(tmp_path / "sheet.csv", project, **options).notes
        times = {row.file: row.captured_at for row in read_results(project)}
        return " ".join(notes), times["creek/x.jpg"]

    return call


@pytest.mark.parametrize(
    "lines",
    [
        ["file,label,datetime", "x.jpg,fox,2024-03-15 07:15:00"],
        ["file,label,Date,Time", "x.jpg,fox,15/03/2024,7:15 AM"],
        ["file,label,datetime", "x.jpg,,2024-03-15 07:15:00", "walker.jpg,person,"],
        ["File,RelativePath,DateTime,Date,Time,Species", "x.jpg,creek,,15-Mar-2024,07:15:00,fox"],
    ],
)
def test_an_undated_file_takes_the_sheets_time(imported, lines):
    assert imported(*lines, preview=True)[1] is None
    assert imported(*lines)[1] == "2024-03-15T07:15:00"


@pytest.mark.parametrize("header", ["file,folder,date,label", "File,RelativePath,Date,Species"])
@pytest.mark.parametrize("date", ["2024-03-15", "2024-03-15 00:00:00"])
def test_a_bare_date_is_not_midnight(imported, header, date):
    notes, time = imported(header, f"x.jpg,creek,{date},fox")
    assert time is None and "no time of day" in notes


def test_a_later_sheet_corrects_an_imported_time(imported):
    imported("file,label,datetime", "x.jpg,fox,2023-03-15 07:15:00")
    assert imported("file,label,datetime", "x.jpg,fox,2024-03-15 07:15")[1] == "2024-03-15T07:15:00"


@pytest.mark.parametrize(
    ("first", "second", "shift"),
    [
        ("2025-03-01 10:00", "2025-03-09 23:00", "+1y"),
        ("2024-02-29 08:30", "2024-03-08 21:30", "-1d1h30m"),
    ],
)
def test_a_corrected_clock_is_named_until_it_is_corrected_here(
    imported, tmp_path, first, second, shift
):
    lines = [
        "File,RelativePath,DateTime,Species",
        f"IMG_1.JPG,ridge\\east,{first},lynx",
        f"IMG_3.JPG,ridge\\east,{second},",
    ]
    assert f'--clock "ridge/east={shift}"' in imported(*lines)[0]
    with ingested(tmp_path / "card", tmp_path / "project", clock_shifts={"ridge/east": shift}):
        pass
    assert "differ" not in imported(*lines)[0]


def test_times_that_differ_unevenly_suggest_no_shift(imported):
    rows = ["east/IMG_1.JPG,lynx,2024-03-01 11:00", "east/IMG_2.JPG,lynx,2024-03-01 12:40"]
    notes, _ = imported("file,label,datetime", *rows)
    assert "2 files of ridge/east differ" in notes and "--clock" not in notes


def test_a_corrected_time_of_an_undated_file_is_not_shifted_twice(imported, tmp_path):
    rows = ["walker.jpg,person,2025-03-02 08:00", "x.jpg,fox,2025-03-15 07:15"]
    assert imported("file,label,datetime", *rows)[1] == "2024-03-15T07:15:00"
    with ingested(tmp_path / "card", tmp_path / "project", clock_shifts={"creek": "+1y"}):
        pass
    assert imported("file,label,datetime", *rows)[1] == "2025-03-15T07:15:00"


def test_times_of_labelling_date_nothing(imported):
    files = ["walker.jpg", "after walker.jpg", "unjudged.jpg", "x.jpg"]
    rows = [f"{file},fox,2024-06-01 12:00:00" for file in files]
    assert imported("file,label,timestamp", *rows)[1] is None
