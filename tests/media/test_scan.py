import os
import sqlite3
import sys

import pytest

from wildsift.errors import SourceError
from wildsift.media.scan import is_video, scan
from wildsift.records import Found, Skipped

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and names")


def make(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(b"abc")


def found(root, **options):
    return [entry.path for entry in scan(root, **options) if isinstance(entry, Found)]


def skipped(root):
    return {entry.path: entry for entry in scan(root) if isinstance(entry, Skipped)}


def test_media_are_found_in_any_letter_case_in_order_of_path(tmp_path):
    paths = ["a/1.jpg", "a/b/2.JPG", "a b/3.jpeg", "a.Png", "a0.TIF", "b/IMG.AVI", "c.WebP"]
    make(tmp_path, *paths)
    assert found(tmp_path) == sorted(paths)
    assert [entry.path for entry in scan(tmp_path) if entry.is_video] == ["b/IMG.AVI"]


def test_size_and_modification_time_are_given(tmp_path):
    make(tmp_path, "a.jpg")
    os.utime(tmp_path / "a.jpg", (1_000_000_000, 1_000_000_000))
    assert list(scan(tmp_path)) == [Found("a.jpg", False, 3, 10**18)]


def test_a_video_is_told_by_its_suffix_alone():
    names = ["a.MOV", "b/c.asf", "mp4", "clips.avi/a.jpg"]
    assert [is_video(name) for name in names] == [True, True, False, False]


def test_litter_and_other_files_are_skipped_with_their_reason(tmp_path):
    make(tmp_path, "._IMG.JPG", "Thumbs.db", ".Trashes/501/a.jpg", "$RECYCLE.BIN/b.jpg")
    make(tmp_path, "notes.txt", "a.HEIC", "b.CR2")
    reasons = {path: entry.reason for path, entry in skipped(tmp_path).items()}
    assert found(tmp_path) == []
    assert "HEIF" in reasons.pop("a.HEIC") and "raw" in reasons.pop("b.CR2")
    assert reasons.pop("notes.txt") == "not a photo or video"
    litter = ["._IMG.JPG", "Thumbs.db", ".Trashes", "$RECYCLE.BIN"]
    assert reasons == dict.fromkeys(litter, "hidden or system file")


@posix_only
def test_odd_names_come_back_unchanged(tmp_path):
    paths = ["=1+1.jpg", "a #1 50%.jpg", '<b>"it\'s".jpg', "Forêt/山猫.JPG"]
    make(tmp_path, *paths)
    assert found(tmp_path) == sorted(paths)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode_is_reported_as_storable_text(tmp_path):
    make(tmp_path, os.fsdecode(b"for\xeat.jpg"))
    (entry,) = scan(tmp_path)
    assert entry.unreadable and "rename" in entry.reason and entry.path.startswith("for")
    assert sqlite3.connect(":memory:").execute("select ?", [entry.path]).fetchone() == (entry.path,)


def test_an_unreadable_folder_is_named_and_the_rest_is_found(tmp_path, monkeypatch):
    make(tmp_path, "locked/a.jpg", "open/b.jpg")
    scandir = os.scandir

    def refusing(folder):
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert found(tmp_path) == ["open/b.jpg"]
    assert skipped(tmp_path)["locked"].unreadable
    with pytest.raises(SourceError, match="cannot be read"):
        scan(tmp_path / "locked")


@posix_only
def test_links_are_followed_once_and_broken_ones_are_unreadable(tmp_path):
    make(tmp_path, "root/z/a.jpg", "outside/b.jpg", "beside.jpg")
    root = tmp_path / "root"
    (root / "alias").symlink_to(root / "z")
    (root / "z/up").symlink_to(tmp_path)
    (root / "drive").symlink_to(tmp_path / "outside")
    (root / "drive2").symlink_to(tmp_path / "outside")
    (root / "unplugged").symlink_to(tmp_path / "gone")
    (root / "self").symlink_to(root / "self")
    os.mkfifo(root / "pipe.jpg")
    assert found(root) == ["drive/b.jpg", "z/a.jpg"]
    assert [path for path, e in skipped(root).items() if e.unreadable] == ["self", "unplugged"]


def test_the_project_folder_is_left_out(tmp_path):
    make(tmp_path, "a.jpg", "project/thumbnails/b.jpg")
    assert [entry.path for entry in scan(tmp_path, exclude=tmp_path / "project")] == ["a.jpg"]


@pytest.mark.parametrize(("name", "cause"), [("gone", "does not exist"), ("a.jpg", "not a folder")])
def test_a_root_that_is_no_folder_is_refused(tmp_path, name, cause):
    make(tmp_path, "a.jpg")
    with pytest.raises(SourceError, match=cause):
        scan(tmp_path / name)
