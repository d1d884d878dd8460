"""Dates and time zones as people type them."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import chain
from zoneinfo import ZoneInfo

from dateutil import parser

from wildsift.errors import FormatError
from wildsift.formats.tables import Table
from wildsift.names import NO_VALUE_WORDS

CAPTURE_COLUMNS = {"date time": ("date time original", "timestamp"), "date": (), "time": ()}

_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?!\d)")
_SHORT_YEAR = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d\d?)(?!\d)")
_DAY_NUMBER = re.compile(r"[34]\d{4}([.,]\d+)?")  # Days since 1900, for 1982 to 2036.
_EXIF = re.compile(r"^(\d{4}):(\d\d):")
_OFFSET = re.compile(r"(?:UTC|GMT|Z)? ?(?:([+-]?)(\d\d?)(?::?([0-5]\d)|([.,]\d\d?))?)?", re.I)


def moments(table: Table, *columns: str | Sequence[str]) -> list[list[datetime | None]]:
    """Each column as times. A column may be several, such as a date and a time, read as one.

    Whether the day or the month comes first is told from all the columns together.
    """
    groups = [[column] if isinstance(column, str) else column for column in columns]
    cells = [_joined(table, group) for group in groups]
    day_first = _is_day_first(chain.from_iterable(cells))
    read: list[list[datetime | None]] = []
    for group, column in zip(groups, cells, strict=True):
        read.append([])
        for row, cell in enumerate(column):
            try:
                read[-1].append(moment(cell, day_first))
            except (ValueError, OverflowError) as error:
                name = next(name for name in group if table[name][row])
                ambiguous = _YEAR_LAST.match(cell) and day_first is None
                problem = "may be day or month first" if ambiguous else "is not a whole date"
                if _DAY_NUMBER.fullmatch(table[name][row]):
                    problem = "is a spreadsheet's number for a date, in a cell not formatted as one"
                raise table.fault(row, name, f"{problem}; write it like 2024-03-31") from error
    if place := _year_may_be_first(cells, read):
        column_number, row = place
        name = next(name for name in groups[column_number] if table[name][row])
        problem = "may have its year first or last, since the year has only two digits"
        raise table.fault(row, name, f"{problem}; write it like 2024-03-31")
    return read


def _year_may_be_first(
    cells: list[list[str]], read: list[list[datetime | None]]
) -> tuple[int, int] | None:
    """The column and row of a date such as 24/03/01, if all could as well start with the year.

    A study's dates lie close together, so the year is last if they then span fewer days.
    """
    places, as_read, year_first = [], [], []
    for column_number, (column, times) in enumerate(zip(cells, read, strict=True)):
        for row, (cell, moment_read) in enumerate(zip(column, times, strict=True)):
            match = _SHORT_YEAR.match(cell)
            if not (match and moment_read):
                continue
            if len(match[1]) == 1:  # No year is written with one digit.
                return None
            try:
                year_first.append(date(2000 + int(match[1]), int(match[3]), int(match[4])))
            except ValueError:
                return None
            places.append((column_number, row))
            as_read.append(moment_read.date())
    if year_first == as_read or max(year_first) > date.today():
        return None
    return places[0] if max(year_first) - min(year_first) <= max(as_read) - min(as_read) else None


def _joined(table: Table, columns: Sequence[str]) -> list[str]:
    """For each row, the cells of `columns` that are filled in, as one text."""
    rows = zip(*(table[column] for column in columns), strict=True)
    return [" ".join(cell for cell in row if cell.casefold() not in NO_VALUE_WORDS) for row in rows]


def _is_day_first(cells: Iterable[str]) -> bool | None:
    """Whether dates that end in the year start with the day; None if none tells or they differ."""
    answers = set()
    for cell in cells:
        if match := _YEAR_LAST.match(cell):
            first, separator, second = match.groups()
            # No month is above 12, and those who write dates with dots put the day first.
            if max(int(first), int(second)) > 12 or separator == ".":
                answers.add(int(second) <= 12)
    return answers.pop() if len(answers) == 1 else None


def optional_moments(
    table: Table, column: str | Sequence[str]
) -> tuple[list[datetime | None], list[str]]:
    """Times that labels can do without: if one cannot be read, none is, and a note says why."""
    try:
        return moments(table, column)[0], []
    except FormatError as error:
        return [None] * len(table), [f"Times were not read: {error}"]


def capture_times(table: Table) -> tuple[list[datetime | None], list[str]]:
    """As `optional_moments`, from `CAPTURE_COLUMNS`. A date with no time of day is no time."""
    columns = ("date time",) if any(table["date time"]) else ("date", "time")
    if not any(table[columns[0]]):
        return [None] * len(table), []
    times, notes = optional_moments(table, columns)
    # A workbook stores a bare date as midnight.
    has_clocks = any(each and each.time() != time() for each in times)
    kept = [
        each if each and has_clocks and (each.time() != time() or ":" in cell) else None
        for each, cell in zip(times, table[columns[-1]], strict=True)
    ]
    if bare := kept.count(None) - times.count(None):
        notes.append(f"{bare:,} rows have a date with no time of day, which is not read.")
    return kept, notes


def moment(text: str, day_first: bool | None = None) -> datetime | None:
    """A date, with or without a time. Raises ValueError rather than guess a part of it."""
    if not text:
        return None
    try:
        return datetime.fromisoformat(_EXIF.sub(r"\1-\2-", text))
    except ValueError:
        if len(text) > 60:
            raise
    numeric = _YEAR_LAST.match(text)
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError(text)
    # dateutil fills a missing part from its default, so two defaults show whether any is missing.
    one, other = (
        parser.parse(text, default=default, dayfirst=bool(numeric and day_first))
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError(text)
    return one


def zone(text: str) -> tzinfo:
    """A zone such as `Europe/Zagreb`, or an offset such as `+01:00`, `UTC-5` or `5.5`."""
    if match := _OFFSET.fullmatch(text.replace("\N{MINUS SIGN}", "-")):
        sign, hours, minutes, fraction = match.groups("0")
        total = int(hours) + int(minutes) / 60 + float(fraction.replace(",", "."))
        if total <= 14:
            offset = timedelta(minutes=round(60 * total))
            return timezone(-offset if sign == "-" else offset)
    try:
        return ZoneInfo(text)
    except (LookupError, OSError) as error:
        raise ValueError(text) from error


def clock_offset(time_zone: str, set_at: str) -> timezone:
    """A camera keeps the offset that held when it was set, whatever summer time does later."""
    return timezone(zone(time_zone).utcoffset(datetime.fromisoformat(set_at)) or timedelta())


def iso(value: datetime | None) -> str | None:
    """A time without its zone. Spreadsheets save a bare date as midnight, so that is one again."""
    if value is not None and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    return value.replace(tzinfo=None).isoformat(timespec="seconds") if value else None
