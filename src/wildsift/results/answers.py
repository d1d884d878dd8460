"""Independent events, effort, rates, activity and detection histories, as tables."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import cast

from wildsift.catalog import milestones, results, settings
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.ecology.analyses import Analyses
from wildsift.ecology.answers import Answers, Rules, require_decided
from wildsift.ecology.effort import Effort
from wildsift.ecology.occasions import WHOLE_STUDY, dates_of
from wildsift.errors import WildsiftError
from wildsift.formats.tables import write_csv
from wildsift.formats.traps import camtrapr
from wildsift.formats.traps.deployments import as_cell
from wildsift.formats.traps.stations import Stations
from wildsift.results import answer_options, edited_events
from wildsift.results.analysis_files import write_analyses
from wildsift.results.estimates import write_estimates
from wildsift.results.summary import summary_of
from wildsift.results.table import judged_root, write_report, write_table

ANSWERS_FOLDER = "answers"
MAX_OCCASIONS = 4000


@dataclass
class WrittenAnswers(Answers):
    """`waiting_edits` name the edited copies of `events.csv` that have yet to be imported."""

    waiting_edits: list[str] = field(default_factory=list)

    @cached_property
    def analyses(self) -> Analyses:
        return Analyses(self)


def write_answers(
    project: Path | str = "wildsift-project",
    *,
    gap_minutes: float | None = None,
    since: str | None = None,
    occasion_days: int | None = None,
    records: str | float | None = None,
    first_day: date | str | None = None,
    last_day: date | str | None = None,
    occasions_from: str | None = None,
    min_effort_days: float | str | None = None,
    covariates: Sequence[str] | None = None,
    on_mismatches: Callable[[list[str]], None] | None = None,
) -> WrittenAnswers:
    """Write the tables and plots into the project's `answers` folder, and update its report.

    Raises `WildsiftError`, and writes nothing, if the station or time of a file is undecided.
    `on_mismatches` is given the other mismatches of sheet and files, before any table is written.
    The project remembers the rules, for its report and for the camtrapR export, but not the
    season from `first_day` to `last_day`, which would hide the cards that come later.
    """
    project = Path(project)
    folder = project / ANSWERS_FOLDER
    with open_catalog(project) as catalog:
        root, model = judged_root(catalog, project)
        rules = answer_options.rules(
            catalog,
            gap_minutes=gap_minutes,
            since=since,
            occasion_days=occasion_days,
            records=records,
            occasions_from=occasions_from,
            min_effort_days=min_effort_days,
            covariates=covariates,
        )
        season = answer_options.season(first_day, last_day)
        require_decided(catalog)
        found = WrittenAnswers.of(catalog, model, rules)
        found.season = season
        if on_mismatches:
            on_mismatches(found.mismatches)
        tally = write_table(catalog, project, found)
        _check_occasions(found)
        if covariates:
            answer_options.check_usable(found.analyses)
        with catalog:
            settings.ANSWER_RULES.set(catalog, cast(settings.StoredRules, asdict(rules)))
        _write_events(catalog, found, root, folder / "events.csv")
        _write(found, folder)
        write_estimates(catalog, found, folder / "estimates.csv")
        is_sensitive = bool(settings.SENSITIVE.get(catalog)["species"])
        _write_stations(found.stations, is_sensitive, folder / "stations.csv")
        plots = write_analyses(catalog, found.analyses, folder)
        summary = summary_of(catalog, found.analyses, plots)
        with catalog:
            milestones.note(catalog, Milestone.ANSWERS)
            settings.ANSWERS_SUMMARY.set(catalog, summary)
        write_report(catalog, project, tally, found.analyses)
        found.waiting_edits = edited_events.waiting_edits(catalog, folder)
    return found


def gather(
    catalog: Catalog, model: int, rules: Rules | None = None, only: set[str] | None = None
) -> Answers:
    """The answers as the catalog now stands, from all files or `only` some."""
    found = Answers.of(catalog, model, rules)
    found.keeps_undated = True
    for result in results.results(catalog, model):
        if only is None or result.file in only:
            found.add(result)
    return found


def _check_occasions(found: Answers) -> None:
    if found.season != WHOLE_STUDY and not found.occasions:
        raise WildsiftError(
            f"No camera worked {found.season}; give --from and --to within the study's dates."
        )
    if len(found.occasions) > MAX_OCCASIONS:
        raise WildsiftError(
            f"The dates span over {MAX_OCCASIONS:,} occasions; correct the cameras' clocks, "
            "or give more --occasion-days."
        )


def _write_events(catalog: Catalog, found: Answers, root: Path, table: Path) -> None:
    edited_events.keep_if_edited(catalog, table)
    camtrapr.write(found.records(), root.as_posix(), table)
    edited_events.remember_table(catalog, table)


def _write(found: Answers, folder: Path) -> None:
    write_csv(folder / "effort.csv", Effort._fields, map(_cells, found.effort))
    hours = [(r.species, hour, count) for r in found.rates for hour, count in enumerate(r.by_hour)]
    write_csv(folder / "activity.csv", ("species", "hour", "events"), hours)
    occasions = found.occasions
    efforts = ([station, *days] for station, days in found.occasion_effort.items())
    write_csv(folder / "history_effort.csv", ["station", *occasions], map(_cells, efforts))
    days = ([station, *dates_of(edges)] for station, edges in found.edges.items())
    write_csv(folder / "history_dates.csv", ["station", *occasions], days)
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


def _cells(row: Iterable[object]) -> list[object]:
    return [round(float(cell), 3) if isinstance(cell, float) else cell for cell in row]
