import struct
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import write_passing
from tests.trap_cards import save_photo
from wildsift.media.header import read_header
from wildsift.media.named_times import time_in_name
from wildsift.media.video_headers import read_video_exif
from wildsift.media.videos import sample_video

TIME = datetime(2024, 3, 5, 19, 15, 7)


@pytest.mark.parametrize(
    "name",
    [
        "20240305_191507.jpg",
        "VID_20240305191507_2.mp4",
        "Station 1__2024-03-05__19-15-07(2).JPG",
        "2024-03-05T19.15.07.jpg",
        "Photo 2024-03-05 at 07.15.07 PM.jpg",
        "2024_03_05_19h15m07s.avi",
        "012345678901234-11-4-03052024191507-SYFW00002.jpg",
    ],
)
def test_a_time_in_a_name_is_read(name):
    assert time_in_name(name) == TIME


@pytest.mark.parametrize(
    "name",
    [
        "IMG_0001.JPG",
        "06260042.AVI",
        "IMG-20240305-WA0001.jpg",
        "20240305_0715.jpg",
        "20240305_000123.jpg",
        "05-03-2024_19-15-07.jpg",
        "20240305T191507Z.jpg",
        "20240231_191507.jpg",
        "920240305191507.jpg",
        "20240305_191507 copied 20240401_080000.jpg",
    ],
)
def test_a_name_that_leaves_doubt_gives_no_time(name):
    assert time_in_name(name) is None


def test_a_day_above_twelve_shows_the_order():
    expected = TIME.replace(day=21)
    assert (
        time_in_name("21-03-2024 19.15.07.jpg") == time_in_name("03212024_191507.jpg") == expected
    )


@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2099, 1, 1)), st.text("0123456789_-a", max_size=9)
)
def test_a_name_gives_its_own_time_or_none(time, prefix):
    time = time.replace(microsecond=0)
    assert time_in_name(f"{time:%Y-%m-%d_%H-%M-%S}.jpg") == time
    assert time_in_name(f"{prefix}x{time:%Y%m%d_%H%M%S}.jpg") in (time, None)


def test_what_a_file_records_outranks_its_name(tmp_path):
    save_photo(tmp_path / "20240305_191507.jpg", "09 10:00")
    assert read_header(tmp_path / "20240305_191507.jpg").camera_time == datetime(2024, 3, 9, 10)


def avi_with_exif(path):
    """The stream data takes the place of the padding that follows the stream's format."""
    data = bytearray(write_passing(path, count=3).read_bytes())
    main = struct.pack("<HHHIII", 1, 0x8769, 4, 1, 18, 0)
    details = struct.pack("<HHHIII", 1, 0x9003, 2, 20, 36, 0) + b"2024:03:05 19:15:07\0"
    at, content = data.index(b"JUNK"), b"AVIF\0\0\0\0" + main + details
    data[at : at + 4] = b"strd"
    data[at + 8 : at + 8 + len(content)] = content
    path.write_bytes(data)
    return path


def wmv_created(path, time):
    data = bytearray(write_passing(path, count=3, codec="wmv2").read_bytes())
    ticks = int((time - datetime(1601, 1, 1)).total_seconds()) * 10**7
    struct.pack_into("<Q", data, data.index(bytes.fromhex("a1dcab8c47a9cf11")) + 48, ticks)
    path.write_bytes(data)
    return path


def test_an_avi_has_the_time_of_its_stream_data(tmp_path):
    assert read_header(avi_with_exif(tmp_path / "a.avi")).camera_time == TIME


def test_a_wmv_has_the_time_of_its_header_unless_that_is_unset(tmp_path):
    assert read_header(wmv_created(tmp_path / "a.wmv", TIME)).camera_time == TIME
    for epoch in (datetime(1601, 1, 1), datetime(1970, 1, 1)):
        assert read_header(wmv_created(tmp_path / "a.wmv", epoch)).camera_time is None


def test_damaged_video_headers_never_raise(tmp_path):
    random, times = np.random.default_rng(0), set()
    for path in (avi_with_exif(tmp_path / "a.avi"), wmv_created(tmp_path / "a.wmv", TIME)):
        head = np.frombuffer(path.read_bytes()[:400], np.uint8)
        for _ in range(400):
            damaged = head.copy()
            damaged[random.integers(400, size=6)] = random.choice([0, 1, 255], 6)
            path.write_bytes(damaged[: random.choice([400, random.integers(400)])])
            with path.open("rb") as file:
                times.add(read_video_exif(file).camera_time)
    assert {TIME, None} <= times


@pytest.mark.parametrize(
    ("name", "codec", "kind"),
    [
        ("a.TLS", "mjpeg", "avi"),
        ("a.mkv", "mpeg4", None),
        ("a.MTS", "libx264", "mpegts"),
        ("a.mpg", "mpeg2video", None),
        ("a.flv", "flv", None),
        ("a.3gp", "mpeg4", None),
    ],
)
def test_other_containers_are_read_as_videos(tmp_path, name, codec, kind):
    path = write_passing(tmp_path / name, count=60, codec=codec, kind=kind)
    clip = sample_video(path)
    assert (read_header(path).width_px, len(clip.frames), clip.problem) == (192, 4, None)


def test_a_cut_off_matroska_file_is_damaged(tmp_path):
    path = write_passing(tmp_path / "a.mkv", rate=5, codec="mjpeg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "ends before" in sample_video(path).problem
