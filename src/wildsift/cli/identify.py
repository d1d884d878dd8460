"""`wildsift identify`."""

from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, option, progress_bar
from wildsift.cli.next_step import say

app = typer.Typer()


@app.command()
def identify(
    project: ProjectOption = DEFAULT_PROJECT,
    species: Annotated[
        str | None, option("--species", "By default, each that has individuals.", "NAME")
    ] = None,
    model: Annotated[
        str | None, option("--model", "A timm re-identification network to use instead.", "NAME")
    ] = None,
) -> None:
    """Propose who each animal is, by its coat. You confirm the matches in review.

    Example: wildsift identify --species lynx
    """
    from wildsift import project as api

    with progress_bar() as progress:
        done = api.identify(project, species=species, model=model, progress=progress)
    for each in done:
        typer.echo(
            f"{each.species}: {each.individuals:,} individuals in {each.named:,} events."
            f" Of {each.unnamed:,} events with no name, {each.with_candidates:,} have candidates"
            f" and {each.probably_new:,} are probably new; {each.groups:,} groups look alike."
        )
        for note in each.notes:
            typer.echo(note)
    typer.echo(f"Matches: {project / 'matches.csv'}")
    typer.echo("Nothing was assigned.")
    say("Confirm the matches (under Individuals)", "review", project=project)
