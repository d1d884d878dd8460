"""Damaged input gives possible values or a `FormatError`, from each parser that is our own.

`WILDSIFT_FUZZ=2000` tries that many examples in each test.
"""

import io
import json
import math
import os
import re
import struct
from contextlib import contextmanager, suppress
from dataclasses import astuple
from datetime import datetime

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import ExifTags, Image

from tests.faults import samples
from tests.media.test_videos import write_clip
from tests.trap_cards import scored_rows
from wildsift.errors import FormatError, WildsiftError
from wildsift.formats.annotations.dataset import read_annotations
from wildsift.formats.classes import read_classes
from wildsift.formats.flight_log import read_flight_log
from wildsift.formats.label_sources import read_labels
from wildsift.formats.labels import match_files
from wildsift.formats.results import read_counts
from wildsift.formats.traps import dates, tags
from wildsift.formats.traps.deployments import read_deployments
from wildsift.intake.clocks import shifted
from wildsift.media import jpeg
from wildsift.media.exif import parse_time, read_exif
from wildsift.media.header import content_hash, read_header
from wildsift.media.identity import hashes_of, image_head_hash, read_hashes
from wildsift.media.pose import read_pose

# The samples are small already, so shrinking would only take time.
fuzz = settings(max_examples=int(os.environ.get("WILDSIFT_FUZZ", 25)), phases=[Phase.generate])

ODD_TEXTS = [
    *("", " ", ".", "/", "..", "-1", "0", "0.5", "1e999", "nan", "inf", "9" * 30, "9" * 5000),
    *("²", "٣", "1,5", '"', ",", "\n", "\0", "a/../b", "0001-01-01T00:00+14:00", "+99:00"),
    *("9999-12-31T23:59-12:00", "13/13/2024", "http://[", "<a>", "&#0;", "[", "*a", "1.jpg"),
]
ODD_VALUES = [None, True, -1, 0, 0.5, 10**30, math.inf, math.nan, [], [[]], {}, [None], "\ud800"]
splices = st.lists(
    st.tuples(st.integers(0, 2**16), st.integers(0, 4), st.binary(max_size=4)),
    min_size=1,
    max_size=3,
)
swaps = st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD_TEXTS)), min_size=1, max_size=2)
timelike = st.lists(
    st.sampled_from([*"0123456789:/-.+ TZ", "2024", "12", "31", "PM", "Mar", "UTC", "y", "d", "²"]),
    max_size=16,
).map("".join)


@pytest.fixture(scope="module")
def folder_for(tmp_path_factory):
    """One folder for each name, which a test's examples share."""
    home = tmp_path_factory.mktemp("fuzz")

    def folder(name):
        (home / name).mkdir(exist_ok=True)
        return home / name

    return folder


def spliced(data, edits):
    for place, length, junk in edits:
        at = place % len(data)
        data = data[:at] + junk + data[at + length :]
    return data


def swapped(text, edits):
    """`text` with some of its words or numbers replaced."""
    for place, odd in edits:
        words = list(re.finditer(r"[\w.:+/-]+", text))
        word = words[place % len(words)]
        text = text[: word.start()] + odd + text[word.end() :]
    return text


