"""The capture time in a file's name, where it can be read in only one way."""

import re
from datetime import datetime

from wildsift.media.exif import checked_time

# Seconds are required, since a date with two more numbers may be a date and a counter.
_CLOCK = (
    r"(?:[T _.-]{0,3}| at )(?P<hour>\d\d)(?P<mark>[:._ h-]?)(?P<minute>\d\d)(?:(?P=mark)|m)"
    r"(?P<second>\d\d)(?!\d)(?:[ _]?(?P<half>[AP])M(?![a-z]))?(?P<utc>[ _]?(?:Z|UTC)(?![a-z]))?"
)
_YEAR = r"(?P<year>20\d\d|199\d)"
_PAIR = r"(?P<one>\d\d)(?P=dash)(?P<other>\d\d)"
# Each looks ahead, so that one number which fails as a time does not hide the next.
_YEAR_FIRST = re.compile(rf"(?<!\d)(?={_YEAR}(?P<dash>[._ -]?){_PAIR}{_CLOCK})", re.I | re.A)
_YEAR_LAST = re.compile(
    rf"(?<!\d)(?=(?P<one>\d\d)(?P<dash>[._ -]?)(?P<other>\d\d)(?P=dash){_YEAR}{_CLOCK})",
    re.I | re.A,
)
# Tactacam's cellular cameras always put the month first.
_MONTH_FIRST = re.compile(r"\d{15}-\d+-\d+-\d{14}-SYFW\d+")


def time_in_name(name: str) -> datetime | None:
    """As in `20240305_071500.jpg` or `S1__2024-03-05__07-15-00(2).JPG`."""
    readings = {_time(each, "one", "other") for each in _YEAR_FIRST.finditer(name)}
    for each in _YEAR_LAST.finditer(name):
        readings.add(_time(each, "one", "other"))
        if not _MONTH_FIRST.match(name):
            readings.add(_time(each, "other", "one"))
    readings.discard(None)
    return readings.pop() if len(readings) == 1 else None


def _time(match: re.Match[str], month: str, day: str) -> datetime | None:
    hour, minute, second = (int(match[part]) for part in ("hour", "minute", "second"))
    may_be_counter = not match["mark"] and hour == 0 and minute < 10  # as in 20240305_000123
    is_run_on = match.string[match.start("hour") - 1].isdigit()
    if match["utc"] or (may_be_counter and not is_run_on):
        return None
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].upper() == "P" else 0)
    return checked_time(
        int(match["year"]), int(match[month]), int(match[day]), hour, minute, second
    )
