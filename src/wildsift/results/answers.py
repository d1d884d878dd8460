"""Independent events, effort, rates, activity and detection histories, as tables."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

from wildsift.catalog import results, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.ecology.answers import Answers, Rules, per_100, require_decided
from wildsift.ecology.effort import Effort
from wildsift.ecology.independence import Since
from wildsift.ecology.records import checked_rule
from wildsift.errors import WildsiftError
from wildsift.formats.tables import write_csv
from wildsift.formats.traps import camtrapr
from wildsift.formats.traps.deployments import as_cell
from wildsift.formats.traps.stations import Stations
from wildsift.results.table import judged_root, write_results

ANSWERS_FOLDER = "answers"
MAX_OCCASIONS = 4000
MAX_GAP_MINUTES = 525_600


def write_answers(
    project: Path | str = "wildsift-project",
    *,
    gap_minutes: float | None = None,
    since: str | None = None,
    occasion_days: int | None = None,
    records: str | float | None = None,
    on_mismatches: Callable[[list[str]], None] | None = None,
) -> Answers:
    """Write the tables into the project's `answers` folder, and update its report.

    Raises `WildsiftError`, and writes nothing, if the station or time of a file is undecided.
    `on_mismatches` is given the other mismatches of sheet and files, before any table is written.
    The project remembers the rules, for its report and for the camtrapR export.
    """
    project = Path(project)
    with open_catalog(project) as catalog:
        root, model = judged_root(catalog, project)
        given = {"gap_minutes": gap_minutes, "since": since, "occasion_days": occasion_days}
        rules = Rules(**settings.ANSWER_RULES.get(catalog))
        rules = replace(rules, **{name: v for name, v in given.items() if v is not None})  # type: ignore[arg-type]
        if not (0 <= rules.gap_minutes <= MAX_GAP_MINUTES and 1 <= rules.occasion_days <= 3660):
            raise WildsiftError(
                "Give a --gap from 0 to a year, and --occasion-days from 1 to 3660."
            )
        if rules.since not in list(Since):
            raise WildsiftError(f"'{rules.since}' is no rule; give --since {' or '.join(Since)}.")
        if records is not None:
            rules = replace(rules, records=checked_rule(records))
        require_decided(catalog)
        found = gather(catalog, model, rules)
        if on_mismatches:
            on_mismatches(found.mismatches)
        if len(found.edges) > MAX_OCCASIONS + 1:
            raise WildsiftError(
                f"The dates span over {MAX_OCCASIONS:,} occasions; correct the cameras' clocks, "
                "or give more --occasion-days."
            )
        with catalog:
            settings.ANSWER_RULES.set(catalog, cast(settings.StoredRules, asdict(rules)))
        _write(found, root, project / ANSWERS_FOLDER)
        is_sensitive = bool(settings.SENSITIVE.get(catalog)["species"])
        _write_stations(found.stations, is_sensitive, project / ANSWERS_FOLDER / "stations.csv")
        write_results(catalog, project)
    return found


def gather(
    catalog: Catalog, model: int, rules: Rules | None = None, only: set[str] | None = None
) -> Answers:
    """The answers as the catalog now stands, from all files or `only` some."""
    found = Answers.of(catalog, model, rules)
    for result in results.results(catalog, model):
        if only is None or result.file in only:
            found.add(result)
    return found


def _write(found: Answers, root: Path, folder: Path) -> None:
    camtrapr.write(found.records(), root.as_posix(), folder / "events.csv")
    write_csv(folder / "effort.csv", Effort._fields, map(_cells, found.effort))
    header = "species", "station", "events", "trap_days", "per_100_trap_days"
    write_csv(folder / "rates.csv", header, map(_cells, _station_rates(found)))
    hours = [(r.species, hour, count) for r in found.rates for hour, count in enumerate(r.by_hour)]
    write_csv(folder / "activity.csv", ("species", "hour", "events"), hours)
    occasions = found.occasions
    efforts = ([station, *days] for station, days in found.occasion_effort.items())
    write_csv(folder / "history_effort.csv", ["station", *occasions], map(_cells, efforts))
    histories = (
        [rate.species, station, *("NA" if math.isnan(cell) else int(cell) for cell in row)]
        for rate in found.rates
        for station, row in found.history(rate.species).items()
    )
    write_csv(folder / "history.csv", ["species", "station", *occasions], histories)


def _write_stations(stations: Stations, is_sensitive: bool, path: Path) -> None:
    """The tables are passed around, so they hold no position in a project that hides any."""
    headings = stations.covariates
    rows = (
        [
            each.name,
            *((None, None) if is_sensitive else (each.latitude, each.longitude)),
            each.time_zone,
            *(as_cell(each.covariates.get(heading)) for heading in headings),
        ]
        for each in stations
    )
    write_csv(path, ["station", "latitude", "longitude", "time_zone", *headings], rows)


def _station_rates(found: Answers) -> Iterator[tuple[object, ...]]:
    for rate in found.rates:
        for effort in found.effort:
            key = rate.species, effort.station
            events = len(found.starts(key)) if key in found.seconds else 0
            yield *key, events, effort.trap_days, per_100(events, effort.trap_days)


def _cells(row: Iterable[object]) -> list[object]:
    return [round(float(cell), 3) if isinstance(cell, float) else cell for cell in row]
