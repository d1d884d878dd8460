"""The per-user cache of compiled networks. Anything in it can be deleted and made again."""

import functools
import logging
import os
from pathlib import Path

import platformdirs
import xxhash

from wildsift.atomic import replacing
from wildsift.errors import OutputError

CHECKSUM_BYTES = 16


def cache_folder() -> Path:
    """`WILDSIFT_CACHE`, or the platform's usual place."""
    return Path(os.environ.get("WILDSIFT_CACHE") or platformdirs.user_cache_dir("wildsift"))


def fetch(key: str) -> bytes | None:
    """What was stored under `key`, or None if it is absent or damaged."""
    try:
        with _path(key).open("rb") as stored:
            checksum, content = stored.read(CHECKSUM_BYTES), stored.read()
    except OSError:
        return None
    return content if xxhash.xxh3_128_digest(content) == checksum else None


def store(key: str, content: bytes) -> None:
    """Keep `content` under `key`. A full or read-only cache costs time, and stops no job."""
    try:
        with replacing(_path(key)) as scratch, scratch.open("wb") as stored:
            stored.writelines([xxhash.xxh3_128_digest(content), content])
    except OutputError:
        _warn_unwritable(cache_folder())


@functools.cache
def _warn_unwritable(folder: Path) -> None:
    logging.getLogger("wildsift").warning(
        "Warning: the cache %s is full or read-only, so every start is slow; "
        "set WILDSIFT_CACHE to another folder.",
        folder,
    )


def _path(key: str) -> Path:
    return cache_folder() / xxhash.xxh3_128_hexdigest(key.encode())
