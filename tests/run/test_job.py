"""The main job on the practice card, and on what real cards do to it."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.metadata_edits import star
from wildsift.errors import ProjectError, SourceError, WildsiftError
from wildsift.media.videos import sample_frame
from wildsift.project import import_labels, run
from wildsift.results import page as run_page
from wildsift.sift.stretches import Stretching

MEADOW = "meadow/cam-01"
FIRST = f"{MEADOW}/DCIM/100MEDIA/IMG_0001.JPG"


def rows_of(project):
    with (project / "results.csv").open(encoding="utf-8", newline="") as stream:
        return {row["file"]: row for row in csv.DictReader(stream)}


def snapshot(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def finished(practice, tmp_path_factory):
    project = tmp_path_factory.mktemp("finished")
    run(practice[0], "cat", project=project)
    return project


@pytest.fixture
def moved(practice, finished, tmp_path):
    """The card on another drive, with new modification times, and a copy of its project."""
    card = shutil.copytree(practice[0], tmp_path / "drive" / "card", copy_function=shutil.copyfile)
    return card, shutil.copytree(finished, tmp_path / "project")


def test_every_file_has_a_row_and_the_cats_come_first(practice, finished):
    rows, labels = rows_of(finished), practice[1]
    assert rows.keys() == labels.keys()
    cats = {file for file, label in labels.items() if label == "cat"}
    assert set(list(rows)[: len(cats)]) == cats
    assert {row["camera"] for row in rows.values()} == {MEADOW, "old-wall/cam-02"}
    assert all("cat" in rows[file]["label"] or rows[file]["label"] == "tabby" for file in cats)


def test_empties_are_set_aside_and_no_animal_is(practice, finished):
    rows, labels = rows_of(finished), practice[1]
    aside = {file for file, row in rows.items() if row["verdict"] == "empty"}
    empties = {file for file, label in labels.items() if label == "empty"}
    assert aside <= empties and len(aside) > 0.7 * len(empties)
    assert all(row["reason"] for row in rows.values())


def test_damage_and_copies_are_reported(finished):
    rows = {Path(file).name: row for file, row in rows_of(finished).items()}
    assert (rows["IMG_9999.JPG"]["status"], rows["IMG_9999.JPG"]["verdict"]) == (
        "damaged",
        "unsure",
    )
    copy = rows["copy of IMG_0048.JPG"]
    assert (copy["status"], copy["verdict"], copy["event"]) == ("duplicate", "", "")
    report = (finished / "report.html").read_text("utf-8")
    assert rows["IMG_9999.JPG"]["reason"] in report and "Thumbs.db" in report
    assert "http" not in report.replace("http-equiv", "").split("base64")[0]


def test_a_moved_folder_and_a_new_search_compute_nothing(practice, finished, moved):
    card, project = moved
    assert run(card, ["horse", "vizsla"], project=project).files_read == 0
    assert practice[1][next(iter(rows_of(project)))] == "horse"
    run(card, "none", project=project)
    assert {row["target_score"] for row in rows_of(project).values()} == {""}
    assert run(card, "cat", project=project).files_read == 0
    assert rows_of(project) == rows_of(finished)


def test_added_cards_recompute_only_their_camera_and_equal_a_fresh_run(finished, moved, tmp_path):
    card, project = moved[0], tmp_path / "growing"
    late = card / MEADOW / "DCIM/101MEDIA"
    late.rename(tmp_path / "late")
    run(card, "cat", project=project)
    (tmp_path / "late").rename(late)
    assert run(card, "cat", project=project).files_read == 48
    assert rows_of(project) == rows_of(finished)


def test_a_new_card_leaves_a_busy_cameras_finished_stretches_alone(moved, tmp_path, monkeypatch):
    monkeypatch.setattr(Stretching, "events", 7)
    monkeypatch.setattr(Stretching, "days", 15)
    card, project = moved[0] / MEADOW, tmp_path / "growing"
    late = card / "DCIM/101MEDIA"
    late.rename(tmp_path / "late")
    assert run(card, "cat", project=project).files_read == 8 * 3
    (tmp_path / "late").rename(late)
    assert run(card, "cat", project=project).files_read == (1 + 8) * 3
    run(card, "cat", project=tmp_path / "fresh")
    assert rows_of(project) == rows_of(tmp_path / "fresh")
    assert "empty" in {row["verdict"] for row in rows_of(project).values()}


KILLED = """
import os, sys
from wildsift.project import run
from wildsift.sift import writing
writing.COMMIT_EVERY_SECONDS = 0
def die(stage, done, total):
    if stage == "Sifting" and done >= 30:
        os._exit(9)