def replaced(document, place, odd):
    """A copy of a JSON document with one of its values, at any depth, replaced."""

    def slots(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from slots(node[key])

    document = json.loads(json.dumps(document))
    node, key = (found := list(slots(document)))[place % len(found)]
    node[key] = odd
    return document


@contextmanager
def read_or_refused():
    try:
        yield
    except FormatError as error:
        assert str(error).endswith(".") and len(str(error)) < 5000


def check_labels(path):
    labels = read_labels(path)
    assert all(label.name.encode() and 0 <= (label.count or 0) < 2**63 for label in labels)
    assert {label.file for label in match_files(labels, ["a/1.jpg"]).labels} == {"a/1.jpg"}


def check_results(path):
    for file, result in scored_rows(path, ["lynx"]).items():
        scores = result.target_score or 0, result.occupied_score or 0
        assert all(map(math.isfinite, scores)) and f"{file} {result.label}".encode()


def check_counts(path):
    assert all(0 <= count < 2**53 for _, counts in read_counts(path) for count in astuple(counts))


def check_boxes(path):
    for image in read_annotations(path)[0]:
        assert (abs(image.boxes.xyxy_px) <= 1e6).all() and all(
            s.label.encode() for s in image.shapes
        )
        assert all(math.isfinite(shape.score or 0) for shape in image.shapes)


def check_deployments(path):
    assert all(each.name and abs(each.latitude or 0) <= 90 for each in read_deployments(path))


def check_flight_log(path):
    for pose in read_flight_log(path, {"1.jpg": datetime(2024, 3, 1, 10, 0, 1)}).values():
        assert abs(pose.latitude) <= 90


def check_classes(path):
    assert all(read_classes(path).becomes.values())


CHECKS = {
    "labels": check_labels,
    "results": check_results,
    "counts": check_counts,
    "boxes": check_boxes,
    "deployments": check_deployments,
    "flight": check_flight_log,
    "classes": check_classes,
}


def written(folder_for, name, content):
    """The sample `name`, with this content, among the files that belong with it."""
    home, _, file = name.partition("/")
    folder = folder_for(home)
    for other, text in samples.TEXTS.items():
        if other.startswith(f"{home}/"):
            (folder.parent / other).write_text(text, "utf-8")
    (folder / file).write_bytes(content)
    together = sum(other.startswith(f"{home}/") for other in samples.TEXTS) > 1
    return CHECKS[home.partition("-")[0]], folder if together else folder / file


@pytest.mark.parametrize("name", samples.TEXTS)
def test_text_formats(folder_for, name):
    text = samples.TEXTS[name]
    check, path = written(folder_for, name, text.encode())
    check(path)  # the sample itself is sound
    damaged = swaps.map(lambda edits: swapped(text, edits).encode())
    damaged |= splices.map(lambda edits: spliced(text.encode(), edits))
    if name.endswith(".json"):
        values = st.tuples(st.integers(0, 999), st.sampled_from(ODD_VALUES + ODD_TEXTS))
        damaged = st.one_of(
            values.map(lambda edit: json.dumps(replaced(json.loads(text), *edit)).encode()),
            splices.map(lambda edits: spliced(text.encode(), edits)),
        )

    @fuzz
    @given(damaged)
    def survives(content):
        with read_or_refused():
            check(written(folder_for, name, content)[1])

    survives()


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("boxes-coco/a.json", '"score": 0.5', '"score": 1e999', "score is not a number"),
        ("labels-coco/a.json", '"count": 2', f'"count": {10**30}', "count is too large"),
        ("boxes-yolo/1.txt", "0.9", "nan", "score is not a number"),
        ("labels-dp/datapackage.json", "media.csv", "9" * 300, "no table of media"),
        ("labels-sheet/a.csv", "1.jpg", "9" * 9000, r"9\.\.\.9"),
    ],
    ids=["infinite score", "huge count", "no score", "long path", "long cell"],
)
def test_what_fuzzing_has_found_is_refused(folder_for, name, old, new, words):
    check, path = written(folder_for, name, samples.TEXTS[name].replace(old, new).encode())
    with pytest.raises(FormatError, match=words):
        check(path)


def test_half_a_character_in_json_can_be_stored(folder_for):
    text = samples.TEXTS["labels-coco/a.json"].replace("lynx", r"\ud83d\udc08 \udce9")
    path = written(folder_for, "labels-coco/a.json", text.encode())[1]
    assert {label.name for label in read_labels(path)} == {"\N{CAT} ?"}


@pytest.fixture(scope="module")
def book():
    book = Workbook()
    for row in [("file", "label"), ("1.jpg", "lynx")]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@fuzz
