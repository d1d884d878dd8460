import pytest
from openpyxl import Workbook

from wildsift.errors import FormatError
from wildsift.formats.label_sheets import read_label_sheet, sheet_of
from wildsift.formats.label_sources import read_matched
from wildsift.formats.tables import write_csv
from wildsift.formats.workbook import write_xlsx
from wildsift.records import Details, Label, Scope

NORTH = ["north/DCIM/100RECNX/IMG_0001.JPG", "north/DCIM/100RECNX/IMG_0002.JPG"]
TIME = "2024-03-31T12:00:00.125Z"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "l.csv").write_text(text, encoding)
        return read_label_sheet(tmp_path / "l.csv")

    return read


def test_details_go_by_their_usual_headings_and_other_columns_are_custom_fields(read):
    sheet = read(
        "File,Species,Gender,Life stage,Animal ID,Side,Identified by,Behaviour,Date,verdict\n"
        "a.jpg,lynx,F,Juv.,Luna B,L,First,Marking,2024-03-01,occupied\n"
        "b.jpg,lynx,?,NA,-,r,,NA,2024-03-01,occupied\n"
        "c.jpg,,,,,,,,,\n"
    )
    luna = Details("female", "juvenile", "Luna B", "left", (("Behaviour", "Marking"),))
    assert sheet.labels == [
        Label("a.jpg", "lynx", None, luna, "First"),
        Label("b.jpg", "lynx", None, Details(flank="right")),
    ]
    assert sheet.notes == [
        "Columns left unread: verdict.",
        "Kept as custom fields: Behaviour.",
        "1 rows have no label, and are left out (line 4).",
        "2 rows have a date with no time of day, which is not read.",
    ]


def test_males_and_females_of_one_file_stay_apart(read):
    labels = read("file,label,count,sex\na.jpg,deer,1,M\na.jpg,deer,3,F\n").match(["a.jpg"]).labels
    assert [(each.count, each.details.sex) for each in labels] == [(1, "male"), (3, "female")]


def test_details_are_not_given_to_each_of_several_species(read):
    sheet = read("file,label,count,sex,note\na.jpg,deer;fox,2,M,snow\n")
    snow = Details(fields=(("note", "snow"),))
    assert sheet.labels == [Label("a.jpg", "deer", None, snow), Label("a.jpg", "fox", None, snow)]
    assert "name several species" in sheet.notes[-1]


def test_words_for_no_animal_are_empty_and_a_count_of_zero_is_no_animal(read):
    sheet = read(
        "file,species,species 2,count\na,none,,0\nb,no animals,,0\nc,misfire,,\nd,fox,,0\n"
        "e,fox,None,2\n"
    )
    assert sheet.labels == [*(Label(file, "empty") for file in "abc"), Label("e", "fox", 2)]
    assert sheet.notes == ["1 rows name an animal with a count of 0, and are left out (line 5)."]


def test_rows_of_a_camera_that_the_project_lacks_are_listed(read):
    sheet = read("camera,file,species\nsouth,IMG_0001.JPG,lynx\nNorth,IMG_0001.JPG,fox\n")
    matching = sheet.match(NORTH)
    assert matching.labels == [Label(NORTH[0], "fox")]
    assert matching.unmatched == ["south/IMG_0001.JPG"]
    assert sheet.match(["IMG_0001.JPG"], "north").labels == [Label("IMG_0001.JPG", "fox")]
    both = sheet.match([*NORTH, "south/IMG_0001.JPG"]).labels
    assert set(both) == {Label(NORTH[0], "fox"), Label("south/IMG_0001.JPG", "lynx")}
    with pytest.raises(FormatError, match="these cameras: south, North"):
        sheet.match(["east/IMG_0001.JPG"])


def test_a_path_or_a_name_of_its_own_needs_no_known_camera(read):
    sheet = read("camera,file,species\nC7,north/IMG_1.JPG,fox\nC7,fox at dawn.jpg,fox\n")
    assert len(sheet.match(["north/IMG_1.JPG", "north/fox at dawn.jpg"]).labels) == 2


def test_a_doubtful_alphabet_is_pointed_out(read):
    text = "file;species\na.jpg;čagalj\n"
    (note,) = read(text, "cp1250").notes
    assert "not UTF-8" in note and "'èagalj'" in note
    assert read(text, "utf-16").notes == []


def test_a_merged_cell_labels_each_of_its_rows(tmp_path):
    book = Workbook()
    for row in [["Season 1"], ["file", "species"], ["a", "bobcat"], ["b"], ["c"], ["d"]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B5")
    book.save(tmp_path / "l.xlsx")
    assert read_label_sheet(tmp_path / "l.xlsx").labels == [Label(f, "bobcat") for f in "abc"]


@pytest.mark.parametrize("heading", ["label_source", "Source"])
@pytest.mark.parametrize("folder", ["folder", "RelativePath"])
def test_only_a_persons_own_rows_are_labels(tmp_path, heading, folder):
    sheet, files = tmp_path / "l.csv", {"n/a": None, "n/b": None}
    rows = f"file,{folder},species,{heading}\na,n,fox,person\nb,n,fox,event\n"
    sheet.write_text(rows)
    assert [label.file for label in read_matched(sheet, files).labels] == ["n/a"]
    sheet.write_text(f"{rows}c,n,fox,model\n")
    with pytest.raises(FormatError, match="a model's guesses"):
        read_matched(sheet, files)


@pytest.mark.parametrize(("column", "cell"), [("scope", "burst"), ("labelled_at", "Monday")])
def test_an_unknown_scope_or_time_is_refused_with_its_line(read, column, cell):
    with pytest.raises(FormatError, match=f"line 2: {column} '{cell}'"):
        read(f"file,label,{column}\na.jpg,fox,{cell}\n")


@pytest.mark.parametrize(("write", "name"), [(write_csv, "l.csv"), (write_xlsx, "l.xlsx")])
def test_a_written_sheet_reads_back_exactly(tmp_path, write, name):
    awkward = {"Date": "moult", "Source": "model", "=sum": "=1+1", "species 2": "?", "n": "a,\nb"}
    details = Details("male", "cub", "007", "left", tuple(sorted(awkward.items())))
    labels = [
        Label("=a.jpg", "deer, mule", 2, details, "@First", Scope.FILE, TIME),
        Label("b.jpg", "čagalj", None, Details("m", "?", "?"), "Second", Scope.REST, TIME),
    ]
    write(tmp_path / name, *sheet_of(labels))
    assert read_label_sheet(tmp_path / name).labels == labels


def test_disputed_labels_and_those_of_another_file_are_no_truth(tmp_path):
    (tmp_path / "l.csv").write_text(
        "file,label,observer,scope\na,fox,First,\na,dog,Second,\n"
        "b,fox,First,rest of event\nc,fox,First,\n"
    )
    matching = read_matched(tmp_path / "l.csv", dict.fromkeys("abc"))
    assert [label.file for label in matching.labels] == ["c"]


@pytest.mark.parametrize(("cell", "warnings"), [("0.83", 1), ("high", 0)])
def test_a_sheet_with_a_models_scores_is_pointed_out(tmp_path, cell, warnings):
    write_csv(tmp_path / "a.csv", ["file", "label", "Confidence"], [["a.jpg", "fox", cell]])
    notes = read_label_sheet(tmp_path / "a.csv").notes
    assert sum("looks like a model's" in note for note in notes) == warnings
