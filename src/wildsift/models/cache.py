"""The per-user cache of compiled networks. Anything in it can be deleted and made again."""

import os
from pathlib import Path

import platformdirs
import xxhash

from wildsift.atomic import replacing

CHECKSUM_BYTES = 16


def cache_folder() -> Path:
    """`WILDSIFT_CACHE`, or the platform's usual place."""
    return Path(os.environ.get("WILDSIFT_CACHE") or platformdirs.user_cache_dir("wildsift"))


def fetch(key: str) -> bytes | None:
    """What was stored under `key`, or None if it is absent or damaged."""
    path = _path(key)
    if not path.exists():
        return None
    with path.open("rb") as stored:
        checksum, content = stored.read(CHECKSUM_BYTES), stored.read()
    return content if xxhash.xxh3_128_digest(content) == checksum else None


def store(key: str, content: bytes) -> None:
    """Keep `content` under `key`."""
    with replacing(_path(key)) as scratch, scratch.open("wb") as stored:
        stored.writelines([xxhash.xxh3_128_digest(content), content])


def _path(key: str) -> Path:
    return cache_folder() / xxhash.xxh3_128_hexdigest(key.encode())
