from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.errors import FormatError
from wildsift.formats.species_lists import read_scientific_names, read_species
from wildsift.formats.workbook import write_xlsx


@pytest.mark.parametrize(
    "text",
    [
        "lynx\n\nroe  deer\n",
        "lynx, roe deer",
        "# ours\n1\tlynx\n2\troe deer",
        "List, 2024\n\nNo;Scientific name;Common_Name\n1;L. lynx;lynx\n2;C. c., L.;roe deer",
        'Species,seen\n"lynx",3\nn/a,1\nroe deer,4\nTotal,8',
    ],
)
def test_lists_as_people_keep_them_agree(tmp_path, text):
    (tmp_path / "s.csv").write_text(text, "utf-16")
    assert read_species(tmp_path / "s.csv") == ["lynx", "roe deer"]


def test_scientific_names_are_kept_without_authors_or_abbreviations(tmp_path):
    rows = ["Common name;Latin Name", "Loup;Canis lupus Linnaeus, 1758", "Renard;VULPES VULPES"]
    rows += ["Lievre;Lepus sp.", "Chevreuil;C. capreolus", ";Meles meles", "Chat"]
    (path := tmp_path / "s.csv").write_text("\n".join(rows))
    assert read_species(path) == ["Loup", "Renard", "Lievre", "Chevreuil", "Meles meles", "Chat"]
    expected = {"Loup": "Canis lupus", "Renard": "Vulpes vulpes", "Lievre": "Lepus"}
    assert read_scientific_names(path) == expected


def test_a_workbook_needs_no_heading(tmp_path):
    write_xlsx(tmp_path / "s.xlsx", ["lynx"], [["roe deer"]])
    assert read_species(tmp_path / "s.xlsx") == ["lynx", "roe deer"]


@given(st.binary(max_size=40) | st.text('a1,;"\n\t#', max_size=20).map(str.encode))
def test_any_bytes_give_names_or_a_message(tmp_path_factory, content):
    (path := tmp_path_factory.mktemp("list") / "s.txt").write_bytes(content)
    with suppress(FormatError):
        assert all(name.strip() for name in read_species(path))


def test_a_markdown_fence_is_no_species(tmp_path):
    (tmp_path / "list.txt").write_text("```text\nlynx\nroe deer\n```\n")
    assert read_species(tmp_path / "list.txt") == ["lynx", "roe deer"]
