"""Name what cannot be reconciled between the deployments sheet and the files."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from wildsift.catalog.settings import Mismatches
from wildsift.formats.traps.stations import METRES_PER_DEGREE, Placement
from wildsift.intake.stays import Study
from wildsift.progress import listed

MOST_LINES = 20
SAME_PLACE_M = 200  # beyond a GPS's error under trees, and a move to the next good tree
FAR_FROM_UTC_HOURS = 2.5  # No country keeps UTC at that much from its sun.


def mismatches(study: Study, copies: Container[int]) -> Mismatches:
    """`undecided` are those on which no table can be made. A project without a sheet has none."""
    if not study.rows:
        return Mismatches(undecided=[], warnings=[])
    undecided = [
        f"{len(paths):,} files, such as {paths[0]}, fit two rows that differ in their station or"
        " clock. Give rows times that do not overlap, or put each visit's files in a folder of its"
        " own and name that in the row's `folder`."
        for paths in study.periods.undecided.values()
    ]
    used = {stay for file_id, stay in study.stay_of.items() if file_id not in copies}
    warnings = [
        *study.named.notes,
        *_without_files(study, used),
        *_without_rows(study, used),
        *_capped(_outside(study, copies)),
        *_capped(_on_change_overs(study)),
        *_capped(_in_subfolders(study)),
        *_capped(_overlapping(study)),
        *_capped(_misplaced(study.rows)),
        *_in_utc(study.rows),
    ]
    return Mismatches(undecided=_capped(undecided), warnings=warnings)


def _capped(lines: Iterable[str]) -> list[str]:
    lines = list(lines)
    more = [f"{len(lines) - MOST_LINES:,} more cameras are like that."]
    return lines if len(lines) <= MOST_LINES else lines[:MOST_LINES] + more


def _without_files(study: Study, used: set[int]) -> Iterator[str]:
    with_files = defaultdict(list)
    for stay in (study.stays[number] for number in used):
        if stay.row is not None:
            with_files[stay.camera, stay.station].append(study.rows[stay.row])
    counted: list[str] = []
    undated: list[str] = []
    ambiguous, idle = [], []
    for number, stay in enumerate(study.stays):
        if stay.row is None or number in used:
            continue
        row = study.rows[stay.row]
        name = row.folders[0] if row.folders else row.camera or row.name
        if study.named.cards[stay.row]:
            # The files of a pair that shares a folder all go to one of its two rows.
            if not any(row.overlaps(other) for other in with_files[stay.camera, stay.station]):
                idle.append(f"{stay.camera} ({row.starts_at or '?'} to {row.ends_at or '?'})")
        elif any(not study.named.rows[card] for card in study.naming.namesakes(name)):
            ambiguous.append(stay.camera)
        else:
            (counted if row.working else undated).append(stay.camera)
    if counted:
        yield (
            f"No folder was found for {listed(counted)}, so that effort counts as surveyed with no"
            " detections. If there are photos, add them, or correct the name in the sheet."
        )
    if undated:
        yield f"No photos, and no effort without a start and an end: {listed(undated)}."
    if ambiguous:
        yield (
            f"Several folders are named like {listed(ambiguous)}, so those rows have no files; give"
            " more of the path in a column `folder`."
        )
    if idle:
        yield f"These periods have no files, and count as surveyed: {listed(idle)}."


def _without_rows(study: Study, with_files: set[int]) -> Iterator[str]:
    used = [study.stays[number] for number in sorted(with_files)]
    if cameras := [stay.camera for stay in used if stay.row is None]:
        yield f"The sheet has no row for {listed(cameras)}; each is a station of its own."


def _outside(study: Study, copies: Container[int]) -> Iterator[str]:
    strays = defaultdict(list)
    for card in study.naming.cards:
        for file in card.files if study.named.rows[card] else ():
            time = study.periods.times[file["id"]]
            row = study.rows[study.periods.rows[file["id"]]]
            if time and file["id"] not in copies and not row.works_at(time.isoformat()):
                strays[study.cameras.names[card]].append((time, file["path"]))
    for camera, found in strays.items():
        (first, path), (last, _) = min(found), max(found)
        yield (
            f"{len(found):,} files of {camera}, from {first:%Y-%m-%d} ({path}) to {last:%Y-%m-%d},"
            " lie outside its working dates and are not counted; add a row for that visit, or"
            " correct its dates or its clock."
        )


def _on_change_overs(study: Study) -> Iterator[str]:
    for camera, count in study.periods.by_noon.items():
        yield (
            f"{count:,} files of {camera or 'the top folder'} are from a day on which it was moved"
            " or its clock was set. That is taken to be at noon, unless the sheet gives the time."
        )
    for paths in study.periods.roughly_timed.values():
        yield (
            f"{len(paths):,} files, such as {paths[0]}, fit two rows whose clocks differ by an hour"
            " or less, and take the earlier row's."
        )


def _in_subfolders(study: Study) -> Iterator[str]:
    for folder, names in study.cameras.sorted_into.items():
        yield (
            f"The folders {listed(names)} in {folder or 'the top folder'} count as one camera; if"
            " they are several, give each a row."
        )
    cameras = defaultdict(list)
    for stay in study.stays:
        if stay.row is not None and study.rows[stay.row].is_dated:
            cameras[stay.row].append(stay.camera)
    teams = {" + ".join(names) for names in cameras.values() if len(names) > 1}
    if teams:
        yield (
            f"One row stands for several cameras at once: {listed(sorted(teams))}."
            " Each has its own camera-days; if they are one camera, give `run` a --camera-level."
        )


def _overlapping(study: Study) -> Iterator[str]:
    """One camera cannot be in two rows at once, unless a package says which file is whose."""
    by_camera = defaultdict(list)
    for stay in study.stays:
        if stay.row is not None and (row := study.rows[stay.row]).working and not row.details:
            by_camera[stay.camera, row.camera].append(row)
    for (camera, _), rows in by_camera.items():
        rows.sort(key=lambda row: row.period)
        for one, other in pairwise(rows):
            if one.overlaps(other):
                yield (
                    f"{camera} has deployments that overlap in time, from {other.starts_at} at"
                    f" {listed([one.station, other.station])}; correct their dates."
                )
                break


def _misplaced(rows: Iterable[Placement]) -> Iterator[str]:
    places = defaultdict(set)
    for row in rows:
        if row.latitude is not None and row.longitude is not None:
            places[row.station].add((row.latitude, row.longitude))
    for station, found in places.items():
        latitude, longitude = min(found)
        squeeze = math.cos(math.radians(latitude))
        apart_m = METRES_PER_DEGREE * max(
            math.hypot(north - latitude, ((east - longitude + 180) % 360 - 180) * squeeze)
            for north, east in found
        )
        if apart_m > SAME_PLACE_M:
            yield (
                f"The rows of the station {station} lie {apart_m / 1000:,.1f} km apart; correct a"
                " position, or give each place its own station."
            )


def _in_utc(rows: Iterable[Placement]) -> Iterator[str]:
    stations = [
        row.station
        for row in rows
        if row.time_zone
        and not row.utc_offset().utcoffset(None)
        and abs(row.longitude or 0) / 15 > FAR_FROM_UTC_HOURS
    ]
    if stations:
        yield (
            f"Times at {listed(stations)} are in UTC, hours from the local time, which misplaces"
            " daily activity; import a package with --time-zone, or give a sheet the local `time"
            " zone` and the `clock zone` UTC."
        )
