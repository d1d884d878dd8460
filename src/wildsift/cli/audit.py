"""`wildsift audit`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, JsonOption, ProjectOption, names, option
from wildsift.cli.next_step import pasteable, say, say_next
from wildsift.cli.tables import print_json, print_table
from wildsift.errors import WildsiftError

if TYPE_CHECKING:
    from wildsift.project import Audit

app = typer.Typer()

SHOWN_ROWS = 20


@app.command()
def audit(
    draw: Annotated[
        int | None, option("--draw", "Start a new audit of N events; the first has 300.", "N")
    ] = None,
    more: Annotated[
        int | None, option("--more", "Add N events to the sample, also from new cards.", "N")
    ] = None,
    find: Annotated[
        str | None, option("--find", "The species that matter most.  [default: the run's]", "NAMES")
    ] = None,
    empties: Annotated[
        bool, typer.Option("--empties", help="Draw only events that were called empty.")
    ] = False,
    precision: Annotated[
        float, option("--precision", "Wanted each way, as a share of the estimate.", "SHARE")
    ] = 0.2,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="List the events that could change a history.")
    ] = False,
    project: ProjectOption = DEFAULT_PROJECT,
    json: JsonOption = False,
) -> None:
    """Estimate each species' true number of events, from a random sample that you label.

    The first call draws the sample, and later ones report on it.

    Example: wildsift audit
    """
    from wildsift.project import draw_audit, read_audit
    from wildsift.review.audit import DEFAULT_SAMPLE_EVENTS, SHEET_FILE, ensure_sheet

    sizes, wanted = [size for size in (draw, more) if size is not None], names(find)
    if len(sizes) + candidates > 1 or (candidates and empties):
        raise WildsiftError("Give just one of --draw, --more and --candidates.")
    if candidates:
        _show_candidates(project, wanted, json)
        return
    found = read_audit(project, precision=precision)
    if sizes or found is None:
        size = sizes[0] if sizes else DEFAULT_SAMPLE_EVENTS
        draw_audit(project, size, more=more is not None, find=wanted, empties=empties)
        found = read_audit(project, precision=precision)
    elif wanted or empties:
        raise WildsiftError("--find and --empties choose what is drawn; add --more N.")
    else:
        ensure_sheet(project, found)
    assert found is not None
    if json:
        print_json(found.summary())
    else:
        _show_audit(found, precision, project / SHEET_FILE)
        say_next(project)


def _show_audit(audit: "Audit", precision: float, sheet: Path) -> None:
    done = sum(event.missed is not None for event in audit.events)
    typer.echo(f"{done:,} of {len(audit.events):,} sampled events are labelled.")
    if audit.checked < done and audit.checked:
        typer.echo(f"The figures rest on the {audit.checked:,} before the first unlabelled one.")
    if audit.checked and audit.estimates:
        _show_estimates(audit, precision)
    if misses := audit.misses:
        low, high = misses.rate_interval
        typer.echo(
            f"Animals in {misses.found:,} of {misses.sampled:,} events called empty: a miss rate of"
            f" {misses.rate:.1%} (95% interval {low:.1%} to {high:.1%}).\n"
            f"Animal events among the {misses.population:,} called empty: about"
            f" {misses.events:,.0f} ({misses.fewest:,} to {misses.most:,})."
        )
    for event in audit.events:
        if event.missed:
            typer.echo(f"  missed: {event.event}  {', '.join(event.found)}".rstrip())
    if misnamed := sum(bool(event.found) and not event.missed for event in audit.events):
        typer.echo(f"{misnamed:,} kept events hold what the model did not name; --json lists them.")
    if audit.unreached:
        typer.echo(f"{audit.unreached:,} events came after the draw; take them in with --more N.")
    elif not audit.current and audit.estimates:
        typer.echo("The model has changed since. The estimates hold; test it with --more N.")
    elif not audit.current:
        typer.echo("The model or the cards have changed since; start anew with --draw N.")
    if audit.complete:
        typer.echo("The sample is finished. --more N adds to it; --candidates mends the histories.")
    else:
        typer.echo(f"Label the rest {_how(sheet)}")


def _how(sheet: Path) -> str:
    importing = pasteable("import", "labels", sheet, project=sheet.parent)
    return f"under Audit in review, or fill in {sheet} and run `{importing}`."


def _show_estimates(audit: "Audit", precision: float) -> None:
    header = "species", "named", "estimate", "95% interval", "per 100 trap-days"
    rows = []
    for each in audit.estimates:
        rate, low, high = each.per_100_trap_days
        rows.append(
            (
                each.species,
                each.checked_events,
                "-" if each.estimated_events is None else round(each.estimated_events),
                f"{each.low:,} to {each.high:,}",
                "-" if rate is None else f"{rate:.2f} ({low:.2f} to {high:.2f})",
                "-" if each.checks_needed is None else each.checks_needed,
            )
        )
    print_table([*header, f"more checks for {precision:.0%}"], rows)
    if audit.most_of_unseen:
        typer.echo(f"Any other species may have up to {audit.most_of_unseen:,} events.")
    for shown in audit.precisions:
        if shown.least_score is not None:
            typer.echo(
                f"The model's {shown.species} is shown to be precise from a score of"
                f" {shown.least_score:.2f}: {shown.right:,} of {shown.checked:,} checks were right."
            )


def _show_candidates(project: Path, find: list[str], json: bool) -> None:
    from wildsift.project import history_candidates
    from wildsift.review.audit import CANDIDATES_FILE

    found = history_candidates(project, find=find, sheet=True)
    if json:
        print_json({"candidates": [each._asdict() for each in found]})
    elif not found:
        typer.echo("The model points to no event that would change a detection history.")
    else:
        counts = Counter(each.species for each in found)
        print_table(["species", "occasions in doubt"], counts.most_common(SHOWN_ROWS))
        typer.echo(
            f"Label these {len({each.event for each in found}):,} events"
            f" {_how(project / CANDIDATES_FILE)} Then ask again, for the next best."
        )
        say("Label them (under Audit)", "review", project=project)
