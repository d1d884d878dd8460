"""Name what cannot be reconciled between the deployments sheet and the files."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from wildsift.catalog.settings import Mismatches
from wildsift.formats.traps.stations import METRES_PER_DEGREE, Placement
from wildsift.intake.stays import Study
from wildsift.progress import listed

MOST_LINES = 20
SAME_PLACE_M = 200  # beyond a GPS's error under trees, and a move to the next good tree
FAR_FROM_UTC_HOURS = 2.5  # No country keeps UTC at that much from its sun.


class Mismatch(NamedTuple):
    """`cells` are those of the sheet that cause it, each as its row's number and its heading."""

    text: str
    cells: Sequence[tuple[int, str]] = ()


def mismatches(study: Study, copies: Container[int]) -> Mismatches:
    """`undecided` are those on which no table can be made. A project without a sheet has none."""
    if not study.rows:
        return Mismatches(undecided=[], warnings=[])
    warnings = [line for kind in warnings_by_kind(study, copies) for line in _capped(kind)]
    return Mismatches(undecided=_capped(undecided(study)), warnings=warnings)


def undecided(study: Study) -> Iterator[Mismatch]:
    for camera, paths in study.periods.undecided.items():
        yield Mismatch(
            f"{len(paths):,} files, such as {paths[0]}, fit two rows that differ in their station"
            " or clock. Give rows times that do not overlap, or put each visit's files in a folder"
            " of its own and name that in the row's `folder`.",
            _cells(_rows_of(study, camera), "start"),
        )


def warnings_by_kind(study: Study, copies: Container[int]) -> list[Iterable[Mismatch]]:
    used = {stay for file_id, stay in study.stay_of.items() if file_id not in copies}
    return [
        map(Mismatch, study.named.notes),
        _without_files(study, used),
        _without_rows(study, used),
        _outside(study, copies),
        _on_change_overs(study),
        _in_subfolders(study),
        _overlapping(study),
        _misplaced(study.rows),
        _in_utc(study.rows),
    ]


def _cells(rows: Iterable[int], heading: str) -> list[tuple[int, str]]:
    return [(at, heading) for at in sorted(set(rows))]


def _rows_of(study: Study, camera: str) -> Iterator[int]:
    return (at for card, found in study.named.rows.items() if card.plain == camera for at in found)


def _capped(found: Iterable[Mismatch]) -> list[str]:
    lines = [each.text for each in found]
    more = [f"{len(lines) - MOST_LINES:,} more cameras are like that."]
    return lines if len(lines) <= MOST_LINES else lines[:MOST_LINES] + more


def _without_files(study: Study, used: set[int]) -> Iterator[Mismatch]:
    with_files = defaultdict(list)
    for stay in (study.stays[number] for number in used):
        if stay.row is not None:
            with_files[stay.camera, stay.station].append(study.rows[stay.row])
    counted: list[tuple[int, str]] = []  # each a row's number, and what to call it
    undated: list[tuple[int, str]] = []
    ambiguous, idle = [], []
    for number, stay in enumerate(study.stays):
        if stay.row is None or number in used:
            continue
        row = study.rows[stay.row]
        name = row.folders[0] if row.folders else row.camera or row.name
        if study.named.cards[stay.row]:
            # The files of a pair that shares a folder all go to one of its two rows.
            if not any(row.overlaps(other) for other in with_files[stay.camera, stay.station]):
                period = f"{row.starts_at or '?'} to {row.ends_at or '?'}"
                idle.append((stay.row, f"{stay.camera} ({period})"))
        elif any(not study.named.rows[card] for card in study.naming.namesakes(name)):
            ambiguous.append((stay.row, stay.camera))
        else:
            (counted if row.working else undated).append((stay.row, stay.camera))
    yield from _about(
        counted,
        "folder",
        "No folder was found for {}, so that effort counts as surveyed with no detections. If there"
        " are photos, add them, or correct the name in the sheet.",
    )
    yield from _about(undated, "start", "No photos, and no effort without a start and an end: {}.")
    yield from _about(
        ambiguous,
        "folder",
        "Several folders are named like {}, so those rows have no files; give more of the path in"
        " a column `folder`.",
    )
    yield from _about(idle, "start", "These periods have no files, and count as surveyed: {}.")


def _about(rows: Sequence[tuple[int, str]], heading: str, sentence: str) -> Iterator[Mismatch]:
    """One sentence for all the rows, if there are any. Each has its number and its name."""
    if rows:
        numbers, names = zip(*rows, strict=True)
        yield Mismatch(sentence.format(listed(names)), _cells(numbers, heading))


def _without_rows(study: Study, with_files: set[int]) -> Iterator[Mismatch]:
    used = [study.stays[number] for number in sorted(with_files)]
    if cameras := [stay.camera for stay in used if stay.row is None]:
        yield Mismatch(f"The sheet has no row for {listed(cameras)}; each is a station of its own.")


