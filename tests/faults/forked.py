"""Run commands in processes forked from one that has done its imports, each under some fault."""

import ctypes
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil

from wildsift.errors import WildsiftError
from wildsift.extras import TRAIN

NOT_ALLOWED = 77  # the status of a process that may not have a namespace of its own

_WARM = [
    *("wildsift.cli.main", "wildsift.run.job", "wildsift.compare.job"),
    *("wildsift.exchange.exports", "wildsift.learn.probe.job", "wildsift.learn.finetune.job"),
    *("wildsift.survey.detect", "wildsift.formats.workbook", "wildsift.learn.curves"),
    *("wildsift.learn.patches.job", "wildsift.survey.train", "openvino", "ftfy"),
    *("rich.progress", "matplotlib.backends.backend_agg", "sklearn.linear_model"),
    *("wildsift.identify.job", "wildsift.exchange.labels", "wildsift.exchange.result_import"),
    *("wildsift.project.correcting", "wildsift.survey.map", "wildsift.survey.estimate.job"),
    *("wildsift.survey.start", "wildsift.web.page", "wildsift.guide.commands"),
]
if TRAIN.is_installed():
    _WARM += [
        "wildsift.learn.finetune.training",
        "wildsift.survey.detector.training",
        "torch._dynamo",
    ]
# Tiny inputs would otherwise fit in one transaction, and no fault could fall between two.
_OFTEN = {
    "wildsift.sift.writing.COMMIT_EVERY_SECONDS": 0,
    "wildsift.intake.ingest.FILES_PER_COMMIT": 4,
    "wildsift.intake.hashing.FILES_PER_COMMIT": 4,
}
_NEW_USER, _NEW_MOUNTS = 0x10000000, 0x00020000
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
ORPHAN_SECONDS = 10  # A worker that is still importing finds its parent gone only after that.


class Ended(NamedTuple):
    """`status` is negative after a signal. `orphans` counts the processes that outlived it."""

    status: int
    stdout: str
    stderr: str
    cpu_seconds: float
    orphans: int = 0

    def refusal(self):
        """The sentence of a command that was refused as it should be."""
        assert self.status == 2 and "Traceback" not in self.stderr, self
        *_, last = self.stderr.strip().splitlines()
        assert last.startswith("Error: ") and last.endswith(".") and "; " in last, self
        assert "Errno" not in last and self.stderr.count("Error: ") == 1, self
        return last


@contextmanager
def command_line():
    """Yield `call(folder, *commands, fault=...)`. A fault makes a context manager, and pickles.

    A command is the words after `wildsift`, which `NAME=value` may precede, or else a function.
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"OMP_NUM_THREADS": "1", "WILDSIFT_DEVICE": "cpu"}
    code = "from tests.faults.forked import _serve; _serve()"
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", code], cwd=root, env=env, **pipes) as server:

        def call(folder, *commands, fault=nullcontext):
            pickle.dump((folder, commands, fault), server.stdin)
            server.stdin.flush()
            return pickle.load(server.stdout)

        yield call


def _serve():
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for name in _WARM:
        import_module(name)
    for name, value in _OFTEN.items():
        mock.patch(name, value).start()
    mock.patch("wildsift.cli.survey.start.review").start()  # it would serve until stopped
    mock.patch("wildsift.review.audit.random", Random=lambda _: random.Random(0)).start()
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    import_module("gc").freeze()
    while sys.stdin.buffer.peek(1):
        job = pickle.load(sys.stdin.buffer)
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            if not (pid := os.fork()):
                os.dup2(out.fileno(), 1)
                os.dup2(err.fileno(), 2)
                status = _run(*job)
                sys.stdout.flush()
                os._exit(status)
            _, status, usage = os.wait4(pid, 0)
            out.seek(0), err.seek(0)
            seconds = usage.ru_utime + usage.ru_stime
            status = os.waitstatus_to_exitcode(status)
            ended = Ended(status, out.read(), err.read(), seconds, _end_orphans())
        pickle.dump(ended, answers)
        answers.flush()
    os._exit(0)  # Unloading PyTorch takes seconds.


def _end_orphans():
    """How many of a command's processes did not end by themselves."""
    _, alive = psutil.wait_procs(psutil.Process().children(), ORPHAN_SECONDS)
    for process in alive:
        process.kill()
        process.wait()
    return len(alive)


def _obey(command):
    from wildsift.cli.main import main

    if callable(command):
        try:
            command()
        except WildsiftError as error:  # as the app would show it
            print(f"Error: {error}", file=sys.stderr, flush=True)
            sys.exit(2)
        return
    words = command.split()
    while "=" in words[0]:
        name, value = words.pop(0).split("=")
        os.environ[name] = value
    sys.argv = ["wildsift", *words]
    main()