@given(splices)
def test_workbooks(folder_for, book, edits):
    (path := folder_for("book") / "a.xlsx").write_bytes(spliced(book, edits))
    with read_or_refused():
        check_labels(path)


def exif_block():
    exif, tag = Image.Exif(), ExifTags.Base
    note = b"\x01\xf1" + bytes(20) + struct.pack("<6H", 0, 0, 10, 3, 16, 2020) + bytes(40)
    exif.update({tag.Orientation: 6, tag.Model: "Trail"})
    exif[ExifTags.IFD.Exif] = {
        **{tag.MakerNote: note, tag.DateTimeDigitized: "2021:03:24 17:05:09"},
        **{tag.FocalLength: 8.8, tag.FocalPlaneXResolution: 4000.0},
    }
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (12.0, 30.0, 36.0), 3: "W", 4: (70.0, 15.0, 0.0)}
    return exif.tobytes()


def photo(kind):
    Image.new("RGB", (8, 6)).save(saved := io.BytesIO(), kind, exif=exif_block(), xmp=samples.XMP)
    return saved.getvalue()


@fuzz
@given(splices)
def test_exif(edits):
    exif = read_exif(spliced(exif_block()[6:], edits))
    assert 1 <= exif.orientation <= 8 and abs(exif.longitude or 0) <= 180
    assert exif.camera_time is None or 1970 <= exif.camera_time.year < 2200


@fuzz
@given(splices, st.integers(0, 2000))
def test_jpeg_markers(edits, length):
    data = spliced(photo("JPEG"), edits)[:length]
    layout = jpeg.read_layout(io.BytesIO(data))
    assert layout.exif in data
    assert not layout.scan_offset or data[layout.scan_offset :].startswith(b"\xff\xda")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@fuzz
@given(splices)
def test_headers_poses_and_tags(folder_for, kind, edits):
    data = spliced(photo(kind), edits)
    (path := folder_for(kind) / "a.jpg").write_bytes(data)
    header = read_header(path)
    assert (header.width_px or 1) > 0 and abs(header.latitude or 0) <= 90
    assert all(math.isfinite(value or 0) for value in astuple(read_pose(data)))
    with read_or_refused():
        assert all(all(medium.labels) for medium in tags.read(path.parent)[0].media)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "mov", "avi", "asf"])
def test_image_hashes(folder_for, kind):
    path = folder_for("hashes") / (f"a.{kind}" if kind.islower() else "a.jpg")
    sound = write_clip(path, "mpeg4", range(1)).read_bytes() if kind.islower() else photo(kind)

    @fuzz
    @given(splices, st.none() | st.integers(0, len(sound)))
    def survives(edits, length):
        path.write_bytes(data := spliced(sound, edits)[:length])
        assert read_hashes(path) == (content_hash(data), hashes_of(data).image_hash)
        with path.open("rb") as file:
            assert image_head_hash(file, len(data)) == image_head_hash(io.BytesIO(data), len(data))

    survives()


@fuzz
@given(timelike | swaps.map(lambda edits: swapped("2024 03 01 10 00 00 +01:00", edits)))
def test_times_zones_and_shifts(text):
    assert (time := parse_time(text)) is None or 1970 <= time.year < 2200
    with suppress(ValueError, OverflowError):
        assert not text or dates.moment(text).isoformat()
    with suppress(ValueError):
        assert abs(dates.zone(text).utcoffset(datetime(2024, 1, 1)).total_seconds()) <= 14 * 3600
    with suppress(WildsiftError):
        assert shifted(datetime(2024, 2, 29), text).tzinfo is None


@fuzz
@given(st.datetimes(datetime(1970, 1, 1), datetime(2199, 1, 1)), st.sampled_from(":-/."))
def test_a_cameras_time_reads_back(time, mark):
    for layout in (f"%Y{mark}%m{mark}%d %H:%M:%S", f"%Y{mark}%m{mark}%d %I:%M:%S %p"):
        assert parse_time(f"{time:{layout}}") == time.replace(microsecond=0)