def _outside(study: Study, copies: Container[int]) -> Iterator[Mismatch]:
    strays, cells = defaultdict(list), defaultdict(set)
    for card in study.naming.cards:
        for file in card.files if study.named.rows[card] else ():
            time = study.periods.times[file["id"]]
            at = study.periods.rows[file["id"]]
            row = study.rows[at]
            if time and file["id"] not in copies and not row.works_at(time.isoformat()):
                heading = _excluding(row, time.isoformat())
                kind = study.cameras.names[card], heading.startswith("Problem")
                strays[kind].append((time, file["path"]))
                cells[kind].add((at, heading))
    for (camera, in_outage), found in strays.items():
        (first, path), (last, _) = min(found), max(found)
        which = f"1 file of {camera}, from {first:%Y-%m-%d} ({path}), is"
        if len(found) > 1:
            period = f"from {first:%Y-%m-%d} ({path}) to {last:%Y-%m-%d}"
            which = f"{len(found):,} files of {camera}, {period}, are"
        why = "outside its working dates and not counted; add a row for that visit, or correct its"
        why += " dates or its clock"
        if in_outage:
            why = "in an outage and not counted; if the camera worked, correct the Problem columns"
        yield Mismatch(f"{which} {why}.", sorted(cells[camera, in_outage]))


def _excluding(row: Placement, moment: str) -> str:
    """The heading of the cell by which a file of that time does not count."""
    for number, pause in enumerate(row.pauses, 1):
        if not replace(row, starts_at=None, ends_at=None, pauses=[pause]).works_at(moment):
            return f"Problem{number}_from"
    return "start" if moment < (row.starts_at or "") else "end"


def _on_change_overs(study: Study) -> Iterator[Mismatch]:
    for camera, count in study.periods.by_noon.items():
        yield Mismatch(
            f"{count:,} files of {camera or 'the top folder'} are from a day on which it was moved"
            " or its clock was set. That is taken to be at noon, unless the sheet gives the time.",
            _cells(_rows_of(study, camera), "start"),
        )
    for camera, paths in study.periods.roughly_timed.items():
        yield Mismatch(
            f"{len(paths):,} files, such as {paths[0]}, fit two rows whose clocks differ by an hour"
            " or less, and take the earlier row's.",
            _cells(_rows_of(study, camera), "clock shift"),
        )


def _in_subfolders(study: Study) -> Iterator[Mismatch]:
    for folder, names in study.cameras.sorted_into.items():
        yield Mismatch(
            f"The folders {listed(names)} in {folder or 'the top folder'} count as one camera; if"
            " they are several, give each a row.",
            _cells(_rows_of(study, folder), "folder"),
        )
    cameras = defaultdict(list)
    for stay in study.stays:
        if stay.row is not None and study.rows[stay.row].is_dated:
            cameras[stay.row].append(stay.camera)
    teams = [(at, " + ".join(names)) for at, names in cameras.items() if len(names) > 1]
    yield from _about(
        sorted(teams, key=lambda team: team[1]),
        "folder",
        "One row stands for several cameras at once: {}. Each has its own camera-days; if they are"
        " one camera, give `run` a --camera-level.",
    )


def _overlapping(study: Study) -> Iterator[Mismatch]:
    """One camera cannot be in two rows at once, unless a package says which file is whose."""
    by_camera = defaultdict(list)
    for stay in study.stays:
        if stay.row is not None and (row := study.rows[stay.row]).working and not row.details:
            by_camera[stay.camera, row.camera].append(stay.row)
    for (camera, _), numbers in by_camera.items():
        numbers.sort(key=lambda at: study.rows[at].period)
        for earlier, later in pairwise(numbers):
            one, other = study.rows[earlier], study.rows[later]
            if one.overlaps(other):
                yield Mismatch(
                    f"{camera} has deployments that overlap in time, from {other.starts_at} at"
                    f" {listed([one.station, other.station])}; correct their dates.",
                    [(earlier, "end"), (later, "start")],
                )
                break


def _misplaced(rows: Sequence[Placement]) -> Iterator[Mismatch]:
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
            yield Mismatch(
                f"The rows of the station {station} lie {apart_m / 1000:,.1f} km apart; correct a"
                " position, or give each place its own station.",
                [(at, "latitude") for at, row in enumerate(rows) if row.station == station],
            )


def _in_utc(rows: Iterable[Placement]) -> Iterator[Mismatch]:
    stations = [
        (at, row.station)
        for at, row in enumerate(rows)
        if row.time_zone
        and not row.utc_offset().utcoffset(None)
        and abs(row.longitude or 0) / 15 > FAR_FROM_UTC_HOURS
    ]
    yield from _about(
        stations,
        "time zone",
        "Times at {} are in UTC, hours from the local time, which misplaces daily activity; import"
        " a package with --time-zone, or give a sheet the local `time zone` and the `clock zone`"
        " UTC.",
    )
