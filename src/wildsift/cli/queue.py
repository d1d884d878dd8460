"""`wildsift queue`."""

from enum import StrEnum
from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, JsonOption, ProjectOption, names, progress_bar
from wildsift.cli.next_step import say
from wildsift.cli.tables import print_json, print_table

app = typer.Typer()


class By(StrEnum):
    TARGET = "target"
    UNCERTAINTY = "uncertainty"


@app.command()
def queue(
    by: Annotated[By, typer.Option(help="What comes first.")] = By.TARGET,
    find: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME...]", help="Your labels that are targets.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="FILE", help="Instead, rank by likeness to this file.")
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="Events to list.")] = 20,
    project: ProjectOption = DEFAULT_PROJECT,
    json: JsonOption = False,
) -> None:
    """List the events to label next, having learnt from the labels so far.

    Example: wildsift queue --by uncertainty
    """
    from wildsift.project import next_events

    with progress_bar() as progress:
        rows = next_events(
            project,
            count,
            uncertain=by is By.UNCERTAINTY,
            find=names(find),
            like=like,
            progress=progress,
        )
    if json:
        print_json([row._asdict() for row in rows])
    else:
        print_table(("score", "guess", "file"), ((r.score, r.guess or "", r.file) for r in rows))
        say("Label them", "review", project=project)
