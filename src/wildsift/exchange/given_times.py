"""The capture times in an imported sheet: taken for undated files, and checked for the rest."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from wildsift.catalog import times
from wildsift.catalog.database import Catalog
from wildsift.intake.clocks import shifted

SAME_SECONDS = 60  # Spreadsheets drop the seconds.
CAMERAS_LISTED = 10


class TakenTimes(NamedTuple):
    dated_count: int
    notes: list[str]


class _Difference(NamedTuple):
    path: str
    recorded: datetime
    given: datetime


def take_times(
    catalog: Catalog, given: Mapping[str, datetime], preview: bool, check: bool = True
) -> TakenTimes:
    """Date the files, by path, that record no time. The caller regroups them, and commits.

    With `check`, the notes name each camera whose own times differ.
    """
    dated = 0
    differences: dict[str, list[_Difference]] = defaultdict(list)
    for file in times.of_paths(catalog, given).fetchall():
        time = given[file["path"]].replace(tzinfo=None)
        known = [file[name] for name in ("camera_time", "captured_at") if file["camera_time"]]
        if any(_is_near(time, datetime.fromisoformat(each)) for each in known if each):
            continue
        if known and not file["time_is_imported"]:
            recorded = datetime.fromisoformat(file["camera_time"])
            differences[file["camera"]].append(_Difference(file["path"], recorded, time))
            continue
        dated += 1
        if not preview:
            times.set_time(catalog, file["id"], time, is_imported=True)
    notes = [_note(camera, differing) for camera, differing in differences.items() if check]
    if (more := len(notes) - CAMERAS_LISTED) > 0:
        notes[CAMERAS_LISTED:] = [f"The times of {more:,} more cameras differ too."]
    if dated:
        notes.append(f"{dated:,} files that record no time took it from there.")
    return TakenTimes(dated, notes)


def _is_near(one: datetime, other: datetime) -> bool:
    return abs(one - other) < timedelta(seconds=SAME_SECONDS)


def _note(camera: str, differing: list[_Difference]) -> str:
    first = differing[0]
    start = f"Warning: the times of {len(differing):,} files of {camera} differ from the camera's"
    example = f"{first.path} is {first.given} there, and {first.recorded} here"
    if (shift := _common_shift(differing)) is None:
        return f"{start} by various amounts, and are not taken: {example}."
    return (
        f"{start} by {shift}, and are not taken: {example}. If its clock was wrong, correct it "
        f'with `wildsift run FOLDER --clock "{camera}={shift}"`.'
    )


def _common_shift(differing: list[_Difference]) -> str | None:
    """As `--clock` takes it. Whole years stay years, since their length differs."""
    first = differing[0]
    years = first.given.year - first.recorded.year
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