run(sys.argv[1], "cat", project=sys.argv[2], progress=die)
"""


def test_a_killed_run_resumes_to_the_same_results(practice, finished, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, practice[0], tmp_path]).returncode == 9
    assert not (tmp_path / "results.csv").exists()
    assert 0 < run(practice[0], "cat", project=tmp_path).files_read < 80
    assert rows_of(tmp_path) == rows_of(finished)


WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("NETWORK", arguments, flush=True)
sys.addaudithook(watch)
from wildsift.cli.main import main
try:
    main()
finally:
    print("torch" in sys.modules)
"""


@pytest.mark.parametrize("compiled", [True, False])
def test_cached_weights_need_no_network_and_sources_are_untouched(moved, tmp_path, compiled):
    card = moved[0] / "old-wall/cam-02/DCIM/101MEDIA"
    before = snapshot(card)
    env = {name: value for name, value in os.environ.items() if name != "CI"}  # CI mutes telemetry
    env |= {"WILDSIFT_DEVICE": "cpu"} | (
        {} if compiled else {"WILDSIFT_CACHE": str(tmp_path / "c")}
    )
    command = [sys.executable, "-c", WATCHED, "run", card, "--project", tmp_path / "p"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=True)
    assert "NETWORK" not in done.stdout and snapshot(card) == before
    assert done.stdout.split()[-1] == "False", "a run must not import PyTorch"


def test_labels_win_follow_content_and_never_pass_to_a_new_photo(moved, tmp_path):
    card, project = moved
    other = FIRST.replace("0001", "0002")
    (tmp_path / "labels.csv").write_text(f"file,label\n{FIRST},lynx\n{other},person\n")
    import_labels(tmp_path / "labels.csv", project=project)
    renamed = other.replace("0002", "0002b")
    (card / other).rename(card / renamed)
    (card / FIRST).write_bytes((card / FIRST).read_bytes()[:-2] + b"another photo\xff\xd9")
    run(card, "cat", project=project)
    rows = rows_of(project)
    assert rows[FIRST]["label_source"] == "model" and other not in rows
    said = [rows[renamed][column] for column in ("label", "label_source", "verdict", "has_person")]
    assert said == ["person", "person", "occupied", "true"]


def test_starring_every_photo_and_importing_tags_changes_nothing_else(moved, tmp_path):
    card, project = moved
    other = FIRST.replace("0001", "0002")
    (tmp_path / "labels.csv").write_text(f"file,label\n{FIRST},lynx\n")
    import_labels(tmp_path / "labels.csv", project=project)
    for photo in card.rglob("*.JPG"):
        star(photo, "Species/puma" if photo == card / other else "Best")
    import_labels(card, project=project)
    before = rows_of(project)
    assert run(card, "cat", project=project).files_read == 0
    assert rows_of(project) == before
    assert (before[FIRST]["label"], before[other]["label"]) == ("lynx", "puma")


def test_bad_files_and_odd_names_are_results(practice, tmp_path):
    card, project = tmp_path / "card", tmp_path / "card" / "project"
    card.mkdir()
    odd = "=é 猫 #5% 'x' <b>.jpeg" if os.name != "nt" else "=é 猫 #5% 'x'.jpeg"
    shutil.copyfile(practice[0] / FIRST, card / odd)
    for name, content in {"a.JPG": b"", "b.JPG": b"", "c.jpg": b"text", "d.mp4": b"text"}.items():
        (card / name).write_bytes(content)
    for _ in range(2):  # the project inside the folder is not taken for media
        assert run(card, project=project).skipped == []
    rows = rows_of(project)
    assert (rows.pop(f"./{odd}")["status"], len(rows)) == ("ok", 4)
    assert {(row["status"], row["verdict"]) for row in rows.values()} == {("damaged", "unsure")}
    assert "<b>.jpeg" not in (project / "report.html").read_text("utf-8")


def test_a_card_copied_twice_counts_once(finished, moved):
    card, project = moved
    shutil.copytree(card / "meadow", card / "meadow copy")
    (card / "best").mkdir()
    shutil.copyfile(card / FIRST, card / "best/cat.jpg")
    summary = run(card, "cat", project=project)
    assert (summary.files_read, summary.statuses["duplicate"]) == (0, 1 + 48 + 1)
    assert rows_of(finished).items() <= rows_of(project).items()


def test_an_unreadable_folder_is_named_and_keeps_its_results(finished, moved, monkeypatch):
    card, project = moved
    scandir = os.scandir

    def refuse(path):
        if Path(path).name == "meadow":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    summary = run(card, "cat", project=project)
    assert [entry.path for entry in summary.skipped if entry.unreadable] == ["meadow"]
    assert rows_of(project) == rows_of(finished)


