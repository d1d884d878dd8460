import pytest

from wildsift.media.cameras import camera_folder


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
