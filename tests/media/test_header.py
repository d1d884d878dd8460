import io
import struct
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from wildsift.media.exif import Exif, parse_time, read_exif
from wildsift.media.header import content_hash, hash_file, read_header
from wildsift.records import Header

TAG = ExifTags.Base
TIME, TIME_TEXT = datetime(2021, 3, 24, 17, 5, 9), "2021:03:24 17:05:09"
GPS = {1: "S", 2: (12.0, 30.0, 36.0), 3: "W", 4: (70.0, 15.0, 0.0)}


def exif_block(main=None, details=None, gps=None, order="<"):
    exif = Image.Exif()
    exif.endian = order
    exif.update(main or {})
    exif[ExifTags.IFD.Exif] = details or {}
    exif[ExifTags.IFD.GPSInfo] = gps or {}
    return exif.tobytes()


@pytest.fixture
def header_of(tmp_path):
    def read(name="a.jpg", **tags):
        Image.new("RGB", (40, 30)).save(tmp_path / name, exif=exif_block(**tags))
        return read_header(tmp_path / name)

    return read


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("order", "<>")
def test_time_camera_and_position_are_read(header_of, name, order):
    details = {TAG.DateTimeOriginal: TIME_TEXT, TAG.BodySerialNumber: "X1"}
    main = {TAG.Model: "Trail 3 ", TAG.DateTime: "2024:01:01 00:00:00"}
    header = header_of(name, main=main, details=details, gps=GPS, order=order)
    position = pytest.approx(-12.51), pytest.approx(-70.25)
    expected = Header(header.head_hash, 40, 30, TIME, "Trail 3", "X1", *position)
    assert replace(header, image_head_hash=None) == expected


@pytest.mark.parametrize("details", [{}, {TAG.DateTimeOriginal: "0000:00:00 00:00:00"}])
def test_an_unset_date_is_unknown(header_of, details):
    assert header_of(details=details).camera_time is None


def test_the_plain_date_tag_counts_unless_an_editor_wrote_it(header_of):
    assert header_of(main={TAG.DateTime: TIME_TEXT}).camera_time == TIME
    assert header_of(main={TAG.DateTime: TIME_TEXT, TAG.Software: "GIMP 2"}).camera_time is None


def test_placeholders_for_position_and_serial_are_unknown(header_of):
    zeros = {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}
    header = header_of(gps=zeros, details={TAG.BodySerialNumber: "0000"})
    assert (header.latitude, header.longitude, header.serial) == (None, None, None)


@pytest.mark.parametrize(
    "text",
    [
        *["2021-03-24T17:05:09.000000Z", "2021/3/24 17:5:9", "2021:03:24 17:05:09+02:00"],
        *["2021: 3:24 17: 5: 9", "20210324_170509", "20210324170509", "2021:03:24 05:05:09 pm"],
        *["24.03.2021 17:05:09", "03/24/2021 5:05:09 PM", "Wed Mar 24 17:05:09 2021"],
    ],
)
def test_other_spellings_of_a_date_are_read(text):
    assert parse_time(text) == TIME


@pytest.mark.parametrize(
    "text",
    ["", "    :  :     :  :  ", "03/04/2021 10:00:00", "2021:02:30 10:00:00", "2021-03-24"],
)
def test_a_blank_ambiguous_impossible_or_partial_date_is_unknown(text):
    assert parse_time(text) is None


@pytest.mark.parametrize(
    "parts",
    [
        {0: b"\x01\xf1\x03\0", 22: struct.pack("<6H", 9, 5, 17, 3, 24, 2021), 42: b"X\x001\0"},
        {0: b"\x01\xf1\x03\0", 22: struct.pack(">6H", 9, 5, 17, 3, 24, 2021), 42: b"X\x001\0"},
        {0: b"RECONYXH2", 62: struct.pack("<6H", 9, 5, 17, 24, 3, 2021), 126: b"X\x001\0"},
        {0: b"RECONYXUF", 59: struct.pack("<5BH", 9, 5, 17, 24, 3, 2021), 75: b"X1"},
        {0: b"RECONYXMF", 78: struct.pack("<6H", 9, 5, 17, 3, 24, 2021), 140: b"X\x001\0"},
        {0: b"RECONYXHF4K", 47: struct.pack("<5BH", 9, 5, 17, 24, 3, 2021), 132: b"X1"},
    ],
    ids=["HyperFire", "HyperFire swapped", "HyperFire 2", "UltraFire", "MicroFire", "4K"],
)
def test_reconyx_maker_notes_give_time_and_serial(header_of, parts):
    note = bytearray(200)
    for offset, part in parts.items():
        note[offset : offset + len(part)] = part
    header = header_of(details={TAG.MakerNote: bytes(note)})
    assert (header.camera_time, header.serial) == (TIME, "X1")


def test_real_cameras_agree_with_exiftool(shared):
    samples = shared / "data/formats/images/exif-samples"
    reconyx = read_header(samples / "Reconyx_HC500_Hyperfire.jpg")
    assert (reconyx.camera_time, reconyx.serial) == (datetime(2020, 3, 16, 10), "H500EE06130468")
    assert read_header(next(shared.glob("data/trap/caribou/*/*"))).serial == "H2RXEL09018671"
    assert read_header(samples / "DSCN0010.jpg").latitude == pytest.approx(43.467448)


def test_the_size_is_found_behind_long_metadata(tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "a.jpg", icc_profile=bytes(200_000))
    assert read_header(tmp_path / "a.jpg").width_px == 40


def test_png_metadata_is_found_behind_the_picture(tmp_path):
    file = io.BytesIO()
    Image.new("RGB", (40, 30)).save(file, "PNG", exif=exif_block({TAG.Model: "Late"}))
    data = file.getvalue()
    exif, picture, end = (data.index(chunk) - 4 for chunk in (b"eXIf", b"IDAT", b"IEND"))
    (tmp_path / "a.png").write_bytes(
        data[:exif] + data[picture:end] + data[exif:picture] + data[end:]
    )
    assert read_header(tmp_path / "a.png").camera_model == "Late"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("data", [b"", b"text", b"\xff\xd8\xff\xe1\xff", b"II*\0\xff\xff\xff\xff"])
def test_damaged_content_leaves_the_fields_unknown(tmp_path, data):
    (tmp_path / "a.jpg").write_bytes(data)
    header = read_header(tmp_path / "a.jpg")
    assert header == Header(header.head_hash, image_head_hash=header.image_head_hash)


@given(st.integers(0, 250), st.binary(max_size=6), st.integers(0, 400))
def test_damaged_exif_gives_only_possible_values(offset, junk, length):
    block = exif_block({TAG.Orientation: 6}, {TAG.DateTimeOriginal: TIME_TEXT}, GPS)[6:]
    exif = read_exif((block[:offset] + junk + block[offset + len(junk) :])[:length])
    assert 1 <= exif.orientation <= 8 and abs(exif.latitude or 0) <= 90
    assert length >= 8 or exif == Exif()


def test_a_file_that_is_gone_raises(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_header(tmp_path / "a.jpg")


def test_copies_share_their_hashes_and_look_alikes_do_not(tmp_path):
    data = bytes(range(256)) * 4000
    contents = {"a": data, "copy": data, "alike": data[:-1] + b"x", "longer": data + b"x"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    head = {name: read_header(tmp_path / name).head_hash for name in contents}
    assert head["a"] == head["copy"] != head["longer"]
    assert hash_file(tmp_path / "copy") == content_hash(data) != hash_file(tmp_path / "alike")
    assert content_hash(b"") == "99aa06d3014798d86001c324468d497f"
