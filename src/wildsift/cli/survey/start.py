"""`wildsift survey start`."""

from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, progress_bar
from wildsift.cli.review import review
from wildsift.cli.survey.options import Images, warn_of

app = typer.Typer()


@app.command()
def start(
    images: Images,
    project: ProjectOption = DEFAULT_PROJECT,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
) -> None:
    """With no model and no labels: click a few animals, and have the others proposed.

    Example: wildsift survey start flight-1
    """
    from wildsift.survey.start import start_survey

    with progress_bar() as progress:
        frames, notes = start_survey(images, project, progress)
    typer.echo(f"{frames:,} frames.")
    warn_of(notes)
    review(project=project, port=port, browser=browser)
