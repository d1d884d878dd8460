import pytest

from wildsift.errors import FormatError
from wildsift.formats.classes import read_classes, write_classes


def classes_from(tmp_path, rows):
    (tmp_path / "c.csv").write_text(f"Class,Becomes,Group\n{rows}", "utf-8")
    return read_classes(tmp_path / "c.csv")


def test_a_class_file_merges_drops_and_groups(tmp_path):
    classes = classes_from(
        tmp_path, "Sheep,shoats,Livestock\ngoat,Shoats,\nbird,DROP,\ncamp,,Human_Activity"
    )
    names = ["sheep", "GOAT.", "bird", "camp", "zebra"]
    assert [classes.name(name) for name in names] == ["shoats", "shoats", None, "camp", "zebra"]
    assert [classes.group(name) for name in ("shoats", "camp")] == ["livestock", "human activity"]


def test_the_preset_has_aiaias_seventeen_classes_in_three_groups():
    classes = read_classes("AIAIA")
    groups = list(classes.groups.values())
    assert [groups.count(name) for name in ("wildlife", "livestock", "human activity")] == [9, 3, 5]
    assert classes.name("Charcoal_Mound") == "charcoal mound"


@pytest.mark.parametrize("rows", ["a,b,\na,c,", "a,c,x\nb,c,y", "b,c,\na,b,"])
def test_a_contradiction_is_refused_by_line(tmp_path, rows):
    with pytest.raises(FormatError, match="line 3"):
        classes_from(tmp_path, rows)


def test_a_class_file_whose_columns_are_not_understood_is_refused(tmp_path):
    (tmp_path / "c.csv").write_text("class,other\nsheep,shoats\n", "utf-8")
    with pytest.raises(FormatError, match="becomes or group"):
        read_classes(tmp_path / "c.csv")


def test_further_merges_keep_the_renames_and_groups_of_the_first_file(tmp_path):
    first = classes_from(tmp_path, "ewe,Sheep,\ncamel,,livestock\nbird,drop,")
    write_classes(tmp_path / "both.csv", first.followed_by({"Sheep": "goat"}))
    both = read_classes(tmp_path / "both.csv")
    assert [both.name(name) for name in ("ewe", "sheep", "bird")] == ["goat", "goat", None]
    assert both.group("camel") == "livestock"
