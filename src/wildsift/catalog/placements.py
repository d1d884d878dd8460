"""Queries on where and when cameras stood: the sheet's rows, and what they come to."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from wildsift.catalog.database import Catalog
from wildsift.formats.traps.deployments import rounded_out
from wildsift.formats.traps.stations import Deployment, Placement, Stations

_FIELDS = [each.name for each in fields(Placement)]
_AS_JSON = {"pauses", "details", "folders", "found_in", "covariates"}


@dataclass(frozen=True)
class Stay:
    """A deployment as grouping finds it. `row` is the number of its row in `stored`, if any."""

    name: str
    camera: str
    station: str
    row: int | None
    folders: list[str]
    clock_shift: str | None = None


def stored(catalog: Catalog) -> list[Placement]:
    """The rows that were imported."""
    rows = catalog.execute(f"SELECT {', '.join(_FIELDS)} FROM placements ORDER BY id")
    return [
        Placement(
            **{name: json.loads(row[name]) if name in _AS_JSON else row[name] for name in _FIELDS}
        )
        for row in rows
    ]


def replace(catalog: Catalog, placements: Iterable[Placement]) -> None:
    """Make these the only rows. The files must be grouped again in the same transaction."""
    catalog.execute("DELETE FROM placements")
    catalog.executemany(
        f"INSERT INTO placements (id, {', '.join(_FIELDS)}) VALUES (?{', ?' * len(_FIELDS)})",
        (
            [number, *(json.dumps(v) if name in _AS_JSON else v for name, v in vars(row).items())]
            for number, row in enumerate(placements)
        ),
    )


def set_stays(catalog: Catalog, stays: Sequence[Stay]) -> None:
    """Each takes its place in `stays` for its id."""
    catalog.execute("DELETE FROM stays")
    catalog.executemany(
        "INSERT INTO stays VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (number, s.name, s.camera, s.station, s.row, json.dumps(s.folders), s.clock_shift)
            for number, s in enumerate(stays)
        ),
    )


def stations(catalog: Catalog) -> Stations:
    """The study. What a deployment's row lacks of its dates and position comes from its files."""
    rows = stored(catalog)
    found = catalog.execute(
        """SELECT stays.*, coalesce(file_count, 0) AS file_count, first, last, latitude, longitude
           FROM stays LEFT JOIN (
               SELECT stay_id, count(*) AS file_count, min(captured_at) AS first,
                   max(captured_at) AS last,
                   CASE WHEN max(latitude) - min(latitude) < 0.01
                       THEN round(avg(latitude), 6) END AS latitude,
                   CASE WHEN max(longitude) - min(longitude) < 0.01
                       THEN round(avg(longitude), 6) END AS longitude
               FROM counted GROUP BY stay_id) ON stays.id = stay_id
           WHERE placement_id NOTNULL OR file_count"""
    )
    deployments = []
    for stay in found:
        listed = stay["placement_id"] is not None
        row = rows[stay["placement_id"]] if listed else Placement("")
        completed = {
            **vars(row),
            **{name: stay[name] for name in ("id", "name", "camera", "station", "clock_shift")},
            "folders": json.loads(stay["folders"]),
            "starts_at": row.starts_at or stay["first"],
            "ends_at": row.ends_at or stay["last"],
        }
        if row.latitude is None and None not in (stay["latitude"], stay["longitude"]):
            completed |= {"latitude": stay["latitude"], "longitude": stay["longitude"]}
        deployments.append(
            Deployment(
                **completed,
                camera_id=row.camera,
                listed=listed,
                dates_assumed=bool(stay["file_count"]) and not (row.starts_at and row.ends_at),
                file_count=stay["file_count"],
                first_file_at=stay["first"],
                last_file_at=stay["last"],
            )
        )
    return Stations([still_assumed(each) for each in deployments])


def still_assumed(deployment: Deployment) -> Deployment:
    """Dates that wildsift wrote into a sheet, and that came back unedited, are no better known."""
    first, last = deployment.first_file_at, deployment.last_file_at
    written = rounded_out(dataclasses.replace(deployment, starts_at=first, ends_at=last))
    if first and written == deployment:
        return dataclasses.replace(deployment, dates_assumed=True)
    return deployment


def files_by_day(catalog: Catalog) -> dict[int, dict[str, int]]:
    """For each deployment's id, how many files it has of each date."""
    days: dict[int, dict[str, int]] = defaultdict(dict)
    for stay, day, count in catalog.execute(
        """SELECT stay_id, substr(captured_at, 1, 10), count(*) FROM counted
           WHERE captured_at NOTNULL GROUP BY 1, 2"""
    ):
        days[stay][day] = count
    return days


def clock_shifts(catalog: Catalog) -> dict[int, str | None]:
    """By a row's number, the shift that all its files have, which may be their folder's."""
    query = """SELECT placement_id, min(clock_shift) FROM stays WHERE placement_id NOTNULL
               GROUP BY 1 HAVING count(DISTINCT coalesce(clock_shift, '')) = 1"""
    return dict(catalog.execute(query))


def positions_in_files(catalog: Catalog) -> dict[int, tuple[float, float]]:
    """The latitude and longitude that files record, by their ids."""
    query = "SELECT id, latitude, longitude FROM counted WHERE latitude + longitude NOTNULL"
    return {file_id: (north, east) for file_id, north, east in catalog.execute(query)}


def packaged(catalog: Catalog) -> dict[int, str]:
    """By a file's id, the deployment to which an imported Camtrap DP gave it."""
    rows = catalog.execute(
        """SELECT id, json_extract(content, '$.media.deploymentID')
           FROM package_rows CROSS JOIN files USING (content_hash)"""
    )
    return dict(rows)