def _run(folder, commands, fault):
    try:
        os.chdir(folder)
        with fault():
            for command in commands:
                try:
                    _obey(command)
                except SystemExit as stop:
                    if stop.code:
                        return stop.code
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


@contextmanager
def killed(after_cpu_seconds):
    """The timer's signal has no handler, so it ends the process as SIGKILL does.

    It counts processor time, so the same moment is the same place on a busy machine.
    """
    signal.setitimer(signal.ITIMER_PROF, after_cpu_seconds)
    yield


@contextmanager
def killed_among_workers(victim, after_cpu_seconds):
    """Kill the "parent" or a "worker"."""

    def kill(workers):
        worker = random.Random(after_cpu_seconds).choice(workers)
        os.kill(os.getpid() if victim == "parent" else worker.pid, signal.SIGKILL)

    _when_workers_have_run(after_cpu_seconds, kill)
    yield


@contextmanager
def filled_among_workers(after_cpu_seconds):
    """Take the disk's last room. One that was small from the start would stop the listing."""

    def fill(_):
        with suppress(OSError), Path("filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1_000_000))

    with small_disk(20_000_000):
        _when_workers_have_run(after_cpu_seconds, fill)
        try:
            yield
        finally:
            Path("filler").unlink(missing_ok=True)


def _when_workers_have_run(cpu_seconds, act):
    """Call `act` with the workers, once there are some and all processes have used that time."""
    parent = psutil.Process()

    def watch():
        while True:
            with suppress(psutil.NoSuchProcess):
                workers = parent.children()
                seconds = sum(sum(each.cpu_times()[:2]) for each in (parent, *workers))
                if workers and seconds >= cpu_seconds:
                    act(workers)
                    return
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def unplugged(source, after_cpu_seconds):
    with _plugged(source) as unplug:
        signal.signal(signal.SIGPROF, lambda *_: unplug())
        try:
            with killed(after_cpu_seconds):
                yield
        finally:
            signal.signal(signal.SIGPROF, signal.SIG_IGN)


@contextmanager
def unplugged_at(source, stage):
    """Unplug `source` when `stage` first reports progress, with little read ahead by then."""
    from rich.progress import Progress

    def add_task(display, name, **fields):
        if name == stage:
            unplug()
        return real(display, name, **fields)

    real = Progress.add_task
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with _plugged(source) as unplug, mock.patch.object(Progress, "add_task", add_task):
        yield


@contextmanager
def _plugged(source):
    """Yield a call that leaves `source` an empty folder, as a mount point is, for a while."""
    away = source.with_name("unplugged")
    try:
        yield lambda: (source.rename(away), source.mkdir())
    finally:
        if away.exists():
            away.replace(source)


@contextmanager
def small_disk(free_bytes):
    """The working folder is a real file system with this much room, for this process alone."""
    here, user, group = Path.cwd(), os.getuid(), os.getgid()
    libc = _unshare(_NEW_USER | _NEW_MOUNTS)
    for name, text in {"setgroups": "deny", "uid_map": user, "gid_map": group}.items():
        Path("/proc/self", name).write_text(f"0 {text} 1" if "map" in name else text)
    beneath = Path(f"/proc/self/fd/{os.open(here, os.O_RDONLY)}")
    if libc.mount(b"small", bytes(here), b"tmpfs", 0, b"size=1g"):
        os._exit(NOT_ALLOWED)
    shutil.copytree(beneath, here, dirs_exist_ok=True)
    size = f"size={max(shutil.disk_usage(here).used + free_bytes, 1)}".encode()
    assert not libc.mount(None, bytes(here), None, 32, size)  # 32 remounts
    os.chdir(here)
    try:
        yield
    finally:
        for entry in beneath.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(here, beneath, dirs_exist_ok=True)


@contextmanager
def read_only(folder):
    """Permissions bind root too, once it is in a namespace where it is no one."""
    modes = {path: path.stat().st_mode for path in [folder, *folder.rglob("*")]}
    if os.getuid() == 0:
        _unshare(_NEW_USER)
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def capped(more_bytes):
    """Allow only this much more memory, and stop after 20 s of processor time, as if hung."""
    limit = psutil.Process().memory_info().data + more_bytes
    psutil.Process().rlimit(psutil.RLIMIT_DATA, (limit, limit))
    with killed(20):
        yield


def environment(**values):
    return mock.patch.dict(os.environ, values)


def _unshare(flags):
    libc = ctypes.CDLL(None)
    if libc.unshare(flags):
        os._exit(NOT_ALLOWED)
    return libc
