"""Find the photos and videos below a folder, and account for everything else."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from wildsift.errors import SourceError
from wildsift.media.geotiff import is_mosaic
from wildsift.media.watching import TIME_LAPSE_SUFFIXES
from wildsift.records import Found, Skipped

STILL_SUFFIXES = frozenset({"jpg", "jpeg", "jpe", "jfif", "mpo", "png", "tif", "tiff", "webp"})
VIDEO_SUFFIXES = TIME_LAPSE_SUFFIXES | {
    *("avi", "mp4", "m4v", "mov", "qt", "3gp", "asf", "wmv"),
    *("mkv", "webm", "mts", "m2ts", "mpg", "mpeg", "flv"),
}
MAX_STILL_BYTES = 1_000_000_000  # A photo is read whole. 150 MP in 16-bit TIFF takes 900 MB.

_HEIF_SUFFIXES = {"heic", "heif", "hif", "avif"}
_RAW_SUFFIXES = {
    "arw",
    "cr2",
    "cr3",
    "crw",
    "dng",
    "nef",
    "nrw",
    "orf",
    "pef",
    "raf",
    "raw",
    "rw2",
    "srw",
}
_OTHER_VIDEO_SUFFIXES = {"264", "265", "dav", "h264", "h265", "hevc", "mxf", "ogv", "vob"}
_UNSUPPORTED = (
    dict.fromkeys(_HEIF_SUFFIXES, "HEIF photos are not read; convert them to JPEG")
    | dict.fromkeys(_RAW_SUFFIXES, "raw photos are not read; convert them to JPEG")
    | dict.fromkeys(_OTHER_VIDEO_SUFFIXES, "this kind of video is not read; convert it to MP4")
)
_LITTER = frozenset(
    {
        "thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        "$recycle.bin",
        "recycler",
        "system volume information",
        "__macosx",
        "@eadir",
        "#recycle",
        "lost+found",
    }
)


def is_video(path: str) -> bool:
    """Whether the name is that of a video."""
    return _suffix(path) in VIDEO_SUFFIXES


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that an operating system leaves about."""
    return name.startswith(".") or name.lower() in _LITTER


def scan(
    root: Path, exclude: Path | None = None, *, mosaics: bool = False
) -> Iterator[Found | Skipped]:
    """Yield everything below `root` in order of path, leaving out the folder `exclude`.

    A skipped folder is one entry. Links are followed, and no folder is entered twice.
    With `mosaics`, for a job that reads them by windows, an orthomosaic may be of any size.
    Raises `SourceError` at once when `root` cannot be listed.
    """
    if root.is_file():
        raise SourceError(f"{root} is not a folder; give the folder that holds it.")
    try:
        entries = _listing(str(root))
    except FileNotFoundError:
        message = f"The folder {root} does not exist; check its name and that its drive is there."
        raise SourceError(message) from None
    except OSError as error:
        message = f"The folder {root} cannot be read ({error.strerror}); check its permissions."
        raise SourceError(message) from None
    return _walk(entries, root.resolve(), exclude.resolve() if exclude else None, mosaics)


def why_unreadable(root: Path, path: str, error: OSError) -> str:
    """Why a listed file could not be read. If it is gone, `SourceError` stops the job instead."""
    if isinstance(error, FileNotFoundError) or not root.is_dir():
        raise SourceError(
            f"{root / path} vanished during the run; check that its drive is plugged in, "
            "and run the same command to carry on."
        ) from error
    return f"cannot be read: {error.strerror}"


def _walk(
    entries: list[tuple[str, os.DirEntry[str]]], root: Path, exclude: Path | None, mosaics: bool
) -> Iterator[Found | Skipped]:
    entered = {root, *root.parents}
    stack = [("", iter(entries))]
    while stack:
        prefix, remaining = stack[-1]
        for sort_name, entry in remaining:
            name = entry.name
            path = prefix + name
            if is_litter(name):
                yield Skipped(_printable(path), "hidden or system file")
            elif not name.isascii() and _printable(name) != name:
                reason = "the name is not valid Unicode; rename it"
                yield Skipped(_printable(path), reason, unreadable=True)
            elif not sort_name.endswith("/"):
                yield _file(entry, path, mosaics)
            else:
                try:
                    real = Path(entry.path).resolve()
                    if real == exclude:
                        continue
                    if real in entered or (real.is_relative_to(root) and real != root / path):
                        yield Skipped(path, "a link to a folder that is already covered")
                        continue
                    entered.add(real)
                    stack.append((path + "/", iter(_listing(entry.path))))
                    break  # Walk the subfolder first; `remaining` keeps our place in this one.
                except OSError as error:
                    reason = f"the folder cannot be read ({error.strerror})"
                    yield Skipped(path, reason, unreadable=True)
        else:
            stack.pop()


def _listing(folder: str) -> list[tuple[str, os.DirEntry[str]]]:
    """A folder's entries by name. Folders end in a slash, which sorts whole paths correctly."""
    with os.scandir(folder) as entries:
        named = [
            (f"{entry.name}/" if _is_folder(entry) else entry.name, entry) for entry in entries
        ]
    return sorted(named, key=lambda pair: pair[0])


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _file(entry: os.DirEntry[str], path: str, mosaics: bool) -> Found | Skipped:
    try:
        facts = entry.stat()
    except OSError as error:
        return Skipped(path, f"cannot be read ({error.strerror})", unreadable=True)
    suffix = _suffix(entry.name)
    video = suffix in VIDEO_SUFFIXES
    is_too_large = suffix in STILL_SUFFIXES and facts.st_size > MAX_STILL_BYTES
    if is_too_large and not (mosaics and is_mosaic(Path(entry.path))):
        reason = f"larger than the limit of {MAX_STILL_BYTES // 10**9} GB for a photo"
        return Skipped(path, reason, unreadable=True)
    if (video or suffix in STILL_SUFFIXES) and stat.S_ISREG(facts.st_mode):
        return Found(path, video, facts.st_size, facts.st_mtime_ns)
    return Skipped(path, _UNSUPPORTED.get(suffix, "not a photo or video"))


def _suffix(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return suffix.lower() if dot else ""


def _printable(path: str) -> str:
    return path.encode("utf-8", "backslashreplace").decode()
