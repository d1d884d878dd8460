"""The per-user cache of compiled networks. Anything in it can be deleted and made again."""

import functools
import logging
import mmap
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs
import xxhash

from wildsift.atomic import replacing
from wildsift.errors import OutputError

CHECKSUM_BYTES = 16
UNUSED_DAYS = 90  # a season; making an entry again takes seconds


def cache_folder() -> Path:
    """`WILDSIFT_CACHE`, or the platform's usual place."""
    return Path(os.environ.get("WILDSIFT_CACHE") or platformdirs.user_cache_dir("wildsift"))


def fetch(key: str, version: str = "") -> bytes | None:
    """What was stored under `key`, or None if it is absent, damaged or of another `version`."""
    content = mapped(key, version)
    return None if content is None else bytes(content)


def mapped(key: str, version: str = "") -> memoryview | None:
    """As `fetch`, but not copied, so that all the processes that use it share its memory."""
    path = _path(key)
    with suppress(OSError):
        os.utime(path)
    try:
        with path.open("rb") as stored:
            whole = memoryview(mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_COPY))
    except (OSError, ValueError):  # an empty file cannot be mapped
        return None
    checksum, content = whole[:CHECKSUM_BYTES], whole[CHECKSUM_BYTES:]
    return content if checksum == _checksum(content, version) else None


def store(key: str, content: bytes | memoryview, version: str = "") -> None:
    """Keep `content` under `key`, in place of any other `version` of it.

    A full or read-only cache costs time, and stops no job.
    """
    _prune_unused(cache_folder())
    try:
        with replacing(_path(key)) as scratch, scratch.open("wb") as stored:
            stored.writelines([_checksum(content, version), content])
    except OutputError:
        _warn_unwritable(cache_folder())


def _checksum(content: bytes | memoryview, version: str) -> bytes:
    return xxhash.xxh3_128_digest(content, seed=xxhash.xxh3_64_intdigest(version.encode()))


def _prune_unused(folder: Path) -> None:
    """Those of retrained models and of swapped networks are never asked for again."""
    oldest = time.time() - UNUSED_DAYS * 86_400
    with suppress(OSError):
        for path in folder.iterdir():
            if re.fullmatch("[0-9a-f]{32}", path.name) and path.stat().st_mtime < oldest:
                path.unlink()


@functools.cache
def _warn_unwritable(folder: Path) -> None:
    logging.getLogger("wildsift").warning(
        "Warning: the cache %s is full or read-only, so every start is slow; "
        "set WILDSIFT_CACHE to another folder.",
        folder,
    )


def _path(key: str) -> Path:
    return cache_folder() / xxhash.xxh3_128_hexdigest(key.encode())
