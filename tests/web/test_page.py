"""The review page's server, without a browser."""

import csv
import itertools
import json
import re
import shutil
import threading
from collections import defaultdict
from contextlib import suppress

import httpx2
import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from tests.trap_cards import make_project
from tests.web.servers import review_app, started, stop
from wildsift.catalog import files, labels, predictions
from wildsift.catalog.database import open_catalog
from wildsift.catalog.settings import RUN_MODEL
from wildsift.catalog.thumbnails import CACHE_FILE, Thumbnails
from wildsift.errors import ProjectError
from wildsift.learn.patches.groups import PatchMap
from wildsift.learn.patches.judge import MAP_VECTOR
from wildsift.project import export, read_results
from wildsift.review.audit import draw_audit
from wildsift.review.ordering import Ordering
from wildsift.web.page import review

EVERYTHING = {"show": "all", "verdict": "all"}


def search(client, skip=(), **fields):
    answer = client.post("/api/page", json={"search": fields, "skip": list(skip), "count": 200})
    return answer.raise_for_status().json()["tiles"]


def best_burst(client):
    """The first tile but for the card's video."""
    return next(tile for tile in search(client) if not tile["frame"]["file"].endswith(".MP4"))


def names(tiles):
    return [tile["event"] for tile in tiles]


def label(client, tile, *given, tab="first", **fields):
    labelling = {key: tile[key] for key in ("event", "stamp")} | {
        "file_id": tile["frame"]["file_id"],
        "labels": [{"name": each} if isinstance(each, str) else each for each in given],
    }
    return client.post("/api/labels", json=[labelling | fields], headers={"x-tab": tab})


def fresh(client, tile):
    return client.post("/api/tiles", json=[tile["event"]]).json()[0]


def undo(client, tab="first"):
    return client.post("/api/undo", headers={"x-tab": tab}).json()


def by_event(project):
    events = defaultdict(list)
    for row in read_results(project):
        events[row.event].append(row)
    del events[None]
    return events


def execute(project, query, *values):
    with open_catalog(project) as catalog, catalog:
        catalog.execute(query, values)


def test_filters_and_orders_agree_with_the_results(client, project):
    events = by_event(project)

    def where(test):
        return {event for event, rows in events.items() if any(map(test, rows))}

    kept = where(lambda row: row.verdict != "empty")
    scores = [max(row.target_score for row in events[name]) for name in names(search(client))]
    targets = [score for place, score in enumerate(scores, 1) if place % Ordering.mixed_every]
    assert (len(scores), targets) == (len(kept), sorted(targets, reverse=True))
    assert scores[:3] == sorted(scores, reverse=True)[:3]
    assert set(names(search(client, order="uncertain"))) == kept
    assert set(names(search(client, verdict="empty"))) == events.keys() - kept
    day = sorted(rows[0].captured_at for rows in events.values())[9][:10]
    on_day = search(client, first_day=day, last_day=day, **EVERYTHING)
    assert set(names(on_day)) == where(lambda row: row.captured_at.startswith(day))
    at_wall = search(client, camera="old-wall/cam-02", order="time", **EVERYTHING)
    assert names(at_wall) == sorted(where(lambda row: row.camera == "old-wall/cam-02"))

    first, second, *rest = search(client)
    label(client, first, "Badger")
    assert set(names(search(client, skip=[second["event"]]))) == set(names(rest))
    assert names(search(client, label="badger", **EVERYTHING)) == [first["event"]]
    undo(client)
    assert search(client, show="labelled") == []


def test_an_animal_names_its_whole_event_but_is_not_learnt_from_empty_frames(client, project):
    tile = best_burst(client)
    first, second, third = client.post("/api/event", json={"name": tile["event"]}).json()["frames"]
    execute(
        project, "UPDATE predictions SET verdict = 'empty' WHERE frame_id = ?", third["frame_id"]
    )

    def said():
        rows = sorted(by_event(project)[tile["event"]])
        return [row.label if row.label_source == "person" else None for row in rows]

    label(client, tile, "cat", file_id=first["file_id"])
    assert said() == ["cat"] * 3
    with open_catalog(project) as catalog:
        assert {each.file for each in labels.current(catalog)} == {first["file"], second["file"]}
    label(client, fresh(client, tile), "empty", file_id=second["file_id"], only_file=True)
    label(client, fresh(client, tile), "lynx", "empty", file_id=first["file_id"])
    assert said() == ["lynx", "empty", "lynx"]
    label(client, fresh(client, tile), "Blank")
    assert said() == ["empty"] * 3
    label(client, fresh(client, tile), "fox", file_id=third["file_id"])
    assert said() == ["fox", "empty", "fox"]


