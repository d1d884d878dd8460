"""The projects that were used lately, by the app or by a command, in the user's config folder.

Each has a file of its own, so that programs which run at once lose none of each other's.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

PRIVATE = 0o700


def config_folder() -> Path:
    if given := os.environ.get("WILDSIFT_CONFIG"):
        return Path(given)
    return platformdirs.user_config_path("wildsift", appauthor=False)


def key_of(project: Path) -> str:
    """What stands for a project in its page's address, in this launch and in any other."""
    return hashlib.sha256(os.fsencode(os.path.normcase(project.resolve()))).hexdigest()[:16]


def remember(project: Path) -> None:
    """Put `project` first. No work is refused because the list cannot be written."""
    with suppress(OSError):
        config_folder().mkdir(PRIVATE, parents=True, exist_ok=True)
        _folder().mkdir(PRIVATE, exist_ok=True)
        entry = _folder() / key_of(project)
        entry.touch(0o600)
        if not entry.stat().st_size:
            entry.write_bytes(os.fsencode(project.resolve()))


def forget(key: str) -> None:
    if key in listed():
        (_folder() / key).unlink(missing_ok=True)


def listed() -> dict[str, Path]:
    """By key, the latest first. They may have been moved or deleted since."""
    found = []
    with suppress(OSError):
        for entry in _folder().iterdir():
            with suppress(OSError, ValueError):
                path = Path(entry.read_text("utf-8"))
                if path.is_absolute():
                    found.append((entry.stat().st_mtime_ns, entry.name, path))
    return {key: path for _, key, path in sorted(found, reverse=True)}


@contextmanager
def noting(project: Path) -> Iterator[None]:
    """List a command's project while it works, and afterwards if there is one."""
    key = key_of(project)
    was_listed = os.path.exists(_folder() / key)  # noqa: PTH110, as it never raises
    remember(project)
    try:
        yield
    finally:
        from wildsift.catalog.database import is_project

        if not (was_listed or is_project(project)):
            with suppress(OSError):
                forget(key)


def _folder() -> Path:
    return config_folder() / "recent"
