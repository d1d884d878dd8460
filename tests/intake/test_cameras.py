"""Which camera took each file, with no sheet to say so."""

from datetime import datetime, timedelta

import pytest

from wildsift.intake.cards import read_cards
from wildsift.intake.naming import Naming
from wildsift.intake.stays import reconcile


def cameras(*files, level=None):
    """Each file is a path, a serial number and a day of spring 2024."""
    rows = [
        {
            "id": number,
            "path": path,
            "serial": serial,
            "camera_time": (datetime(2024, 3, 1) + timedelta(day)).isoformat(),
        }
        for number, (path, serial, day) in enumerate(files)
    ]
    naming = Naming(read_cards(rows, ""), "cards", [])
    names = reconcile([], naming, naming.of([]), level, {}, {}, set(), set()).cameras.names
    by_id = {file["id"]: names[card] for card in naming.cards for file in card.files}
    return [by_id[number] for number in range(len(files))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("s/c/DCIM/100RECNX", "s/c/DCIM/101RECNX"),
        ("s/c/visit1", "s/c/Visit 2"),
        ("s/c/1st check", "s/c/check_02_2024-04-01"),
        ("s/c/2024-03-01", "s/c/20240401"),
        ("s/c/1.3.2024", "s/c/Apr 2024"),
        ("s/c/March", "s/c/April"),
        ("s/c/SD1", "s/c/card 2"),
        ("round 1/s/c", "round 2/s/c"),
        ("2024/s/c", "s/2024-03/c"),
        ("s/c_2024-03-01_2024-03-31", "s/2024-04-01 c"),
    ],
)
def test_a_cameras_visits_are_one_camera(one, other):
    assert cameras((f"{one}/1.jpg", None, 0), (f"{other}/1.jpg", None, 20)) == ["s/c"] * 2


@pytest.mark.parametrize(
    "names",
    [
        ("s/A", "s/B"),
        ("s/Spring", "s/Oak"),
        ("s/2019", "s/2020"),
        ("card1", "card2"),
        ("s/1", "s/2"),
    ],
)
def test_other_folders_are_cameras(names):
    files = [(f"{name}/1.jpg", None, 9 * at) for at, name in enumerate(names)]
    assert cameras(*files) == list(names)


def test_cards_that_were_filled_at_once_are_two_cameras():
    files = ("s/sd1/1.jpg", None, 0), ("s/sd1/2.jpg", None, 9), ("s/sd2/1.jpg", None, 4)
    assert cameras(*files) == ["s/sd1", "s/sd1", "s/sd2"]


def test_serial_numbers_part_a_folder_only_if_they_worked_at_once():
    first = ("s/1.jpg", "X1", 0), ("s/2.jpg", "X1", 9), ("s/3.avi", None, 9)
    assert cameras(*first, ("s/4.jpg", "X2", 12)) == ["s"] * 4
    assert cameras(*first, ("s/4.jpg", "X2", 5)) == ["s (X1)", "s (X1)", "s", "s (X2)"]


def test_loose_files_take_the_name_of_the_root_without_joining_a_namesake():
    assert cameras(("1.jpg", None, 0)) == ["cards"]
    assert len(set(cameras(("1.jpg", None, 0), ("cards/1.jpg", None, 0)))) == 2


@pytest.mark.parametrize(("level", "camera"), [(0, "cards"), (1, "s"), (2, "s/c")])
def test_the_level_overrides_folders_and_serials(level, camera):
    files = ("s/c/x/1.jpg", "X1", 0), ("s/c/y/1.jpg", "X2", 0)
    assert cameras(*files, level=level) == [camera] * 2
