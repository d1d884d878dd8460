"""`wildsift answers`."""

from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, names, option, warn
from wildsift.cli.next_step import say_next
from wildsift.cli.tables import print_table

if TYPE_CHECKING:
    from wildsift.ecology.analyses import Analyses

app = typer.Typer()


@app.command()
def answers(
    project: ProjectOption = DEFAULT_PROJECT,
    gap: Annotated[
        float | None, option("--gap", "Between independent events.  [default: 30]", "MINUTES")
    ] = None,
    since: Annotated[
        str | None, option("--since", "last-independent (the default) or last-record.", "RULE")
    ] = None,
    occasion_days: Annotated[
        int | None, option("--occasion-days", "In detection histories.  [default: 7]", "N")
    ] = None,
    records: Annotated[
        str | None,
        option("--records", "verified (the default), people, or a model's least score.", "RULE"),
    ] = None,
    first_day: Annotated[str | None, option("--from", "The season's first day.", "DATE")] = None,
    last_day: Annotated[str | None, option("--to", "The season's last day.", "DATE")] = None,
    occasions_from: Annotated[
        str | None,
        option("--occasions-from", "The first day of the study (the default) or station.", "WHOSE"),
    ] = None,
    min_effort: Annotated[
        str | None, option("--min-effort", "An occasion with less is NA.  [default: auto]", "DAYS")
    ] = None,
    covariates: Annotated[
        str | None, option("--covariates", "Also fit occupancy on these together.", "NAMES")
    ] = None,
) -> None:
    """Count independent events, and estimate rates, activity, overlap and occupancy.

    Example: wildsift answers --from 2024-03-01 --to 2024-05-31 --occasion-days 5
    """
    from wildsift import project as api

    found = api.write_answers(
        project,
        gap_minutes=gap,
        since=since,
        occasion_days=occasion_days,
        records=records,
        first_day=first_day,
        last_day=last_day,
        occasions_from=occasions_from,
        min_effort_days=min_effort,
        covariates=None if covariates is None else names(covariates),
        on_mismatches=warn,
    )
    _print_species(found.analyses)
    trap_days = sum(each.trap_days for each in found.effort)
    stations = f"{len(found.effort):,} stations {found.season}".strip()
    typer.echo(f"{trap_days:,.1f} trap-days at {stations}.")
    notes = [*found.notes(), *found.analyses.rate_notes(), *found.analyses.activity_notes()]
    notes += found.analyses.occupancy_notes()
    typer.echo("\n".join([*notes, *found.analyses.warnings(), f"Tables: {project / 'answers'}"]))
    warn(found.waiting_edits)
    say_next(project)


def _print_species(analyses: "Analyses") -> None:
    rows = []
    for rate in analyses.answers.rates:
        models = analyses.occupancy.get(rate.species)
        psi = models[0].psi.get("") if models else None
        interval = analyses.study_rates[rate.species]
        rows.append(
            [
                rate.species,
                rate.events,
                rate.stations,
                rate.per_100_trap_days,
                f"{interval.low:.3f} to {interval.high:.3f}" if interval else "",
                "{:.3f} ({:.3f} to {:.3f})".format(*psi) if psi else "",
            ]
        )
    header = "species", "events", "stations", "per 100 trap-days", "95% interval", "occupancy"
    print_table(header, rows)
