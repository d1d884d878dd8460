"""The capture times in an imported sheet: taken for undated files, and checked for the rest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from wildsift.catalog import times
from wildsift.catalog.database import Catalog
from wildsift.intake.clocks import shifted

SAME_SECONDS = 60  # Spreadsheets drop the seconds.
CAMERAS_LISTED = 10
MAX_SHIFT_YEARS = 100  # More is a slip in typing.


class TakenTimes(NamedTuple):
    dated_count: int
    notes: list[str]


class _Timed(NamedTuple):
    """A file that records a time. It `differs` unless `given` is that time, corrected or not."""

    given: datetime
    path: str
    recorded: datetime
    differs: bool


def take_times(
    catalog: Catalog, given: Mapping[str, datetime], preview: bool, check: bool = True
) -> TakenTimes:
    """Date the files, by path, that record no time. The caller regroups them, and commits.

    With `check`, the notes name each camera whose own times differ.
    """
    timed: dict[str, list[_Timed]] = defaultdict(list)
    undated: dict[str, list[tuple[int, datetime]]] = defaultdict(list)
    for file in times.of_paths(catalog, given).fetchall():
        time = given[file["path"]].replace(tzinfo=None)
        known = (file["camera_time"], file["captured_at"]) if file["camera_time"] else ()
        differs = not any(_is_near(time, datetime.fromisoformat(each)) for each in known)
        if known and not file["time_is_imported"]:
            recorded = datetime.fromisoformat(file["camera_time"])
            timed[file["camera"]].append(_Timed(time, file["path"], recorded, differs))
        elif differs:
            undated[file["camera"]].append((file["id"], time))
    dated, notes = 0, []
    for camera in sorted(timed.keys() | undated.keys()):
        differing = [each for each in timed[camera] if each.differs]
        if differing and check:
            notes.append(_note(camera, differing))
        if differing and _common_shift(differing) is None:
            continue  # They may not be capture times at all.
        dated += len(undated[camera])
        timed[camera].sort()
        for file_id, time in () if preview else undated[camera]:
            on_clock = _on_cameras_clock(time, timed[camera])
            times.set_time(catalog, file_id, on_clock, is_imported=True)
    if (more := len(notes) - CAMERAS_LISTED) > 0:
        notes[CAMERAS_LISTED:] = [f"The times of {more:,} more cameras differ too."]
    if dated:
        notes.append(f"{dated:,} files that record no time took it from there.")
    return TakenTimes(dated, notes)


def _on_cameras_clock(time: datetime, timed: list[_Timed]) -> datetime:
    """Without the sheet's correction of the nearest file, or a clock shift would count twice."""
    at = bisect_left(timed, time, key=lambda each: each.given)
    neighbours = timed[max(at - 1, 0) : at + 1]
    nearest = min(neighbours, key=lambda each: abs(each.given - time), default=None)
    if nearest is None or _is_near(nearest.given, nearest.recorded):
        return time
    return time + (nearest.recorded - nearest.given)


def _is_near(one: datetime, other: datetime) -> bool:
    return abs(one - other) < timedelta(seconds=SAME_SECONDS)


def _note(camera: str, differing: list[_Timed]) -> str:
    first = differing[0]
    start = f"Warning: the times of {len(differing):,} files of {camera} differ from the camera's"
    example = f"{first.path} is {first.given} there, and {first.recorded} here"
    if (shift := _common_shift(differing)) is None:
        return f"{start} by various amounts, and are not taken: {example}."
    return (
        f"{start} by {shift}, and are not taken: {example}. If its clock was wrong, correct it "
        f'with `wildsift run FOLDER --clock "{camera}={shift}"`.'
    )


def _common_shift(differing: list[_Timed]) -> str | None:
    """As `--clock` takes it. Whole years stay years, since their length differs."""
    first = differing[0]
    years = first.given.year - first.recorded.year
    if abs(years) > MAX_SHIFT_YEARS:
        return None
    for shift in (f"{years:+}y", _as_shift(first.given - first.recorded)):
        if all(_is_near(shifted(each.recorded, shift), each.given) for each in differing):
            return shift
    return None


def _as_shift(span: timedelta) -> str:
    left, parts = round(abs(span).total_seconds()), []
    for unit, seconds in (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)):
        amount, left = divmod(left, seconds)
        if amount:
            parts.append(f"{amount}{unit}")
    return ("-" if span < timedelta() else "+") + "".join(parts)