def test_an_event_with_one_file_labelled_empty_stays_in_the_queue(client):
    tile = best_burst(client)
    label(client, tile, "empty", only_file=True)
    again = best_burst(client)
    assert (again["event"], again["labels"]) == (tile["event"], [])
    assert again["frame"]["file_id"] != tile["frame"]["file_id"]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 1), st.sets(st.sampled_from(["cat", "fox", "empty"])))))
def test_undo_walks_back_through_every_state(client, project, steps):
    def state():
        with open_catalog(project) as catalog:
            return set(labels.current(catalog))

    tiles, states = search(client)[:2], []
    for at, given_names in steps[:6]:
        before = state()
        if label(client, fresh(client, tiles[at]), *given_names).json()["change"]:
            states.append(before)
        else:
            assert state() == before
    while states:
        undo(client)
        assert state() == states.pop()
    assert undo(client) is None


def test_tabs_neither_overwrite_nor_undo_each_other_unseen(client):
    tile = best_burst(client)
    label(client, tile, "cat")
    assert label(client, tile, "empty", tab="second").json()["stale"] == [tile["event"]]
    assert undo(client, "second") is None
    label(client, fresh(client, tile), {"name": "lynx", "count": 2}, tab="second")
    assert undo(client)["files_left"] == 3
    event = client.post("/api/event", json={"name": tile["event"]}).json()
    assert [(each["name"], each["count"]) for each in event["tile"]["labels"]] == [("lynx", 2)]
    history = {(row["name"], row["standing"]) for row in event["history"]}
    assert history == {("lynx", 1), ("cat", 0)}


@pytest.mark.parametrize("bad", ["", "a" * 101, "a\x00b", {"name": "cat", "count": 0}])
def test_a_bad_label_is_refused_in_words(client, bad):
    answer = label(client, search(client)[0], bad)
    assert (answer.status_code, undo(client)) == (400, None)
    assert re.match("Give a name|Count from", answer.json()["error"])


def test_repeats_are_the_events_that_changed_nowhere_else(client, project):
    at_meadow = search(client, camera="meadow/cam-01", verdict="occupied")
    branch, again, with_animal, labelled = at_meadow[:4]
    moved = "UPDATE boxes SET x_min = ?1, y_min = 0, x_max = ?1 + 90, y_max = 90 WHERE frame_id IN "
    of_event = "(SELECT frames.id FROM frames JOIN files ON files.id = file_id WHERE event = ?2)"
    for shift, tile in enumerate(at_meadow[:4]):
        execute(project, moved + of_event, 5 * shift, tile["event"])
    execute(project, moved + "(?2)", 400, with_animal["frame"]["frame_id"])
    label(client, labelled, "cat")
    found = client.post("/api/repeats", json={"name": branch["event"]}).json()
    assert set(names(found)) == {branch["event"], again["event"]}


def test_a_resting_animal_takes_nearby_files_out_of_the_empties(client, project):
    def empties():
        return {row.file: row for row in read_results(project) if row.verdict == "empty"}

    before = empties()
    frame = client.post("/api/background", json={"camera": "meadow/cam-01"}).json()[0]["frame"]
    client.post("/api/recall", json=[frame["file_id"]])
    end = np.datetime64(frame["captured_at"]) + np.timedelta64(10, "D")
    near = {
        file
        for file, row in before.items()
        if row.camera == "meadow/cam-01" and np.datetime64(row.captured_at) <= end
    }
    assert set() < near == before.keys() - empties().keys()
    assert {before[file].event for file in near} <= set(names(search(client)))
    assert not near & {
        file for event in draw_audit(project, empties=True).events for file in event.files
    }
    undo(client)
    assert empties() == before


