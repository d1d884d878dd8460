"""The options of `answers`, as a person typed them, become rules and a season."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from wildsift.catalog import placements, settings
from wildsift.catalog.database import Catalog
from wildsift.ecology.analyses import Analyses
from wildsift.ecology.answers import Rules
from wildsift.ecology.independence import Since
from wildsift.ecology.occasions import Season, Start
from wildsift.ecology.records import checked_rule
from wildsift.errors import WildsiftError
from wildsift.formats.tables import heading_key
from wildsift.formats.traps import dates

MAX_GAP_MINUTES = 525_600
MAX_OCCASION_DAYS = 3660


def rules(catalog: Catalog, **options: Any) -> Rules:
    """The remembered rules, but for the `options` that are not None."""
    given = {name: value for name, value in options.items() if value is not None}
    if "records" in given:
        given["records"] = checked_rule(given["records"])
    if "min_effort_days" in given:
        given["min_effort_days"] = _least_effort(given["min_effort_days"])
    if "covariates" in given:
        given["covariates"] = _headings(catalog, given["covariates"])
    found = replace(Rules(**settings.ANSWER_RULES.get(catalog)), **given)
    is_gap = 0 <= found.gap_minutes <= MAX_GAP_MINUTES
    if not (is_gap and 1 <= found.occasion_days <= MAX_OCCASION_DAYS):
        raise WildsiftError(
            f"Give a --gap from 0 to a year, and --occasion-days from 1 to {MAX_OCCASION_DAYS}."
        )
    if found.since not in list(Since):
        raise WildsiftError(f"'{found.since}' is no rule; give --since {' or '.join(Since)}.")
    if found.occasions_from not in list(Start):
        raise WildsiftError(f"Give --occasions-from {' or '.join(Start)}.")
    if not 0 <= (found.min_effort_days or 0) <= found.occasion_days:
        raise WildsiftError(
            f"An occasion of {found.occasion_days} days cannot have {found.min_effort_days:g} days"
            f" of effort; give --min-effort from 0 to {found.occasion_days}, or auto."
        )
    return found


def _least_effort(days: float | str) -> float | None:
    if (text := str(days).strip().lower()) == "auto":
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError as error:
        raise WildsiftError(f"Give --min-effort a number of days or auto, not '{days}'.") from error


def _headings(catalog: Catalog, names: Sequence[str] | str) -> list[str]:
    names = [names] if isinstance(names, str) else names
    if [name.lower() for name in names] == ["none"]:
        return []
    headings = {heading_key(each): each for each in placements.stations(catalog).covariates}
    for name in names:
        if heading_key(name) not in headings:
            known = ", ".join(headings.values()) or "none"
            raise WildsiftError(
                f"The stations have no covariate '{name}' (they have {known}); add it as a column"
                " of the deployments sheet, and import that."
            )
    return list(dict.fromkeys(headings[heading_key(name)] for name in names))


def check_usable(analyses: Analyses) -> None:
    """Raise `WildsiftError` if a covariate that the rules name cannot be fitted."""
    for name in analyses.answers.rules.covariates:
        if name not in analyses.covariates:
            raise WildsiftError(
                f"{name} cannot be fitted, because {analyses.unusable[name]}; correct it in the"
                " deployments sheet, or leave it out."
            )


def season(first_day: date | str | None, last_day: date | str | None) -> Season:
    first, last = _day(first_day, "--from"), _day(last_day, "--to")
    if first and last and first > last:
        raise WildsiftError(f"--from {first} is after --to {last}; give the earlier day first.")
    return Season(first, last)


def _day(given: date | str | None, option: str) -> date | None:
    try:
        moment = dates.moment(str(given or "").strip())
    except (ValueError, OverflowError) as error:
        raise WildsiftError(
            f"{option} '{given}' is not one certain day; write it like 2024-03-31."
        ) from error
    return moment.date() if moment else None
