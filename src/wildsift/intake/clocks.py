"""Notice a wrong camera clock, and correct it."""

import calendar
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from wildsift.errors import WildsiftError

FETCHED_WITHIN_DAYS = 90  # A usual time between visits, in which a battery may have died.

_SHIFT = re.compile(
    r"([+-])(?=\d)(?:(\d+)y(?:ears?)?)?(?:(\d+)d(?:ays?)?)?(?:(\d+)h(?:ours?|rs?)?)?"
    r"(?:(\d+)m(?:in(?:ute)?s?)?)?(?:(\d+)s(?:ec(?:ond)?s?)?)?"
)
# A year that stands alone in a path: not in brackets, nor the number that ends a file's name.
_YEAR = re.compile(r"(?<![\w(])20[0-4]\d(?![^\W_]|\)|\.\w+$)")
_SERIES = re.compile(r"(.*\D|)(\d+)\.\w+")  # A path, split into its start and the photo's number.


def shifted(moment: datetime, shift: str) -> datetime:
    """`moment` moved by a shift such as `+1y` or `-2d3h30m`. Years keep the day of the month."""
    match = _SHIFT.fullmatch("".join(shift.split()).lower().replace("\N{MINUS SIGN}", "-"))
    if match is None:
        raise _refusal(shift)
    sign, *amounts = match.groups("0")
    years, days, hours, minutes, seconds = (int(sign + amount) for amount in amounts)
    try:
        year = moment.year + years
        day = min(moment.day, calendar.monthrange(year, moment.month)[1])
        rest = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        return moment.replace(year=year, day=day) + rest
    except (ValueError, OverflowError) as error:
        raise _refusal(shift) from error


def _refusal(shift: str) -> WildsiftError:
    return WildsiftError(f"'{shift}' is not a usable clock shift; write it like +1y or -2d3h.")


def shift_between(shown: datetime, true: datetime) -> str:
    """The shift that corrects a clock which showed one time when it was another."""
    span = abs(true - shown)
    hours, rest = divmod(span.seconds, 3600)
    amounts = {"d": span.days, "h": hours, "m": rest // 60, "s": rest % 60}
    text = "".join(f"{amount}{unit}" for unit, amount in amounts.items() if amount)
    return ("-" if true < shown else "+") + (text or "0s")


def clock_warning(dated: Sequence[tuple[str, datetime]], now: datetime) -> str | None:
    """Why one camera's clock looks wrong, from its files' paths and times in time order."""
    if not dated:
        return None
    first, last = dated[0][1], dated[-1][1]
    if last > now + timedelta(days=1):
        return f"its last time, {last:%Y-%m-%d}, is in the future"
    if first.year <= 2000 or (first.month, first.day, first.hour) == (1, 1, 0):
        return f"it starts at {first:%Y-%m-%d %H:%M}, like a clock that was reset"
    by_name = [(_SERIES.fullmatch(path), moment) for path, moment in sorted(dated)]
    for (one, earlier), (other, later) in pairwise(by_name):
        in_turn = one and other and one[1] == other[1] and int(other[2]) == int(one[2]) + 1
        # A clock that is put back for the end of summer time loses only one hour.
        if other and in_turn and earlier - later > timedelta(hours=2):
            return f"time runs back from {earlier:%Y-%m-%d} to {later:%Y-%m-%d} at {other[0]}"
    for (_, earlier), (path, later) in pairwise(dated):
        if later - earlier > timedelta(days=330):
            return f"time jumps from {earlier:%Y-%m-%d} to {later:%Y-%m-%d} at {path}"
    # A card is often filed under the day on which it was fetched, after its last photo.
    fetched_by = last + timedelta(days=FETCHED_WITHIN_DAYS)
    for path, moment in dated:
        named = {int(year) for year in _YEAR.findall(path)}
        if named and not any(first.year <= year <= fetched_by.year for year in named):
            return f"{path} names the year {max(named)} but is dated {moment.year}"
    return None
