"""The main figures of the answers, kept so that they can be read again without the work."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from wildsift.catalog.database import Catalog
from wildsift.ecology.analyses import Analyses
from wildsift.ecology.answers import Rate
from wildsift.ecology.estimates import Estimate
from wildsift.ecology.trust import notes_on_rule
from wildsift.formats.traps.entry import UNVERIFIED_LABEL
from wildsift.results.analysis_files import Plot
from wildsift.results.estimates import estimates_of
from wildsift.results.methods import methods_paragraph


def summary_of(catalog: Catalog, analyses: Analyses, plots: Sequence[Plot]) -> dict[str, Any]:
    """As JSON values. An interval is its estimate, its low end and its high end."""
    found = analyses.answers
    estimates = {each.species: each for each in estimates_of(catalog, found)}
    rates = {rate.species: rate for rate in found.rates}
    unverified = rates.pop(UNVERIFIED_LABEL, None)
    first_day, last_day = found.season.first, found.season.last
    return {
        "made_at": datetime.now().isoformat(timespec="minutes"),
        "first_day": first_day and first_day.isoformat(),
        "last_day": last_day and last_day.isoformat(),
        "rules": asdict(found.rules),
        "stations": len(found.effort),
        "trap_days": sum(each.trap_days for each in found.effort),
        "unverified": unverified.events if unverified else 0,
        "species": [_species(analyses, rate, estimates.get(name)) for name, rate in rates.items()],
        "plots": [each._asdict() for each in plots],
        "notes": [
            *found.notes_on_files(),
            *notes_on_rule(found.trust.rule),
            *analyses.activity_notes(),
            *analyses.occupancy_notes(),
        ],
        "methods": methods_paragraph(catalog, analyses),
    }


def _species(analyses: Analyses, rate: Rate, estimate: Estimate | None) -> dict[str, Any]:
    models = analyses.occupancy.get(rate.species)
    is_estimated = estimate is not None and estimate.estimated_events is not None
    return {
        "name": rate.species,
        "events": rate.events,
        "stations": rate.stations,
        "share_confirmed": rate.share_confirmed,
        "estimated": (
            [estimate.estimated_events, estimate.low, estimate.high]
            if estimate and is_estimated
            else None
        ),
        "rate": analyses.study_rates[rate.species],
        "psi": models[0].psi.get("") if models else None,
        "p": models[0].p if models else None,
        "warnings": models[0].warnings if models else [],
    }
