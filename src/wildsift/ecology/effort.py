"""When each station's cameras worked."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wildsift.ecology import independence
from wildsift.ecology.independence import DAY_SECONDS, Spans
from wildsift.ecology.occasions import WHOLE_STUDY, Season
from wildsift.formats.traps.stations import Deployment, Station, Stations


class Effort(NamedTuple):
    """`trap_days` counts the time that any of a station's cameras worked."""

    station: str
    cameras: int
    camera_days: float
    trap_days: float
    dates_assumed: bool


class DailyEffort(NamedTuple):
    """`trap_days` has a row for each of `stations` and a column for each of `days`, from 0 to 1."""

    stations: list[str]
    days: NDArray[np.datetime64]
    trap_days: NDArray[np.float64]


def working_spans(deployments: Iterable[Deployment], season: Season = WHOLE_STUDY) -> Spans:
    """The time in which any of them worked, in seconds since 1970 on the local clock."""
    periods = [period for each in deployments for period in each.working]
    spans = np.array(periods, "datetime64[s]").astype(float).reshape(-1, 2)
    return independence.merged(spans.clip(*season.bounds))


def effort_at(station: Station, season: Season = WHOLE_STUDY) -> Effort:
    """A camera that replaces another is not one more, and neither is a second visit."""
    by_camera = defaultdict(list)
    for each in station.deployments:
        # The rows of a Camtrap DP, which have `details`, are each a camera, even in one folder.
        by_camera[each.camera, each.name if each.details else each.camera_id].append(each)
    spans = [working_spans(own, season) for own in by_camera.values()]
    with_files = {each.camera for each in station.deployments if each.file_count}
    return Effort(
        station.name,
        max(len(with_files), _most_at_once(np.concatenate(spans))),
        sum(map(independence.days, spans)),
        independence.days(np.concatenate(spans)),
        any(each.dates_assumed for each in station.deployments),
    )


def _most_at_once(spans: Spans) -> int:
    starts, ends = np.sort(spans[:, 0]), np.sort(spans[:, 1])
    begun = np.arange(1, len(starts) + 1)
    return int((begun - np.searchsorted(ends, starts, "right")).max(initial=0))


def daily_effort(stations: Stations) -> DailyEffort:
    """Every station's effort on each day from the first on which any worked to the last."""
    spans = [working_spans(station.deployments) for station in stations]
    bounds = np.concatenate([np.zeros(0), *(each.ravel() for each in spans)]) / DAY_SECONDS
    edges = (
        np.arange(np.floor(bounds.min()), np.ceil(bounds.max()) + 1) if len(bounds) else np.zeros(1)
    )
    rows = [independence.effort_by_occasion(each, edges * DAY_SECONDS) for each in spans]
    days = edges[:-1].astype(int).astype("datetime64[D]")
    return DailyEffort(list(stations.by_name), days, np.reshape(rows, (len(rows), len(days))))
