import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.media.cameras import assign_cameras, camera_folder


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("a.jpg", ""),
        ("DCIM/100RECNX/a.jpg", ""),
        ("ridge/cam1/dcim/101RECNX/a.jpg", "ridge/cam1"),
        ("ridge/DCIM/100ABCDE/a.jpg", "ridge"),
        ("ridge/100EK113/a.jpg", "ridge"),
        ("ridge/100MEDIA/a.jpg", "ridge"),
        ("ridge/102_BTCF/a.jpg", "ridge"),
        ("101NORTH/a.jpg", "101NORTH"),
        ("ridge/20190708/a.jpg", "ridge/20190708"),
        ("DCIM/cam1/a.jpg", "cam1"),
    ],
)
def test_only_the_levels_that_a_camera_made_are_stripped(path, folder):
    assert camera_folder(path) == folder


def test_rollover_folders_are_one_camera_which_its_videos_join():
    files = [("s/c/DCIM/100RECNX/1.JPG", "X1"), ("s/c/DCIM/101RECNX/1.AVI", None)]
    assert assign_cameras(files, "cards") == [("s", "s/c")] * 2


def test_serials_split_a_folder_that_holds_several():
    files = [("s/1.jpg", "X1"), ("s/2.jpg", "X2"), ("s/3.avi", None), ("t/1.jpg", "X1")]
    cameras = [camera for _, camera in assign_cameras(files, "cards")]
    assert cameras == ["s (X1)", "s (X2)", "s", "t"]


def test_loose_files_take_the_name_of_the_root_without_joining_a_namesake():
    assert assign_cameras([("1.jpg", None)], "cards") == [("cards", "cards")]
    loose, inner = assign_cameras([("1.jpg", None), ("cards/1.jpg", None)], "cards")
    assert loose[1] != inner[1]


@pytest.mark.parametrize(("level", "camera"), [(0, "cards"), (1, "s"), (2, "s/c")])
def test_the_level_overrides_folders_and_serials(level, camera):
    files = [("s/c/may/1.jpg", "X1"), ("s/c/june/1.jpg", "X2")]
    assert {name for _, name in assign_cameras(files, "cards", level)} == {camera}


folders = st.lists(st.sampled_from(["a/", "b/", "DCIM/", "100MEDIA/"]), max_size=4).map("".join)


@given(st.lists(st.tuples(folders, st.sampled_from([None, "X1", "X2"]))))
def test_a_camera_never_mixes_folders_or_serials(files):
    members = {}
    for (path, serial), (_, camera) in zip(files, assign_cameras(files, "root"), strict=True):
        members.setdefault(camera, []).append((camera_folder(path), serial))
    for pairs in members.values():
        assert len({folder for folder, _ in pairs}) == 1
        assert len({serial for _, serial in pairs if serial}) <= 1
