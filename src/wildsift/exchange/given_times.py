"""The capture times in an imported sheet: taken for undated files, and checked for the rest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from wildsift.catalog import times
from wildsift.catalog.database import Catalog
from wildsift.exchange.clock_advice import ClockAdvice, Timed, common_shift, is_near

CAMERAS_LISTED = 10


class TakenTimes(NamedTuple):
    dated_count: int
    notes: list[str]


def take_times(
    catalog: Catalog, given: Mapping[str, datetime], preview: bool, check: bool = True
) -> TakenTimes:
    """Date the files, by path, that record no time. The caller regroups them, and commits.

    With `check`, the notes name each camera whose own times differ.
    """
    timed: dict[str, list[Timed]] = defaultdict(list)
    undated: dict[str, list[tuple[int, datetime]]] = defaultdict(list)
    for file in times.of_paths(catalog, given).fetchall():
        time = given[file["path"]].replace(tzinfo=None)
        known = (file["camera_time"], file["captured_at"]) if file["camera_time"] else ()
        differs = not any(is_near(time, datetime.fromisoformat(each)) for each in known)
        if known and not file["time_is_imported"]:
            recorded = datetime.fromisoformat(file["camera_time"])
            timed[file["camera"]].append(Timed(time, file["path"], file["id"], recorded, differs))
        elif differs:
            undated[file["camera"]].append((file["id"], time))
    dated, notes = 0, _notes(catalog, timed) if check else []
    for camera in sorted(timed.keys() | undated.keys()):
        differing = [each for each in timed[camera] if each.differs]
        if differing and common_shift(differing) is None:
            continue  # They may not be capture times at all.
        dated += len(undated[camera])
        timed[camera].sort()
        for file_id, time in () if preview else undated[camera]:
            on_clock = _on_cameras_clock(time, timed[camera])
            times.set_time(catalog, file_id, on_clock, is_imported=True)
    if dated:
        notes.append(f"{dated:,} files that record no time took it from there.")
    return TakenTimes(dated, notes)


def _notes(catalog: Catalog, timed: Mapping[str, list[Timed]]) -> list[str]:
    cameras = sorted(camera for camera, own in timed.items() if any(each.differs for each in own))
    if not cameras:
        return []
    advice = ClockAdvice(catalog)
    notes = [advice.note(camera, timed[camera]) for camera in cameras[:CAMERAS_LISTED]]
    if (more := len(cameras) - CAMERAS_LISTED) > 0:
        notes.append(f"The times of {more:,} more cameras differ too.")
    return notes


def _on_cameras_clock(time: datetime, timed: list[Timed]) -> datetime:
    """Without the sheet's correction of the nearest file, or a clock shift would count twice."""
    at = bisect_left(timed, time, key=lambda each: each.given)
    neighbours = timed[max(at - 1, 0) : at + 1]
    nearest = min(neighbours, key=lambda each: abs(each.given - time), default=None)
    if nearest is None or is_near(nearest.given, nearest.recorded):
        return time
    return time + (nearest.recorded - nearest.given)
