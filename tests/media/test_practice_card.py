import csv

from practice_card import make_card

from wildsift.media.cameras import camera_folder
from wildsift.media.header import hash_file, read_header
from wildsift.media.scan import scan
from wildsift.media.stills import decode_still
from wildsift.media.videos import sample_video
from wildsift.records import Found


def test_the_card_holds_what_its_sheet_and_description_say(tmp_path):
    card = tmp_path / "card"
    labels = make_card(card, events_per_camera=5)
    with (tmp_path / "card.csv").open(encoding="utf-8") as sheet:
        assert {row["file"]: row["label"] for row in csv.DictReader(sheet)} == labels
    assert [entry.path for entry in scan(card) if isinstance(entry, Found)] == sorted(labels)
    assert set(labels.values()) == {"empty", "cat", "horse"}

    headers = {file: read_header(card / file) for file in labels}
    assert all(header.camera_time for header in headers.values())
    assert len(set(map(camera_folder, labels))) == 2
    assert len({hash_file(card / file) for file in labels}) == len(labels) - 1
    photos = [decode_still(path.read_bytes(), (8, 8)) for path in card.rglob("IMG_*.JPG")]
    assert sum(bool(photo.problem) for photo in photos) == 1
    assert len(sample_video(next(card.rglob("*.MP4"))).frames) == 4
