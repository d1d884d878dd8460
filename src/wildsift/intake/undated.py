"""Find times for the files that have none, and say which are left."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wildsift.catalog import settings, times
from wildsift.catalog.database import Catalog
from wildsift.catalog.files import Ungrouped
from wildsift.intake.cards import FileRow
from wildsift.media.header import read_header
from wildsift.parallel import ordered_map

TIMES_REVISION = 1
"""Raise it when a time is read from a new place, or events are formed by a new rule."""

MAX_BURST_SECONDS = 60  # Ten photos, at the slowest that cameras shoot a burst.

_NUMBERED = re.compile(r"(.*\D|)(\d{1,9})\.\w+")


def read_times_again(
    catalog: Catalog, folder: Path, unchanged: Iterable[str], *, is_whole: bool
) -> None:
    """Once for each `TIMES_REVISION`, look again at the `unchanged` files that have no time.

    Unless the listing `is_whole`, the rest of the folder is left for a later run.
    """
    if settings.TIMES_REVISION.get(catalog) == TIMES_REVISION:
        return

    def look(path: str) -> datetime | OSError | None:
        try:
            return read_header(folder / path).camera_time
        except OSError as error:
            return error

    ids = times.without_own_time(catalog)
    undated = [(ids[path], path) for path in unchanged if path in ids]
    found = list(ordered_map(look, (path for _, path in undated)))
    with catalog:
        for (file_id, _), time in zip(undated, found, strict=True):
            if isinstance(time, datetime):
                times.set_time(catalog, file_id, time, is_imported=False)
        settings.GROUPED.set(catalog, False)
        if is_whole and not any(isinstance(each, OSError) for each in found):
            settings.TIMES_REVISION.set(catalog, TIMES_REVISION)


def notes_on_undated(catalog: Catalog) -> list[str]:
    return [
        f"{count:,} undated videos, such as {path}, take the time of the photo before them."
        if has_borrowed
        else f"{count:,} files are undated, such as {path}. They are never empty, and `answers` "
        "leaves them out; give their times in a label sheet's datetime column."
        for has_borrowed, count, path in times.undated(catalog)
    ]


class _Numbered(NamedTuple):
    number: int
    is_video: bool
    row: FileRow


def with_photos_times(rows: Sequence[Ungrouped]) -> Iterator[FileRow]:
    """The rows, in which an undated clip has the time and serial number of its photo."""
    photos = photos_of_clips(rows)
    for row in rows:
        if photo := photos.get(row["id"]):
            yield replace(row, camera_time=photo["camera_time"], serial=photo["serial"])
        else:
            yield row


def photos_of_clips(rows: Sequence[FileRow]) -> dict[int, FileRow]:
    """By the id of an undated clip, the photo that triggered with it.

    In hybrid mode a camera shoots a burst and then a clip, which has the next number or the same.
    One clip after a photo shows nothing, so most clips of the folder must follow a lone burst.
    """
    wanted = {
        match[1]
        for row in rows
        if row["is_video"]
        and not row["camera_time"]
        and (match := _NUMBERED.fullmatch(row["path"]))
    }
    series: dict[str, list[_Numbered]] = defaultdict(list)
    for row in rows if wanted else ():
        if (match := _NUMBERED.fullmatch(row["path"])) and match[1] in wanted:
            series[match[1]].append(_Numbered(int(match[2]), bool(row["is_video"]), row))
    photos: dict[int, FileRow] = {}
    for files in series.values():
        files.sort(key=lambda file: (file.number, file.is_video, file.row["path"]))
        pairs = list(_after_bursts(files))
        may_film_first = files[0].is_video and not files[-1].is_video
        if 2 * len(pairs) > sum(file.is_video for file in files) and not may_film_first:
            photos |= {clip["id"]: photo for clip, photo in pairs if not clip["camera_time"]}
    return photos


def _after_bursts(files: list[_Numbered]) -> Iterator[tuple[FileRow, FileRow]]:
    """Each clip that directly follows a single burst, with that burst's last photo."""
    burst: list[_Numbered] = []
    for is_video, members in groupby(files, lambda file: file.is_video):
        if not is_video:
            burst = list(members)
            continue
        clip = next(members)
        # A gap in the numbers is a deleted file, which may have been the clip of earlier photos.
        last = len(burst) - 1
        run = [f for at, f in enumerate(burst) if burst[last].number - f.number == last - at]
        taken = [file.row["camera_time"] for file in run]
        if run and all(taken) and clip.number - run[-1].number <= 1:
            span = datetime.fromisoformat(max(taken)) - datetime.fromisoformat(min(taken))
            if span.total_seconds() <= MAX_BURST_SECONDS:
                yield clip.row, run[-1].row
