"""Inputs that ask for far more than they hold, met with 300 MB of memory to spare."""

import io
import struct
import zipfile
import zlib
from functools import partial

import av
import numpy as np
import pytest
from openpyxl import Workbook
from PIL import Image

from tests.faults import forked
from tests.trap_cards import rows, save_photo

CAPPED = partial(forked.capped, 300_000_000)
SHEET = "xl/worksheets/sheet1.xml"
LABELS = "evaluate results.csv --truth {}"
BOXES = "survey convert card --labels {} --format csv --out out.csv"
BUNDLE = "run card --detector {}"


def sparse(size_bytes, start=b""):
    def write(path):
        with path.open("wb") as stream:
            stream.write(start)
            stream.truncate(size_bytes)

    return write


def holding(content):
    return lambda path: path.write_text(content())


def zipped(name, content, stated_bytes=None):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content())
            archive.getinfo(name).file_size = stated_bytes or archive.getinfo(name).file_size

    return write


def workbook(sheet_rows):
    def write(path):
        Workbook().save(plain := io.BytesIO())
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        sheet = f'<worksheet xmlns="{space}"><sheetData>{sheet_rows()}</sheetData></worksheet>'
        with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, sheet if name == SHEET else old.read(name))

    return write


def entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><annotations>&e10;</annotations>'


REFUSED = {
    "large.csv": (LABELS, sparse(600_000_000), "over 500 MB"),
    "one-line.csv": (LABELS, holding(lambda: "," * 20_000_000), "a line of"),
    "large.json": (LABELS, sparse(600_000_000), "over 500 MB"),
    "deep.json": (LABELS, holding(lambda: "[" * 1_000_000), "cannot be parsed"),
    "deep-boxes.json": (BOXES, holding(lambda: '{"a":' * 1_000_000), "cannot be parsed"),
    "large.xml": (BOXES, sparse(600_000_000), "over 500 MB"),
    "deep.xml": (BOXES, holding(lambda: "<a>" * 5_000_000), "deeper than 100"),
    "entities.xml": (BOXES, holding(entities), "cannot be parsed"),
    "deep.yaml": (BOXES, holding(lambda: "- " * 100_000), "not valid YAML"),
    "large.yaml": (BOXES, sparse(50_000_000), "over 1 MB"),
    "large.zip": (LABELS, zipped("images.csv", bytes, 2_000_000_000), "over 1,000 MB"),
    "packed.zip": (LABELS, zipped("images.csv", lambda: b"\n" * 20_000_000), "200 times"),
    "bundle.zip": (BUNDLE, zipped("model.onnx", bytes, 9_000_000_000), "over 8 GB"),
    "large.xlsx": (LABELS, zipped(SHEET, bytes, 600_000_000), "over 500 MB"),
    "deep.xlsx": (LABELS, workbook(lambda: "<a>" * 5_000_000), "200 times"),
    "long.xlsx": (LABELS, workbook(lambda: '<row r="2000000000"/>'), "1,048,576 rows"),
    "wide.xlsx": (LABELS, workbook(lambda: '<row><c r="XFD1"/></row>' * 99_000), "cells"),
    "header.wildsift": ("run card --model {}", sparse(3 * 10**9, b"\0\0\0\x80"), "damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_over_a_limit_is_refused(call, tmp_path, name):
    command, write, words = REFUSED[name]
    save_photo(tmp_path / "card/a.jpg")
    (tmp_path / "results.csv").write_text("file,score\na.jpg,1")
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.1 0.1")
    write(tmp_path / name)
    ended = call(tmp_path, command.format(name), fault=CAPPED)
    print(f"{name}: {ended.cpu_seconds:.2f} s of processor time")
    assert name in ended.refusal() and words in ended.refusal()


def test_yaml_merges_do_not_multiply(call, tmp_path):
    save_photo(tmp_path / "card/a.jpg")
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.1 0.1")
    merges = "".join(f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}\n" for n in range(40))
    (tmp_path / "data.yaml").write_text(f"m0: &m0 {{a: 1}}\n{merges}names: [no]")
    assert call(tmp_path, BOXES.format("data.yaml"), fault=CAPPED).status == 0
    assert rows(tmp_path / "out.csv")[0]["label"] == "no"


def test_running_out_of_memory_is_one_sentence(call, tmp_path):
    (tmp_path / "results.csv").write_text("file,score\na.jpg,1")
    sparse(450_000_000)(tmp_path / "labels.csv")
    assert "memory ran out" in call(tmp_path, LABELS.format("labels.csv"), fault=CAPPED).refusal()


def claiming(kind, side_px):
    Image.new("RGB", (8, 8)).save(saved := io.BytesIO(), kind)
    data = bytearray(saved.getvalue())
    if kind == "PNG":
        struct.pack_into(">II", data, 16, side_px, side_px)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif kind == "TIFF":
        for entry in range(2):  # width and height
            struct.pack_into("<I", data, 18 + 12 * entry, side_px)
    else:
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side_px, side_px)
    return data


def video_claiming(path, side_px):
    with av.open(path, "w") as container:
        stream = container.add_stream("mjpeg", rate=1, width=16, height=16, pix_fmt="yuvj420p")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        container.mux(stream.encode())
    data = bytearray(path.read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side_px, side_px)
    path.write_bytes(data)


def test_oversized_media_are_results_and_the_run_goes_on(call, tmp_path):
    card = tmp_path / "card"
    save_photo(card / "sound.jpg")
    assert call(tmp_path, "run card").status == 0  # compiles with no cap
    for kind in ("JPEG", "PNG", "TIFF"):
        for side_px in (16_000, 60_000):
            (card / f"{side_px}.{kind}").write_bytes(claiming(kind, side_px))
    video_claiming(card / "large.avi", 16_000)
    sparse(5 * 10**9, (card / "sound.jpg").read_bytes())(card / "long.jpg")
    # Each thread's stack and each network's workspace count towards the cap.
    ended = call(tmp_path, "run card", fault=partial(forked.capped, 1_500_000_000))
    assert ended.status == 0, ended.stderr
    assert "long.jpg: larger than the limit of 1 GB" in ended.stderr
    assert ended.stderr.count("Warning") == 1, ended.stderr
    found = rows(tmp_path / "wildsift-project/results.csv", "file")
    assert found.pop("sound.jpg")["status"] == "ok" and len(found) == 7
    assert {(row["status"], row["verdict"]) for row in found.values()} == {("damaged", "unsure")}
    assert "no frame" in found.pop("large.avi")["reason"]
    assert all("250 megapixels" in row["reason"] for row in found.values())
