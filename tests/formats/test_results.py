import pytest

from wildsift.errors import FormatError
from wildsift.formats.results import open_results


def test_keywords_are_understood_however_they_are_typed(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "person")
    text = f"file,status,verdict,label_source\na.jpg,Duplicate.,EMPTY,{wide}"
    (tmp_path / "a.csv").write_text(text, "utf-8")
    row = open_results(tmp_path / "a.csv").rows({"a.jpg"})["a.jpg"]
    assert (row.status, row.verdict, row.label_is_a_persons) == ("duplicate", "empty", True)


def test_a_table_with_no_rows_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("file,score\n")
    with pytest.raises(FormatError, match="no rows"):
        open_results(tmp_path / "a.csv")
