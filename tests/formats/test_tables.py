import csv
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from wildsift.errors import FormatError
from wildsift.formats import sheet_rows
from wildsift.formats.tables import read_table, write_csv

COLUMNS = {"file": ("file name",), "label": ("species",)}
CLEAN = {"file": ["a/é.jpg", "b.jpg"], "label": ["lynx", "roe, deer"]}


def read(tmp_path, text, columns=COLUMNS, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "t.csv", columns)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'file,label\na/é.jpg,lynx\nb.jpg,"roe, deer"',
        'file,label\na/é.jpg,lynx\0\nb.jpg,"roe, deer"\nTotal,2\n',
        '```csv\nfile,label\na/é.jpg,lynx\nb.jpg,"roe, deer"\nTotal,2\n```',
        "~~~;\r\nfile;label\r\na/é.jpg;lynx\r\nb.jpg;roe, deer\r\n~~~;\r\n",
        "sep=;\r\nSurvey, 2024;\r\n\r\nFILE;Label\r\na/é.jpg;lynx\r\n;\r\nb.jpg;roe, deer\r\n",
        "\tSpecies \tFile_Name\n1\t lynx\ta/é.jpg\n\tSpecies \tFile_Name\n2\troe, deer\tb.jpg\n",
    ],
)
def test_sheets_as_people_save_them_read_alike(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding=encoding).columns == CLEAN


def test_workbook_table_is_found_on_any_sheet_but_not_on_two(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Labels")
    for row in [["Title"], [], ["File", "Label"], *zip(*CLEAN.values(), strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", COLUMNS)
    assert (table.columns, table.lines) == (CLEAN, [4, 5])
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(FormatError, match="Labels Copy"):
        read_table(tmp_path / "t.xlsx", COLUMNS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ('file,label\na.jpg,"lynx\nb.jpg,fox', "line 2: a quotation"),
        ("a.jpg,lynx", "no header row"),
        ("file,label,Label\n", "2 columns named label"),
        ("file,label\na.jpg,roe, deer", "line 2 has more cells"),
    ],
)
def test_doubtful_tables_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, text)


def test_oversized_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_rows, "MAX_TABLE_BYTES", 5)
    with pytest.raises(FormatError, match="split it"):
        read(tmp_path, "file,label\n")


def column(tmp_path, cells):
    return read(tmp_path, "x;y\n" + "\n".join(f"{cell};1" for cell in cells), {"x": (), "y": ()})


@pytest.mark.parametrize(
    "cells",
    [
        ["0.5", "-1234.25", ""],
        ["0,5", "-1.234,25", "NA"],
        ["50%", "-1,234.25", "-"],
        ["0.5", "-1234.25", "?"],
        ["5e-1", "\N{MINUS SIGN}1 234.25", ""],
    ],
)
def test_numbers_in_local_spellings(tmp_path, cells):
    assert column(tmp_path, cells).numbers("x") == [0.5, -1234.25, None]


@pytest.mark.parametrize("cell", ["1,234", "inf", "two", "1.2.3"])
def test_doubtful_numbers_name_their_line(tmp_path, cell):
    with pytest.raises(FormatError, match="line 3"):
        column(tmp_path, ["1", cell]).numbers("x")


def test_counts_take_separators_and_refuse_fractions(tmp_path):
    assert (
        column(tmp_path, ["287,722", "287.722", "287 722", "287722.0"]).counts("x") == [287722] * 4
    )
    for cell in ["1.5", "-1", "2.000"]:
        with pytest.raises(FormatError, match="line 2"):
            column(tmp_path, [cell]).counts("x")


cell_text = st.text("=+-@'\",;aé ", min_size=1).map(str.strip).filter(bool)


@given(cell_text, cell_text)
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, file, label):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_csv(path, ["file", "label", "x"], [(file, label, -1.5)])
    with path.open(encoding="utf-8", newline="") as stream:
        (raw,) = csv.DictReader(stream)
    assert raw["file"][0] not in "=+-@" and raw["label"][0] not in "=+-@"
    assert path.parent / raw["file"] == path.parent / file
    assert raw["x"] == "-1.5"
    assert read_table(path, COLUMNS).columns == {"file": [file], "label": [label]}


def test_every_cell_that_a_spreadsheet_would_run_is_guarded_even_if_it_is_the_only_one(tmp_path):
    chance, path = random.Random(0), tmp_path / "t.csv"
    for _ in range(300):
        row = ["a", "b"]
        text = "".join(chance.choices("'\"=-@, \t\r\n\xa0x", k=chance.randint(1, 4)))
        row[at := chance.randrange(2)] = text
        write_csv(path, ["one", "other"], [row])
        with path.open(encoding="utf-8", newline="") as stream:
            written = list(csv.reader(stream))[1][at]
        would_run = text.lstrip("'").lstrip().startswith(("=", "-", "@"))
        assert written == (f"'{text}" if would_run else text)
