"""The few EXIF fields that matter here.

Pillow's reader takes about seven times as long, and on a damaged block it warns and loses fields.
"""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

Tags = dict[int, Any]

_MODEL = 0x0110
_ORIENTATION = 0x0112
_SOFTWARE = 0x0131
_CHANGED = 0x0132
_EXIF_FOLDER = 0x8769
_GPS_FOLDER = 0x8825
_TAKEN = 0x9003
_DIGITISED = 0x9004
_MAKER_NOTE = 0x927C
_BODY_SERIAL = 0xA431
_CAMERA_SERIAL = 0xC62F
_WANTED = frozenset(
    {
        _MODEL,
        _ORIENTATION,
        _SOFTWARE,
        _CHANGED,
        _EXIF_FOLDER,
        _GPS_FOLDER,
        _TAKEN,
        _DIGITISED,
        _MAKER_NOTE,
        _BODY_SERIAL,
        _CAMERA_SERIAL,
    }
)
_NORTH_OR_SOUTH = 1
_LATITUDE = 2
_EAST_OR_WEST = 3
_LONGITUDE = 4
_GPS_WANTED = frozenset({_NORTH_OR_SOUTH, _LATITUDE, _EAST_OR_WEST, _LONGITUDE})
# The struct code of one value of each TIFF field type.
_TYPES = {1: "s", 2: "s", 3: "H", 4: "I", 5: "II", 7: "s", 8: "h", 9: "i", 10: "ii", 13: "I"}

_YEAR_FIRST = re.compile(
    r"(\d{4})\D? ?(\d\d?+)\D? ?(\d\d?+)\D*(\d\d?+)[:.\- ]? ?(\d\d?)(?:[:.\- ]? ?(\d\d?))?"
)
_YEAR_LAST = re.compile(r"(\d\d?)\D(\d\d?)\D(\d{4})\D+(\d\d?)\D(\d\d)(?:\D(\d\d))?")
_EDITORS = re.compile(r"photoshop|lightroom|gimp|picasa|irfanview|acdsee|photo viewer", re.I)


@dataclass(frozen=True, slots=True)
class Exif:
    orientation: int = 1
    camera_time: datetime | None = None
    camera_model: str | None = None
    serial: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def read_exif(block: bytes) -> Exif:
    """Read an EXIF block, which starts like a TIFF file. Damaged fields are left unknown."""
    if len(block) < 8:
        return Exif()
    order = "<" if block[:2] == b"II" else ">"
    first = struct.unpack_from(order + "I", block, 4)[0]
    return _from_main_folder(block, order, _folder(block, order, first, _WANTED))


def read_bare_folder(block: bytes) -> Exif:
    """As `read_exif`, for a little-endian block that starts with its main folder."""
    return _from_main_folder(block, "<", _entries(block, "<", 0, _WANTED) if block[1:] else {})


def _from_main_folder(block: bytes, order: str, tags: Tags) -> Exif:
    tags = _folder(block, order, tags.get(_EXIF_FOLDER), _WANTED) | tags
    return interpret(tags, _folder(block, order, tags.get(_GPS_FOLDER), _GPS_WANTED))


def interpret(tags: Tags, gps: Tags) -> Exif:
    """Make sense of tags by number: those of the main and EXIF folders, and those of GPS."""
    note_time, note_serial = _reconyx(tags.get(_MAKER_NOTE))
    time = parse_time(_text(tags.get(_TAKEN))) or note_time
    time = time or parse_time(_text(tags.get(_DIGITISED)))
    # Some cameras write only this tag, but photo editors set it to the time of saving.
    if not time and not _EDITORS.search(_text(tags.get(_SOFTWARE))):
        time = parse_time(_text(tags.get(_CHANGED)))
    serial = _text(tags.get(_BODY_SERIAL)) or _text(tags.get(_CAMERA_SERIAL)) or note_serial
    latitude = _degrees(gps.get(_LATITUDE), gps.get(_NORTH_OR_SOUTH), negative="S", limit=90)
    longitude = _degrees(gps.get(_LONGITUDE), gps.get(_EAST_OR_WEST), negative="W", limit=180)
    # A receiver without a fix writes zeros.
    if latitude is None or longitude is None or latitude == longitude == 0:
        latitude = longitude = None
    orientation = tags.get(_ORIENTATION)
    return Exif(
        orientation=orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1,
        camera_time=time,
        camera_model=_text(tags.get(_MODEL)) or None,
        serial=serial if serial.strip("0") else None,
        latitude=latitude,
        longitude=longitude,
    )


