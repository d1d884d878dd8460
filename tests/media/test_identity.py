"""The image hash ignores every edit of metadata, and nothing else."""

import io
import struct

import numpy as np
import pytest
import xxhash
from PIL import ExifTags, Image

from tests.media.test_videos import KINDS, write_clip
from tests.metadata_edits import segment
from wildsift.media.header import hash_file
from wildsift.media.identity import hashes_of, image_head_hash, read_hashes

NOISE = np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8)
STILLS = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("PNG", {}),
    ("WEBP", {}),
    ("WEBP", {"lossless": True}),
    ("TIFF", {}),
    ("TIFF", {"compression": "tiff_lzw"}),
]


def still(kind="JPEG", pixels=NOISE, **options):
    Image.fromarray(pixels).save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def image_hashes(data):
    return hashes_of(data).image_hash, image_head_hash(io.BytesIO(data), len(data))


@pytest.mark.parametrize(("kind", "options"), STILLS)
def test_a_stills_metadata_does_not_count_and_its_last_pixels_do(kind, options):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.ImageDescription: "lynx" * 9000})
    plain, tagged = still(kind, **options), still(kind, exif=exif, **options)
    assert hashes_of(plain).byte_hash != hashes_of(tagged).byte_hash
    assert image_hashes(plain) == image_hashes(tagged)
    retouched = NOISE.copy()
    retouched[-8:, -8:] = 0
    assert hashes_of(still(kind, retouched, **options)).image_hash != hashes_of(plain).image_hash


@pytest.mark.parametrize("pixels", [NOISE, NOISE[:8, :8]], ids=["long", "shorter than the head"])
def test_a_jpegs_comments_previews_and_trailers_do_not_count(pixels):
    plain, preview = still(pixels=pixels), still(pixels=NOISE[:16, :16])
    added = segment(0xFE, b"a comment") + segment(0xE2, preview)
    assert image_hashes(plain[:2] + added + plain[2:] + preview) == image_hashes(plain)


def test_what_a_jpegs_image_hash_covers_stays_as_catalogs_store_it():
    data = still()
    scan = data[data.index(b"\xff\xda") : -2]
    assert image_hashes(data) == (
        xxhash.xxh3_128_hexdigest(b"300x200" + scan),
        xxhash.xxh3_64_hexdigest(b"300x200" + scan[:16384]),
    )


def test_a_cut_off_photo_is_not_the_whole_one():
    assert hashes_of(still()[:-100]).image_hash != hashes_of(still()).image_hash


@pytest.mark.parametrize("data", [b"", b"text", b"\xff\xd8\xff\xe1\xff", b"RIFF\0\0\0\0AVI "])
def test_a_file_with_no_image_is_known_by_all_its_bytes(data):
    assert set(hashes_of(data)) == {xxhash.xxh3_128_hexdigest(data)}


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
def test_a_clips_tags_do_not_count_and_its_frames_do(tmp_path, suffix, codec):
    plain = write_clip(tmp_path / f"a.{suffix}", codec, range(9))
    tagged = write_clip(tmp_path / f"b.{suffix}", codec, range(9), tags={"title": "lynx" * 99})
    longer = write_clip(tmp_path / f"c.{suffix}", codec, range(10))
    assert read_hashes(plain) == hashes_of(plain.read_bytes())
    assert read_hashes(tagged).byte_hash == hash_file(tagged) != hash_file(plain)
    assert image_hashes(plain.read_bytes()) == image_hashes(tagged.read_bytes())
    assert read_hashes(longer).image_hash != read_hashes(plain).image_hash


@pytest.mark.parametrize(
    "box", [struct.pack(">I4s", 0, b"mdat"), struct.pack(">I4sQ", 1, b"mdat", 116)]
)
def test_an_mp4s_open_ended_and_long_lengths_are_read(box):
    data = struct.pack(">I4s", 8, b"ftyp") + box + bytes(range(100))
    assert hashes_of(data).image_hash == xxhash.xxh3_128_hexdigest(bytes(range(100)))


def test_unfinished_clips_that_state_the_same_few_bytes_differ():
    start = struct.pack(">I4sI4s", 8, b"ftyp", 24, b"mdat") + bytes(16)
    one, other = (hashes_of(start + fill * 2_000_000) for fill in (b"\1", b"\2"))
    assert one.image_hash != other.image_hash
