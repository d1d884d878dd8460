import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from wildsift.media.header import read_header
from wildsift.media.stills import decode_still

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP"]
QUARTERS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [220, 220, 220]]], np.uint8)
UPRIGHT = QUARTERS.repeat(48, axis=0).repeat(64, axis=1)
NOISE = np.random.default_rng(0).integers(60, 200, (240, 320, 3), np.uint8)
# How a camera stores an upright scene under each orientation, from the EXIF standard's table.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


def encode(pixels, kind="JPEG", mode=None, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


def difference(pixels, expected):
    assert pixels.shape == expected.shape and pixels.dtype == np.uint8
    return np.abs(pixels.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encode(STORED[orientation], kind, exif=exif)
    assert difference(decode_still(data).pixels, UPRIGHT) < 4
    small = decode_still(data, (64, 48))
    assert difference(small.pixels, UPRIGHT[::2, ::2]) < 6
    (tmp_path / "a").write_bytes(data)
    header = read_header(tmp_path / "a")
    assert (small.width_px, small.height_px) == (header.width_px, header.height_px) == (128, 96)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("JPEG", "L"), ("TIFF", "CMYK"), ("PNG", "P"), ("PNG", "RGBA")],
)
def test_every_colour_mode_comes_out_as_rgb(kind, mode):
    expected = np.asarray(Image.fromarray(UPRIGHT).convert(mode).convert("RGB"))
    still = decode_still(encode(UPRIGHT, kind, mode))
    assert still.problem is None and difference(still.pixels, expected) < 4


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_grey_is_scaled_and_not_clipped(kind, white):
    levels = np.array([[0, white // 5, white]], np.uint16)
    assert decode_still(encode(levels, kind)).pixels[0, :, 1].tolist() == [0, 51, 255]


def test_an_mpo_gives_its_first_picture():
    data = encode(UPRIGHT, "MPO", save_all=True, append_images=[Image.fromarray(NOISE)])
    still = decode_still(data)
    assert still.problem is None and difference(still.pixels, UPRIGHT) < 4


@given(st.sampled_from(["JPEG", "TIFF"]), st.integers(1, 400), st.integers(1, 300))
def test_a_reduced_picture_is_large_enough_and_never_enlarged(kind, width, height):
    rows, columns, _ = decode_still(encode(NOISE, kind), (width, height)).pixels.shape
    assert min(width, 320) <= columns <= 320 and min(height, 240) <= rows <= 240
    if width <= 160 and height <= 120:
        assert columns <= 160


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_truncated_file_gives_its_top_and_a_problem(kind):
    data = encode(NOISE, kind)
    still = decode_still(data[: len(data) // 2])
    assert "ends before" in still.problem
    assert difference(still.pixels[:60], decode_still(data).pixels[:60]) == 0


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("kept_bytes", [0, 2, 4000])
def test_a_zero_filled_tail_is_noticed(options, kept_bytes):
    data = bytearray(encode(NOISE, quality=95, **options))
    start, end = len(data) // 2, len(data) - kept_bytes
    data[start:end] = bytes(end - start)
    still = decode_still(bytes(data))
    assert still.problem and still.pixels is not None


@pytest.mark.parametrize("padding", [b"\x55" * 30, bytes(3000)], ids=["stray", "zeros"])
def test_padding_around_the_end_marker_is_no_damage(padding):
    data = encode(NOISE)
    for padded in (data + padding, data[:-2] + padding + data[-2:]):
        still = decode_still(padded)
        assert still.problem is None and difference(still.pixels, decode_still(data).pixels) == 0


def test_padding_between_segments_is_no_damage_and_hides_none():
    data = encode(NOISE).replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)
    assert decode_still(data).problem is None
    assert "ends before" in decode_still(data[:-2000]).problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"some text", "readable picture"), (b"\xff\xd8\xff\xe0\0", "ends")],
)
def test_a_file_without_a_picture_gives_the_reason(data, cause):
    still = decode_still(data)
    assert still.pixels is None and cause in still.problem


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side_px", [16_000, 60_000])
def test_a_picture_over_the_limit_is_refused(side_px):
    jpeg = bytearray(encode(NOISE))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side_px, side_px)
    png = bytearray(encode(NOISE, "PNG"))
    struct.pack_into(">II", png, 16, side_px, side_px)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    for data in (jpeg, png):
        still = decode_still(bytes(data))
        assert still.pixels is None and "250 megapixels" in still.problem


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(FORMATS), st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_damage_anywhere_gives_pixels_or_a_reason(kind, offset, junk):
    data = encode(NOISE[:32, :32], kind)
    still = decode_still(data[:offset] + junk + data[offset + len(junk) :], (16, 16))
    assert still.problem or still.pixels.shape[2] == 3


def test_real_odd_images_are_sound(shared):
    folder = shared / "data/formats/images"
    paths = [path for path in folder.glob("*/*.*") if path.suffix != ".heif"]
    assert paths and not [path for path in paths if decode_still(path.read_bytes()).problem]
