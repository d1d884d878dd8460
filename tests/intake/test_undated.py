from datetime import datetime, timedelta

import pytest

from tests.clips import write_passing
from tests.exchange.test_deployments import Field
from tests.trap_cards import save_photo
from wildsift.catalog import files, settings
from wildsift.intake.ingest import ingested
from wildsift.intake.undated import notes_on_undated, photos_of_clips


def joined(card):
    """`card` has a file for each number: a photo's seconds, V for a clip, or - if deleted."""
    rows = []
    for number, word in enumerate(card.split()):
        time = None if word in "V-" else datetime(2024, 3, 1) + timedelta(seconds=int(word))
        path = f"cam/IMAG{number:04}.{'AVI' if word == 'V' else 'JPG'}"
        row = {"id": number, "path": path, "is_video": word == "V"}
        rows += [] if word == "-" else [row | {"camera_time": time and time.isoformat()}]
    return {clip: photo["id"] for clip, photo in photos_of_clips(rows).items()}


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("0 1 2 V 900 901 902 V", {3: 2, 7: 6}),
        ("0 V 900 - 2000 V - V 5000 V", {1: 0, 5: 4, 9: 8}),
        ("0 V V V", {}),
        ("0 300 600 V 900 1200 V", {}),
        ("V 0 V 900 V 2000", {}),
        ("0 - V", {}),
    ],
    ids=["hybrid", "deleted files", "video mode", "time-lapse", "clip first", "not the next"],
)
def test_a_clip_joins_a_photo_only_in_hybrid_mode(card, expected):
    assert joined(card) == expected


def test_a_clip_is_in_its_photos_event_and_the_rest_are_counted(tmp_path):
    save_photo(tmp_path / "card/a/IMAG0001.JPG", "05 10:00")
    write_passing(tmp_path / "card/a/IMAG0002.AVI", count=2)
    save_photo(tmp_path / "card/a/other.jpg", seed=1)
    with ingested(tmp_path / "card", tmp_path / "project", clock_shifts={"a": "+1h"}) as catalog:
        events = [file.event for file in files.originals(catalog)]
        left, borrowed = notes_on_undated(catalog)
    assert events == ["a 2024-03-05T11:00:00", "a 2024-03-05T11:00:00", "a a/other.jpg"]
    assert left.startswith("1 files are undated, such as a/other.jpg") and "IMAG0002" in borrowed


def test_an_earlier_projects_undated_files_gain_their_times(tmp_path):
    save_photo(tmp_path / "card/a/20240305_071500.jpg")
    with ingested(tmp_path / "card", tmp_path / "project") as catalog, catalog:
        catalog.execute("UPDATE files SET camera_time = NULL, captured_at = NULL, event = 'a x'")
        settings.TIMES_REVISION.set(catalog, 0)
        (before,) = files.originals(catalog)
    with ingested(tmp_path / "card", tmp_path / "project") as catalog:
        (after,) = files.originals(catalog)
    assert (after.id, after.event) == (before.id, "a 2024-03-05T07:15:00")


def test_a_clip_takes_its_photos_camera_and_period(tmp_path):
    field = Field(tmp_path)
    write_passing(field.cards / "a/IMAG0004.AVI", count=2)
    field.shoot(
        ("a/IMAG0003.JPG", "15 10:00", "S1"),
        ("a/x.jpg", "05 10:00", "S1"),
        ("a/y.jpg", "09 10:00", "S2"),
    )
    field.sheet(
        "station,camera,start,end,clock shift\n"
        "Hill,S1,2024-03-01,2024-03-11,\nVale,S1,2024-03-11,2024-03-21,+2h"
    )
    events = {file.path: file.event for file in field.ask(lambda c: list(files.originals(c)))}
    assert events["a/IMAG0004.AVI"] == events["a/IMAG0003.JPG"] == "a (S1) 2024-03-15T12:00:00"


def test_a_run_on_a_subfolder_finds_its_files_times(tmp_path):
    field = Field(tmp_path)
    save_photo(field.cards / "a/20240305_071500.jpg")
    save_photo(field.cards / "b/20240306_071500.jpg", seed=1)
    with ingested(field.cards, field.project) as catalog, catalog:
        catalog.execute("UPDATE files SET camera_time = NULL, captured_at = NULL")
        settings.TIMES_REVISION.set(catalog, 0)
    field.run(field.cards / "a")
    assert field.ask(files.camera_times)["a/20240305_071500.jpg"] == "2024-03-05T07:15:00"
    field.run()
    assert field.ask(files.camera_times)["b/20240306_071500.jpg"] == "2024-03-06T07:15:00"
