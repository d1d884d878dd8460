"""`wildsift answers`."""

from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, option, warn
from wildsift.cli.tables import print_table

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
) -> None:
    """Count independent events, effort, rates, activity and detection histories.

    Example: wildsift answers --gap 60 --occasion-days 5
    """
    from wildsift import project as api

    found = api.write_answers(
        project,
        gap_minutes=gap,
        since=since,
        occasion_days=occasion_days,
        records=records,
        on_mismatches=warn,
    )
    print_table(
        ["species", "events", "stations", "per 100 trap-days"],
        [(r.species, r.events, r.stations, r.per_100_trap_days) for r in found.rates],
    )
    trap_days = sum(each.trap_days for each in found.effort)
    typer.echo(f"{trap_days:,.1f} trap-days at {len(found.effort):,} stations.")
    typer.echo("\n".join([*found.notes(), f"Tables: {project / 'answers'}"]))
