"""What the folder chooser shows: the usual places, a folder's contents, and hints of them."""

import ctypes
import getpass
import os
import re
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import platformdirs
from fastapi import APIRouter, Body

from wildsift.catalog.database import is_project
from wildsift.errors import SourceError
from wildsift.media.scan import STILL_SUFFIXES, is_litter, is_video
from wildsift.web.parameters import Text

MAX_LISTED = 500  # more are found by typing a part of their name
MAX_HINTS = 50
LISTING_SECONDS = 3.0  # a network drive may list only hundreds of entries in a second
HINT_SECONDS = 0.05
HINT_ENTRIES = 5000

_WINDOWS_DRIVE_KINDS = {2: "Memory card or stick", 3: "Drive", 4: "Network drive", 5: "Disc"}
_WINDOWS_HIDDEN = 2


@dataclass(frozen=True)
class Place:
    name: str
    path: str
    is_card: bool = False


@dataclass(frozen=True)
class Listing:
    """`trail` leads from the drive to the folder. Unless `is_whole`, it holds more."""

    path: str
    trail: list[Place]
    folders: list[Place]
    files: list[Place]
    is_whole: bool


@dataclass(frozen=True)
class Hint:
    """What is in and below a folder: at least this much, unless `is_whole`."""

    photos: int
    videos: int
    is_whole: bool
    is_project: bool


def places() -> list[Place]:
    """Memory cards first, then her own folders, then the other drives."""
    own = {
        "Pictures": platformdirs.user_pictures_path(),
        "Documents": platformdirs.user_documents_path(),
        "Desktop": platformdirs.user_desktop_path(),
        "Downloads": platformdirs.user_downloads_path(),
        "Home": Path.home(),
    }
    with suppress(OSError):
        own["Working folder"] = Path.cwd()
    drives = list(_drives())
    found = [each for each in drives if each.is_card]
    found += [Place(name, str(path)) for name, path in own.items() if _is_folder(path)]
    first: dict[str, Place] = {}
    for place in found + drives:
        first.setdefault(place.path, place)
    return [place for place in first.values() if _is_text(place.path)]


def _drives() -> Iterator[Place]:
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        kernel.SetThreadErrorMode(1, None)  # or an empty card reader puts up a message box
        letters, label = kernel.GetLogicalDrives(), ctypes.create_unicode_buffer(261)
        for root in (f"{chr(ord('A') + at)}:\\" for at in range(26) if letters >> at & 1):
            kind = kernel.GetDriveTypeW(root)
            usual = _WINDOWS_DRIVE_KINDS.get(kind, "Drive")
            if kind == 4:  # asking more of one that is out of reach takes half a minute
                yield Place(f"{usual} ({root[:2]})", root)
            elif kernel.GetVolumeInformationW(root, label, len(label), None, None, None, None, 0):
                is_card = kind == 2 or _is_folder(Path(root, "DCIM"))
                yield Place(f"{label.value or usual} ({root[:2]})", root, is_card)
        return
    for parent in mount_folders():
        with suppress(OSError):
            for path in sorted(parent.iterdir()):
                if os.path.ismount(path) and os.access(path, os.R_OK):
                    yield Place(path.name, str(path), _is_folder(path / "DCIM"))
    yield Place("This computer", "/")


def mount_folders() -> list[Path]:
    """Where macOS and Linux put drives that are plugged in."""
    folders = ["/Volumes", "/media", "/mnt"]
    with suppress(OSError, KeyError):
        folders += [f"/media/{getpass.getuser()}", f"/run/media/{getpass.getuser()}"]
    return [Path(each) for each in folders]


def listing(folder: Path, suffixes: Sequence[str] = (), containing: str = "") -> Listing:
    """The folders in `folder`, and its files with one of `suffixes`, named with `containing`."""
    endings, wanted = tuple(each.lower() for each in suffixes), containing.casefold()
    folders: list[str] = []
    files: list[str] = []
    deadline, is_whole = time.monotonic() + LISTING_SECONDS, True
    try:
        folder = folder.expanduser().resolve()
        for entry in _entries(folder):
            if wanted in entry.name.casefold():
                if _is_folder(entry):
                    folders.append(entry.name)
                elif entry.name.lower().endswith(endings):
                    files.append(entry.name)
            if time.monotonic() > deadline:
                is_whole = False
                break
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SourceError(
            f"Cannot open {folder} ({cause}); check that its drive is plugged in, or go elsewhere."
        ) from error

    def first(names: list[str]) -> list[Place]:
        return [Place(name, str(folder / name)) for name in sorted(names, key=_order)[:MAX_LISTED]]

    trail = [Place(each.name or str(each), str(each)) for each in [*folder.parents[::-1], folder]]
    is_whole = is_whole and max(len(folders), len(files)) <= MAX_LISTED
    return Listing(str(folder), trail, first(folders), first(files), is_whole)


def hint(folder: Path) -> Hint:
    photos = videos = seen = 0
    waiting, deadline = deque([folder]), time.monotonic() + HINT_SECONDS
    if is_project(folder):
        return Hint(0, 0, True, True)
    while waiting:
        with suppress(OSError, ValueError):
            for entry in _entries(waiting.pop()):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(Path(entry.path))
                elif entry.name.rpartition(".")[2].lower() in STILL_SUFFIXES:
                    photos += 1
                elif is_video(entry.name):
                    videos += 1
                if (seen := seen + 1) >= HINT_ENTRIES:
                    break
        if seen >= HINT_ENTRIES or (waiting and time.monotonic() > deadline):
            return Hint(photos, videos, False, False)
    return Hint(photos, videos, True, False)


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            is_hidden = sys.platform == "win32" and (
                entry.stat(follow_symlinks=False).st_file_attributes & _WINDOWS_HIDDEN
            )
            if not (is_hidden or is_litter(entry.name)) and _is_text(entry.name):
                yield entry


def _is_folder(path: Path | os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def _is_text(name: str) -> bool:
    """A name whose bytes are in no encoding cannot be sent to the page and back."""
    return name.isascii() or not re.search("[\ud800-\udfff]", name)


def _order(name: str) -> str:
    """Camera 2 before camera 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())


def folder_routes() -> APIRouter:
    routes = APIRouter()

    @routes.get("/places")
    def usual() -> list[Place]:
        return places()

    @routes.post("/folder")
    def inside(
        path: Text, suffixes: list[str] | None = None, containing: Annotated[str, Body()] = ""
    ) -> Listing:
        return listing(Path(path), suffixes or (), containing)

    @routes.post("/folder/hints")
    def hints(paths: Annotated[list[str], Body(max_length=MAX_HINTS)]) -> list[Hint]:
        return [hint(Path(path)) for path in paths]

    return routes
