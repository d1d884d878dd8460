"""Workers in other processes, and the threads' order and pace."""

import os
import subprocess
import sys
import threading
from functools import partial

import psutil
import pytest

from wildsift import processes, workers
from wildsift.errors import SourceError, WildsiftError
from wildsift.parallel import HERE, core_count, ordered_map


@pytest.fixture(scope="module")
def pool():
    with processes.started([1, 2]) as started:
        yield started


def test_results_come_in_order_from_every_process_with_its_share_of_the_cores(pool):
    def work(number):
        threading.Event().wait(number % 3 / 500)
        return number, core_count()

    results = list(pool.run(partial(work, number) for number in range(300)))
    assert [number for number, _ in results] == list(range(300))
    assert {cores for _, cores in results} == {1, 2}


def test_a_held_value_is_made_once_in_a_process_and_dropped_with_its_last_task(pool, tmp_path):
    class Background:
        def __init__(self, base, name):
            self.value, self.path = base() + 1, tmp_path / f"{name} {os.getpid()}"
            self.path.touch(exist_ok=False)

        def __del__(self):
            self.path.unlink()

    base = pool.each(lambda: 10)

    def tasks():
        for name in range(20):
            held = pool.hold(partial(Background, base, name))
            yield from [partial(lambda background: background.value, held)] * 30

    assert list(pool.run(tasks())) == [11] * 600
    assert 1 <= len(list(tmp_path.iterdir())) <= 4


def test_a_task_raises_its_own_error(pool):
    def fail():
        raise SourceError("plug it in")

    with pytest.raises(SourceError, match="plug it in"):
        list(pool.run([partial(fail)]))
    assert list(pool.run([partial(len, "four")])) == [4]


def test_a_process_that_dies_stops_the_job_with_a_sentence():
    with processes.started([1]) as pool, pytest.raises(WildsiftError, match="carry on"):
        list(pool.run([partial(os._exit, 9)] * 500))


ORPHANING = """
import os, time
from functools import partial
from wildsift import processes
with processes.started([1]) as pool:
    print(next(pool.run([partial(os.getpid), partial(time.sleep, 60)])), flush=True)
    os._exit(9)
"""


def test_a_busy_process_ends_with_its_parent():
    pid = int(subprocess.run([sys.executable, "-c", ORPHANING], capture_output=True).stdout)
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        threading.Event().wait(0.05)
    pytest.fail("the worker lives on")


def test_other_threads_go_on_behind_a_slow_task():
    later = threading.Event()
    tasks = [partial(later.wait, 30), *[partial(bool, 1)] * 40, partial(later.set)]
    assert next(HERE.run(tasks, threads=2)) is True


def test_few_tasks_are_taken_ahead():
    taken = []
    results = ordered_map(abs, (taken.append(n) or n for n in range(1000)), threads=2)
    assert next(results) == 0 and len(taken) <= 7


@pytest.mark.parametrize(
    ("cores", "files", "free_gb", "count"),
    [(4, 10**5, 64, 1), (6, 10**5, 64, 2), (16, 10**5, 64, 4), (16, 250, 64, 2), (16, 999, 2, 1)],
)
def test_processes_fit_the_cores_the_job_and_the_memory(monkeypatch, cores, files, free_gb, count):
    monkeypatch.setenv("WILDSIFT_WORKERS", str(cores))
    memory = psutil.virtual_memory()._replace(available=free_gb * 10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert workers.process_count(files) == count


@pytest.mark.parametrize("given", ["0", "many", "2.5", "-1", "99999"])
def test_a_wrong_number_of_workers_is_named(monkeypatch, given):
    monkeypatch.setenv("WILDSIFT_WORKERS", given)
    with pytest.raises(WildsiftError, match=f"WILDSIFT_WORKERS is '{given}'"):
        core_count()
