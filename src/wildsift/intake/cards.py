"""A folder's files as cards: what one camera left in one folder, which may be one visit's."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from wildsift.media.cameras import camera_folder

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_SEASON = r"(?:spring|summer|autumn|fall|winter)"
_YEAR = r"(?:19|20)\d\d"
_GAP = r"[ _.-]"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_DATE = (
    rf"(?:{_YEAR}{_GAP}\d\d?{_GAP}\d\d?|\d\d?{_GAP}\d\d?{_GAP}{_YEAR}"
    rf"|{_YEAR}(?:0[1-9]|1[0-2]){_DAY}|{_DAY}{_DAY}{_YEAR}"
    rf"|(?:\d\d?{_GAP}?)?{_MONTH}{_GAP}?(?:\d\d?{_GAP})?{_YEAR}|{_YEAR}{_GAP}?{_MONTH}"
    rf"|{_SEASON}{_GAP}?{_YEAR}|{_YEAR}{_GAP}?{_SEASON})"
)
_WORD = (
    r"(?:visit[ae]?|check|service|servicing|round|session|download|retrieval|collection|pickup"
    r"|kontrolle|revisi[oó]n|relev[eé])"
)
_COUNTED = rf"(?:{_WORD}{_GAP}*#?\d{{1,3}}|(?:\d+(?:st|nd|rd|th)|first|second|third){_GAP}?{_WORD})"
_DATED = rf"(?:{_WORD}{_GAP}*)?{_DATE}(?:{_GAP}*(?:to{_GAP}*)?{_DATE})?"
# A visit's number or date, as a folder's whole name or at either end of it.
_VISIT = rf"(?:{_COUNTED}(?:{_GAP}+{_DATE})?|{_DATED})"
_VISIT_PART = re.compile(rf"^{_VISIT}(?:{_GAP}+|$)|{_GAP}+{_VISIT}$", re.IGNORECASE)
_NUMBERED_VISIT = re.compile(_COUNTED, re.IGNORECASE)
_CALENDAR_WORD = re.compile(rf"{_MONTH}|{_SEASON}", re.IGNORECASE)
_YEAR_OR_MONTH = re.compile(rf"({_YEAR})(?:[_.-](?:0[1-9]|1[0-2]))?")

Renames = Sequence[Sequence[str]]
"""The old and the new path of each folder that was renamed, the earliest first."""


class FileRow(Protocol):
    """Has a file's `id`, `path`, `is_video`, `serial` and `camera_time`."""

    def __getitem__(self, column: str, /) -> Any: ...


@dataclass(eq=False)
class Card:
    """`folder` lacks the levels that the camera made, and `plain` also those that name a visit.

    Either is blank for the top folder.
    """

    folder: str
    serial: str | None
    plain: str = ""
    files: list[FileRow] = field(default_factory=list)


def folder_of(path: str, top: str) -> str:
    """A file's folder as cameras are named: from `top`, the folder that was first run."""
    return camera_folder(path.removeprefix(f"{top}/") if top else path)


def read_cards(rows: Iterable[FileRow], top: str) -> list[Card]:
    """The cards of those files, in order of folder."""
    folders: dict[str, str] = {}
    found: dict[tuple[str, str], Card] = {}
    for row in rows:
        directory = row["path"][: row["path"].rfind("/") + 1]
        if directory not in folders:
            folders[directory] = folder_of(directory, top)
        key = folders[directory], row["serial"] or ""
        if key not in found:
            found[key] = Card(key[0], key[1] or None)
        found[key].files.append(row)
    cards = [found[key] for key in sorted(found)]
    is_period = _periods_among(cards)
    for card in cards:
        card.plain = _without_visits(card.folder, is_period)
    return cards


def _periods_among(cards: Sequence[Card]) -> Callable[[str], bool]:
    """A test of names that may be a time or not: Spring can be a station, and 2019 a camera."""
    words, years = set(), set()
    for card in cards:
        for name in card.folder.split("/"):
            if _CALENDAR_WORD.fullmatch(name):
                words.add(name)
            elif (year := _YEAR_OR_MONTH.fullmatch(name)) and any(
                (file["camera_time"] or "").startswith(year[1]) for file in card.files
            ):
                years.add(name)
    return (years | words if len(words) > 1 else years).__contains__


def _without_visits(folder: str, is_period: Callable[[str], bool]) -> str:
    names = folder.split("/")
    kept = [_VISIT_PART.sub("", name) for name in names if not is_period(name)]
    plain = "/".join(filter(None, kept))
    # With nothing above or below it, a date may be all that tells two cameras apart.
    return plain if plain or any(map(_NUMBERED_VISIT.match, names)) else folder


def former_paths(path: str, renames: Renames) -> list[str]:
    """What a folder was called before, the latest first."""
    paths = []
    for old, new in reversed(renames):
        if f"{path}/".startswith(f"{new}/"):
            path = old + path[len(new) :]
            paths.append(path)
    return paths


def lineage(path: str) -> list[str]:
    """A folder's path, preceded by those of the folders that hold it."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
