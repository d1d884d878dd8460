"""`wildsift review`."""

from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption
from wildsift.cli.next_step import say_next
from wildsift.cli.opening import PortOption

app = typer.Typer()


@app.command()
def review(
    project: ProjectOption = DEFAULT_PROJECT,
    port: PortOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    learn: Annotated[bool, typer.Option(help="Embed frames and retrain in the background.")] = True,
    observer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is labelling; the project remembers it.")
    ] = None,
) -> None:
    """Label events or correct survey boxes in the browser, while the model learns.

    Example: wildsift review --project wildsift-project
    """
    from wildsift.project import set_observer
    from wildsift.web import page

    if observer is not None:
        set_observer(observer, project)

    def ready(url: str) -> None:
        typer.echo(f"Reviewing at {url} (Ctrl+C stops it).")

    typer.echo(f"Opening {project}...", err=True)
    page.review(project, port=port, learn=learn, browser=browser, ready=ready)
    say_next(project)