def test_a_file_that_the_drive_refuses_is_damaged_until_it_reads(finished, moved, monkeypatch):
    card, project = moved[0] / "meadow", moved[1].with_name("fresh")
    read_bytes = Path.read_bytes

    def refuse(path):
        if path.name == "IMG_0001.JPG":
            raise OSError(5, "Input/output error")
        return read_bytes(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", refuse)
        assert run(card, project=project).statuses["damaged"] == 1
    assert run(card, project=project).statuses["damaged"] == 0


def test_a_drive_unplugged_mid_run_stops_it_and_it_resumes(finished, moved, tmp_path, monkeypatch):
    card, project, away = moved[0], tmp_path / "fresh", tmp_path / "away"
    monkeypatch.setattr("wildsift.parallel.core_count", lambda: 2)  # more would read it all ahead

    def unplug(stage, done, total):
        if stage == "Sifting" and done >= 6 and card.exists():
            card.rename(away)

    with pytest.raises(SourceError, match="plugged in"):
        run(card, "cat", project=project, progress=unplug)
    card.mkdir()
    with pytest.raises(SourceError, match="plugged in"):
        run(card, "cat", project=project)
    run(away, "cat", project=project)
    assert rows_of(project) == rows_of(finished)


def test_an_unrelated_folder_is_refused(finished, moved, tmp_path):
    other = tmp_path / "other" / FIRST
    other.parent.mkdir(parents=True)
    other.write_bytes((moved[0] / FIRST).read_bytes()[:-2] + b"??\xff\xd9")
    with pytest.raises(ProjectError, match="--project"):
        run(tmp_path / "other", project=moved[1])
    assert rows_of(moved[1]) == rows_of(finished)


def test_a_clock_correction_is_remembered_and_keeps_the_original(finished, moved):
    card, project = moved
    with pytest.raises(WildsiftError, match="no camera 'medow'"):
        run(card, project=project, clock_shifts={"medow": "+1y"})
    assert run(card, project=project, clock_shifts={MEADOW: "-1y"}).files_read == 0
    run(card, project=project)
    row, original = rows_of(project)[FIRST], rows_of(finished)[FIRST]["captured_at"]
    assert (row["camera_time"], row["captured_at"]) == (original, original.replace("2025", "2024"))


def test_cameras_and_events_can_be_regrouped(moved):
    card, project = moved
    summary = run(card, project=project, camera_level=1, event_gap_seconds=10 * 86_400)
    assert {row["camera"] for row in rows_of(project).values()} == {"meadow", "old-wall"}
    assert summary.event_count == 2


@pytest.mark.skipif(os.name == "nt", reason="counts POSIX descriptors")
def test_a_run_leaves_no_file_open_and_a_sound_catalog(practice, finished, tmp_path):
    before = psutil.Process().num_fds()
    run(practice[0] / "meadow", project=tmp_path)
    assert psutil.Process().num_fds() <= before
    catalog = sqlite3.connect(tmp_path / "catalog.sqlite")
    assert catalog.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert catalog.execute("SELECT count(content_hash) FROM files").fetchone() == (48,)
    catalog.close()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "nowhere"),
        (["hollow"], "holds no files"),
        (["litter"], "Thumbs.db"),
        (["litter", "--find", "lnyx"], "did you mean 'lynx'"),
        (["litter", "--clock", "+1y"], "names no camera"),
        (["litter", "--video-rate", "0"], "more than 0"),
    ],
)
def test_a_mistake_is_one_sentence_and_status_two(wildsift, tmp_path, arguments, words):
    (tmp_path / "hollow").mkdir()
    (tmp_path / "litter").mkdir()
    (tmp_path / "litter/Thumbs.db").touch()
    done = wildsift("run", *arguments, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (2, 1)
    assert words in done.stderr and not (tmp_path / "wildsift-project").exists()


def test_help_imports_nothing_heavy():
    code = "import sys, wildsift.cli.main; print({'numpy', 'PIL', 'torch'} & sys.modules.keys())"
    assert (
        subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"
    )


def test_the_report_shows_a_video_without_decoding_it_again(practice, tmp_path, monkeypatch):
    card, project, decoded = tmp_path / "card", tmp_path / "project", []
    card.mkdir()
    shutil.copy(next(practice[0].rglob("*.MP4")), card)
    monkeypatch.setattr(
        run_page, "sample_frame", lambda *asked: decoded.append(asked) or sample_frame(*asked)
    )
    for decodes in (0, 1):
        run(card, "cat", project=project)
        assert "data:image/jpeg" in (project / "report.html").read_text("utf-8")
        assert len(decoded) == decodes
        (project / "thumbnails.sqlite").unlink()
