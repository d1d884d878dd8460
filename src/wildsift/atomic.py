"""Outputs that are whole or absent, whenever the process dies."""

import errno
import functools
import os
import re
import shutil
import socket
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from wildsift.errors import NO_ROOM, OutputError, remedy

# Only a process of this machine can be asked whether it lives. No write takes this long.
ABANDONED_AFTER_SECONDS = 86_400

_MACHINE = f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
_SCRATCH = re.compile(r"\.wildsift-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}")


OnWritten = Callable[[Path], None] | None
"""Is shown a finished file before it takes its place, which it does not if this raises."""


@contextmanager
def replacing(path: Path, on_written: OnWritten = None) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    with _scratch(path, path.suffix[:20]) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if on_written:
            on_written(scratch)
        scratch.replace(path)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """Yield an empty folder in which to prepare `beside`. What is left in it is removed."""
    with _scratch(beside, "") as scratch:
        scratch.mkdir()
        yield scratch


def is_writable(folder: Path) -> bool:
    """Whether files may be made in `folder`, even if its drive is full.

    Only trying tells: on Windows, `os.access` calls every folder writable.
    """
    scratch = _scratch_path(folder, "")
    try:
        scratch.touch(exist_ok=False)
    except OSError as error:
        return error.errno in NO_ROOM
    _remove(scratch)
    return True


def _scratch_path(folder: Path, suffix: str) -> Path:
    return folder / f".wildsift-{_MACHINE}-{os.getpid()}-{uuid4().hex[:8]}{suffix}"


@contextmanager
def _scratch(path: Path, suffix: str) -> Iterator[Path]:
    scratch = _scratch_path(path.parent, suffix)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path.parent.absolute())
        yield scratch
    except OSError as error:
        # The block may also read, and then the fault is not this output's.
        at = Path(str(error.filename))
        if error.errno in NO_ROOM or at.is_relative_to(scratch) or at in path.parents:
            raise OutputError(
                f"Cannot write {path} ({error.strerror}); {remedy(error)}."
            ) from error
        raise
    finally:
        _remove(scratch)


@functools.lru_cache(maxsize=4096)  # a folder of many outputs is listed once
def _sweep(folder: Path) -> None:
    """Remove what killed processes left half written."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if match := _SCRATCH.match(entry.name):
                old = time.time() - entry.stat().st_mtime > ABANDONED_AFTER_SECONDS
                if old or (match[1] == _MACHINE and _has_ended(int(match[2]))):
                    _remove(Path(entry.path))


def _has_ended(pid: int) -> bool:
    try:
        if os.name == "posix":  # elsewhere this would end it
            os.kill(pid, 0)
    except OSError as error:
        return error.errno == errno.ESRCH
    return False


def _remove(scratch: Path) -> None:
    with suppress(OSError):
        if scratch.is_dir():
            shutil.rmtree(scratch)
        else:
            scratch.unlink()
