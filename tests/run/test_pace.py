"""How a run uses its cores and its drive, and what it shows before it ends."""

import threading
from collections import Counter
from pathlib import Path

import pytest

from wildsift import processes
from wildsift.catalog.database import open_catalog
from wildsift.catalog.events import can_be_reviewed
from wildsift.errors import ProjectError
from wildsift.project import draw_audit, export, read_results, run, write_answers
from wildsift.project.browsing import Browser, Search
from wildsift.review.labels import Labelling, save_labellings
from wildsift.review.named import Named
from wildsift.sift.background import References


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    from practice_card import make_card

    folder = tmp_path_factory.mktemp("pace") / "card"
    return folder, make_card(folder, events_per_camera=8)


@pytest.fixture(scope="module")
def table(card, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WILDSIFT_WORKERS", "2")
        return run(card[0], "cat", project=tmp_path_factory.mktemp("two")).results_csv.read_bytes()


@pytest.mark.parametrize(("workers", "started"), [(1, []), (8, [[4, 4]])])
def test_any_number_of_workers_gives_the_same_results(
    card, table, tmp_path, monkeypatch, workers, started
):
    monkeypatch.setenv("WILDSIFT_WORKERS", str(workers))
    monkeypatch.setattr("wildsift.workers.FILES_A_PROCESS", 1)
    monkeypatch.setattr("wildsift.workers.BYTES_A_PROCESS", 1)
    start, pools = processes.started, []
    monkeypatch.setattr(processes, "started", lambda cores: pools.append(cores) or start(cores))
    assert run(card[0], "cat", project=tmp_path).results_csv.read_bytes() == table
    assert pools == started


def test_one_thread_reads_each_photo_once_and_in_order(card, tmp_path, monkeypatch):
    reads, read_bytes = [], Path.read_bytes

    def note(path):
        if path.is_relative_to(card[0]):
            reads.append((path, threading.current_thread()))
        return read_bytes(path)

    monkeypatch.setattr(References, "most", 1)
    monkeypatch.setattr(Path, "read_bytes", note)
    monkeypatch.setattr("wildsift.results.table.write_run_page", lambda *_: None)

    def skip_the_check_for_copies(stage, done, total):
        if (stage, done) == ("Sifting", 0):
            reads.clear()

    run(card[0], project=tmp_path, quick=True, progress=skip_the_check_for_copies)
    results = read_results(tmp_path)
    judged = [each.file for each in results if each.status != "duplicate" and not each.is_video]
    assert Counter(path for path, _ in reads) == {card[0] / file: 1 for file in judged}
    assert {thread for _, thread in reads} == {threading.current_thread()}
    paths = [path for path, _ in reads if path.parent == reads[0][0].parent][1:]
    assert paths == sorted(paths)


class StoppedError(Exception):
    pass


def test_a_long_listing_pauses_for_first_results_that_only_review_takes(
    card, table, tmp_path, monkeypatch
):
    monkeypatch.setattr("wildsift.intake.ingest.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("wildsift.intake.ingest.FILES_PER_COMMIT", 18)
    stages = []

    def stop_in_the_listing(stage, done, total):
        stages.append(stage)
        if stage == "Listing" and "Sifting the first files" in stages:
            raise StoppedError

    with pytest.raises(StoppedError):
        run(card[0], "cat", project=tmp_path, progress=stop_in_the_listing)
    tiles = Browser(tmp_path).page(Search()).tiles
    assert (card[1][tiles[0].frame.file], tiles[0].suggestion) == ("cat", "cat")
    for use in (write_answers, draw_audit, lambda project: list(read_results(project))):
        with pytest.raises(ProjectError, match="`wildsift run`"):
            use(tmp_path)
    with pytest.raises(ProjectError, match="`wildsift run`"):
        export("csv", tmp_path / "out.csv", project=tmp_path)

    with open_catalog(tmp_path) as catalog:
        first = tiles[0]
        given = Labelling(first.event, first.stamp, first.frame.file_id, [Named("lynx")])
        assert can_be_reviewed(catalog) and save_labellings(catalog, [given], "tab").change
    run(card[0], project=tmp_path)
    assert {r.file: r.label for r in read_results(tmp_path)}[first.frame.file] == "lynx"


def test_the_pause_changes_no_result(card, table, tmp_path, monkeypatch):
    monkeypatch.setattr("wildsift.intake.ingest.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("wildsift.intake.ingest.FILES_PER_COMMIT", 16)
    assert run(card[0], "cat", project=tmp_path).results_csv.read_bytes() == table
