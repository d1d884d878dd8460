"""Long jobs, in real processes."""

import multiprocessing
import time
from functools import partial

import psutil
import pytest

from wildsift.atomic import replacing
from wildsift.errors import SourceError, WildsiftError
from wildsift.web.jobs import Jobs


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def write_for_ever(path, progress):
    child = multiprocessing.get_context("spawn").Process(target=time.sleep, args=[600], daemon=True)
    child.start()
    with replacing(path) as scratch:
        scratch.write_text("half")
        progress("Writing", child.pid, child.pid)
        time.sleep(600)


def refuse():
    raise SourceError("The card is gone; plug it in.")


def test_a_stopped_job_leaves_no_scratch_file_and_no_process(tmp_path):
    jobs = Jobs()
    jobs.start("write", "Writing it all", partial(write_for_ever, tmp_path / "table.csv"))
    wait_until(lambda: jobs.latest["write"].stage == "Writing")
    child = psutil.Process(jobs.latest["write"].done)
    with pytest.raises(WildsiftError, match="“Writing it all” is under way"):
        jobs.start("other", "Another", refuse)
    jobs.stop()
    assert (jobs.latest["write"].state, jobs.latest["write"].error) == ("stopped", None)
    assert not list(tmp_path.iterdir())
    assert not child.is_running()


def test_a_job_leaves_its_result_or_its_sentence(tmp_path):
    jobs = Jobs()
    jobs.start("path", "Joining", partial(tmp_path.joinpath, "a"), lambda path: {"at": path})
    wait_until(lambda: not jobs.running)
    assert jobs.result("path") == {"at": str(tmp_path / "a")}
    jobs.start("path", "Failing", refuse)
    wait_until(lambda: not jobs.running)
    assert jobs.latest["path"].error == "The card is gone; plug it in."
    assert jobs.result("path") is None