def parse_time(text: str) -> datetime | None:
    """The clock time in `text`, without its zone; None when it is unset or ambiguous."""
    if match := _YEAR_FIRST.match(text):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
    elif match := _YEAR_LAST.match(text):
        first, other, year, hour, minute, second = map(int, match.groups("0"))
        month, day = sorted((first, other))
        if month != day and day <= 12:  # Either of them could be the month.
            return None
    else:
        try:
            return datetime.strptime(text, "%a %b %d %H:%M:%S %Y")
        except ValueError:
            return None
    if half := re.match(r"\s*([AP])M\b", text[match.end() :].upper()):
        hour = hour % 12 + (12 if half[1] == "P" else 0)
    return checked_time(year, month, day, hour, minute, second)


def checked_time(
    year: int, month: int, day: int, hour: int, minute: int, second: int
) -> datetime | None:
    """None unless it is a time that a camera's clock can show."""
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return time if 1970 <= year < 2200 else None


def _folder(block: bytes, order: str, offset: object, wanted: frozenset[int]) -> Tags:
    """The `wanted` tags of the TIFF folder that `offset` points to, if it points anywhere."""
    if not isinstance(offset, int) or not 0 < offset <= len(block) - 2:
        return {}
    return _entries(block, order, offset, wanted)


def _entries(block: bytes, order: str, offset: int, wanted: frozenset[int]) -> Tags:
    """A folder is a count, then entries of 12 bytes each."""
    start = offset + 2
    count = min(struct.unpack_from(order + "H", block, offset)[0], (len(block) - start) // 12)
    entries = struct.iter_unpack(order + "HHII", block[start : start + 12 * count])
    tags: Tags = {}
    for index, (tag, kind, length, pointer) in enumerate(entries):
        if tag not in wanted or kind not in _TYPES:
            continue
        code = _TYPES[kind]
        size = length * struct.calcsize(order + code)
        # A value of up to four bytes is stored in the entry itself, in place of the pointer.
        at = pointer if size > 4 else start + 12 * index + 8
        if code == "s":
            tags[tag] = block[at : at + size]
        elif 0 < length <= 3 and at + size <= len(block):
            values = struct.unpack_from(order + code * length, block, at)
            if len(code) == 1:
                tags[tag] = values[0]
            else:
                fractions = zip(values[::2], values[1::2], strict=True)
                tags[tag] = tuple(top / bottom if bottom else 0.0 for top, bottom in fractions)
    return tags


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if not isinstance(value, str):
        return ""
    text = value.partition("\0")[0].strip()
    return text if text.isprintable() else ""


def _degrees(parts: Any, side: object, negative: str, limit: int) -> float | None:
    """Decimal degrees from degrees, minutes and seconds, and the letter of the hemisphere."""
    try:
        degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    except (TypeError, ValueError, ZeroDivisionError):  # with no fix, cameras write 0/0
        return None
    if not abs(degrees) <= limit:
        return None
    return -abs(degrees) if _text(side).upper() == negative else degrees


def _reconyx(note: object) -> tuple[datetime | None, str]:
    """The time and serial in a Reconyx maker note. The offsets are ExifTool's tag tables'."""
    if not isinstance(note, bytes):
        return None, ""
    with suppress(struct.error):
        if note.startswith(b"\x01\xf1"):  # HyperFire
            second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 0x16)
            if year > 9999:  # Some firmware writes the date with its bytes swapped.
                second, minute, hour, month, day, year = struct.unpack_from(">6H", note, 0x16)
            serial = note[0x2A:0x48].decode("utf-16-le", "replace")
        elif note.startswith(b"RECONYXH2\0"):
            second, minute, hour, day, month, year = struct.unpack_from("<6H", note, 0x3E)
            serial = note[0x7E:0x9C].decode("utf-16-le", "replace")
        elif note.startswith(b"RECONYXUF\0"):
            second, minute, hour, day, month, year = struct.unpack_from("<5BH", note, 0x3B)
            serial = note[0x4B:0x5A].decode("ascii", "replace")
        elif note.startswith(b"RECONYXMF\0"):  # MicroFire
            second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 0x4E)
            serial = note[0x8C:0xAA].decode("utf-16-le", "replace")
        elif note.startswith(b"RECONYXHF4K\0"):
            second, minute, hour, day, month, year = struct.unpack_from("<5BH", note, 0x2F)
            serial = note[0x84:0x93].decode("ascii", "replace")
        else:
            return None, ""
        return checked_time(year, month, day, hour, minute, second), _text(serial)
    return None, ""
