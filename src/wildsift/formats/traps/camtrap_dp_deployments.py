"""A study's deployments as Camtrap DP has them: periods of unbroken work.

The standard has no outages. camtrapR takes the time between one deployment's end and the start of
the next at that location for one, so a deployment is written in parts around each outage.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from wildsift.formats.tables import heading_key
from wildsift.formats.traps.stations import METRES_PER_DEGREE, Deployment, Period, Station, Stations

CAMTRAPR_GAP = timedelta(hours=24)  # its default `min_gap_hours`

Row = dict[str, Any]

_REVEALING = ("locationName", "habitat", "deploymentTags", "deploymentComments")
_TEXT_COLUMNS = {
    heading_key(heading): column
    for column, headings in {
        "habitat": ("habitat type",),
        "setupBy": ("set by",),
        "cameraModel": ("model",),
        "deploymentGroups": (),
        "deploymentTags": (),
        "deploymentComments": ("comments", "comment", "notes", "remarks"),
    }.items()
    for heading in (column, *headings)
}
# The metres in one unit of each heading. A height with no unit is in metres only if it could be.
_HEIGHTS: dict[str, float] = {"cameraheight": 1, "cameraheightm": 1, "heightm": 1}
_HEIGHTS |= {"cameraheightcm": 0.01, "heightcm": 0.01}
_TALLEST_PLAIN_M = 10
_NO_BAIT = ("no", "none", "false", "0", "n", "unbaited")
_YES = ("yes", "true", "1", "y", "baited")
_UNSAFE_IN_TAG = re.compile(r"[|:]")


class Parts:
    """The rows of `deployments.csv`. `coarsened` has the grid, in degrees, of stations to hide."""

    def __init__(self, stations: Stations, coarsened: Mapping[str, float]) -> None:
        self.rows: list[Row] = []
        self.has_short_gaps = False
        self._parts: dict[int, list[tuple[str, Row]]] = {}
        for station in stations:
            periods = _periods(station)
            for deployment, (start, end) in periods:
                own = self._parts.setdefault(deployment.id, [])
                row = _row(deployment, start, end, coarsened.get(station.name))
                if own:
                    row["deploymentID"] = f"{deployment.name} part {len(own) + 1}"
                own.append((start.isoformat(), row))
                self.rows.append(row)
            self.has_short_gaps |= any(
                timedelta() < later[0] - earlier[1] < CAMTRAPR_GAP
                for (_, earlier), (_, later) in pairwise(periods)
            )

    def row(self, deployment_id: int, captured_at: str) -> Row:
        """The part of a deployment in which a file was taken."""
        parts = self._parts[deployment_id]
        after = bisect_right(parts, captured_at, key=lambda part: part[0])
        return parts[max(after - 1, 0)][1]


def exported(deployments: Iterable[Deployment]) -> list[Deployment]:
    """Those that can be written: a station with neither files nor dates was not surveyed."""
    return [each for each in deployments if each.file_count or each.working]


def _periods(station: Station) -> list[tuple[Deployment, Period]]:
    """In time order. One whose files are all of one moment lasts no time."""
    periods = [
        (each, period)
        for each in exported(station.deployments)
        for period in each.working or [(each.period[0], each.period[0])]
    ]
    periods.sort(key=lambda part: part[1])
    at = 0
    while at < len(periods) - 1:
        end, next_start = periods[at][1][1], periods[at + 1][1][0]
        if end < next_start:
            _cut_partner(periods, at, end)
        at += 1
    return periods


def _cut_partner(periods: list[tuple[Deployment, Period]], at: int, end: datetime) -> None:
    """If another camera works on after `end`, start a part of it there, so that no gap shows."""
    for number, (deployment, (start, later_end)) in enumerate(periods[:at]):
        if later_end > end and not deployment.details:
            periods[number] = deployment, (start, end)
            periods.insert(at + 1, (deployment, (end, later_end)))
            return


def _row(deployment: Deployment, start: datetime, end: datetime, grid: float | None) -> Row:
    clock = deployment.utc_offset()
    row: Row = {"locationID": deployment.station, "locationName": deployment.station}
    if not deployment.details:
        row["cameraID"] = deployment.camera_id or deployment.camera
    row |= deployment.details
    if deployment.station not in (row["locationID"], row["locationName"]):
        row |= {"locationID": deployment.station, "locationName": deployment.station}
    row |= _covariate_cells(deployment.covariates, deployment.details)
    row |= {
        "deploymentID": deployment.name,
        "latitude": deployment.latitude,
        "longitude": deployment.longitude,
        "deploymentStart": start.replace(tzinfo=clock).isoformat(),
        "deploymentEnd": end.replace(tzinfo=clock).isoformat(),
    }
    if deployment.dates_assumed:
        row.setdefault("deploymentComments", "Dates are those of the first and last file.")
    return _coarsened(row, grid) if grid else row


def _coarsened(row: Row, grid: float) -> Row:
    for name, limit in (("latitude", 90), ("longitude", 180)):
        row[name] = min(max(round(round(row[name] / grid) * grid, 8), -limit), limit)
    # Rounding moves a station by up to half the diagonal of a grid cell.
    own = int(row.get("coordinateUncertainty", 0))
    row["coordinateUncertainty"] = own + 1 + int(grid * METRES_PER_DEGREE / 2**0.5)
    return {name: cell for name, cell in row.items() if name not in _REVEALING}


def _covariate_cells(covariates: Mapping[str, str], details: Mapping[str, str]) -> Row:
    """In the standard's columns where they fit for certain, and otherwise as tags."""
    cells: Row = {}
    tags = []
    for heading, value in covariates.items():
        key = heading_key(heading)
        if " ".join(details.get(heading, "").split()) == value:
            continue
        if key in _TEXT_COLUMNS:
            cells[_TEXT_COLUMNS[key]] = value
        elif key in _HEIGHTS and (metres := _metres(value, _HEIGHTS[key])) is not None:
            cells["cameraHeight"] = metres
        else:
            if key in ("bait", "baituse", "baited", "baittype"):
                cells["baitUse"] = "false" if value.casefold() in _NO_BAIT else "true"
            if key != "baituse" or value.casefold() not in (*_NO_BAIT, *_YES):
                tags.append(_tag((heading, value)))
    if tags:
        earlier = cells.get("deploymentTags") or details.get("deploymentTags")
        cells["deploymentTags"] = " | ".join(filter(None, (earlier, *tags)))
    return cells


def _metres(value: str, unit_m: float) -> float | None:
    if not re.fullmatch(r"\d+(\.\d+)?", value):
        return None
    metres = round(float(value) * unit_m, 4)
    return metres if metres <= _TALLEST_PLAIN_M else None


def _tag(parts: Sequence[str]) -> str:
    return ":".join(_UNSAFE_IN_TAG.sub(lambda m: f"%{ord(m[0]):02X}", part) for part in parts)