def test_a_patch_map_is_given_as_its_positive_cells(client, project):
    tile = search(client)[0]
    found = PatchMap(np.array([[-1, 2], [-3, -1]], np.float32), (0.75, 0.5))
    with open_catalog(project) as catalog, catalog:
        at = RUN_MODEL.get(catalog), tile["frame"]["frame_id"]
        predictions.add_vector(catalog, *at, MAP_VECTOR, found.vector())
    frames = client.post("/api/event", json={"name": tile["event"]}).json()["frames"]
    assert [box for frame in frames for box in frame["patches_xyxy"]] == [[0.75, 0, 1, 0.5]]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.example:8765"},
        {"host": "127.0.0.1.site.example"},
        {"origin": "http://site.example"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"},
    ],
)
def test_other_sites_can_neither_read_nor_change(client, headers):
    tile = search(client)[0]
    label(client, tile, "cat")
    for path in ("/api/state", f"/pictures/{tile['frame']['file_id']}/0/crop"):
        assert client.get(path, headers=headers).status_code == 403
    assert client.post("/api/undo", headers=headers).status_code == 403
    assert fresh(client, tile)["labels"]
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_only_the_catalogs_own_files_are_shown(client, project, practice):
    drive = shutil.copytree(practice[0], project.parent / "drive")
    with open_catalog(project) as catalog, catalog:
        files.set_root(catalog, drive)
        video = next(file.id for file in files.originals(catalog) if file.is_video)
    one, other, *_ = (tile["frame"] for tile in search(client) if tile["frame_count"] == 3)
    assert client.get(f"/pictures/{video}/0/full").content.startswith(b"\xff\xd8")
    shutil.copy(drive / other["file"], drive / one["file"])
    assert "has changed" in client.get(f"/pictures/{one['file_id']}/0/whole").json()["error"]
    for path in ("/pictures/9999/0/full", "/%2e%2e/page.py", f"/pictures/{other['file']}"):
        assert client.get(path).status_code in (400, 404)


def test_the_thumbnail_cache_is_bounded_and_may_be_damaged(tmp_path):
    cache = Thumbnails(tmp_path, max_bytes=1_000_000)
    for frame in range(300):
        cache.put(str(frame), "crop", bytes(20_000))
    assert (cache.get("0", "crop"), cache.get("299", "crop")) == (None, bytes(20_000))
    cache.close()
    assert (tmp_path / CACHE_FILE).stat().st_size < 1_100_000
    (tmp_path / CACHE_FILE).write_bytes(b"damaged" * 1000)
    cache = Thumbnails(tmp_path)
    cache.put("0", "crop", b"picture")
    assert cache.get("0", "crop") is None


def test_imported_results_can_be_reviewed_with_their_unjudged_and_broken_files(tmp_path):
    project = make_project(tmp_path)[1]
    with review_app(project, learn=False) as app:
        client = TestClient(app, "http://localhost")
        tiles = {tile["frame"]["file"]: tile for tile in search(client)}
        assert tiles["ridge/east/IMG_1.JPG"]["suggestion"] == "lynx"
        for file in ("creek/unjudged.jpg", "creek/broken.jpg"):
            label(client, tiles[file], "empty").raise_for_status()
    said = {r.file: r.verdict for r in read_results(project) if r.label_source == "person"}
    assert said == {"creek/unjudged.jpg": "empty", "creek/broken.jpg": "unsure"}


def test_a_project_without_results_is_refused(tmp_path):
    with open_catalog(tmp_path, job=True), pytest.raises(ProjectError, match="nothing to review"):
        review(tmp_path)


def reviewing(project):
    return started("review", "--project", project, "--no-browser", "--no-learn")


def test_killing_the_server_loses_no_acknowledged_label(project):
    acknowledged = {}
    with reviewing(project) as (process, client), suppress(httpx2.TransportError):
        tiles = search(client, **EVERYTHING)
        client.post("/api/retrain", json={})
        for number, at in zip(range(5000), itertools.cycle(range(len(tiles)))):
            if len(acknowledged) > 100 and (children := psutil.Process(process.pid).children()):
                threading.Timer(0.02, process.kill).start()
            (tiles[at],) = label(client, tiles[at], f"={number}").json()["tiles"]
            acknowledged[f"={number}"] = tiles[at]["event"]
    assert 100 < len(acknowledged) < 5000
    with open_catalog(project) as catalog:
        query = "SELECT DISTINCT name, event FROM labels JOIN originals USING (content_hash)"
        assert acknowledged.items() <= dict(catalog.execute(query)).items()
    left = psutil.wait_procs(children, timeout=20)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)


def test_labels_reach_results_and_exports_when_the_server_stops(project):
    with reviewing(project) as (process, client):
        tile = best_burst(client)
        label(client, tile, {"name": "wildcat", "count": 2})
        assert stop(process) == 0
    with (project / "results.csv").open(encoding="utf-8") as table:
        row = next(row for row in csv.DictReader(table) if row["file"] == tile["frame"]["file"])
    assert (row["label"], row["label_source"], row["verdict"]) == ("wildcat", "person", "occupied")
    coco = json.loads(export("coco-ct", project / "out.json", project).out.read_text("utf-8"))
    (wildcat,) = (each["id"] for each in coco["categories"] if each["name"] == "wildcat")
    counts = [each["count"] for each in coco["annotations"] if each["category_id"] == wildcat]
    assert counts == [2, 2, 2]
