"""`wildsift` with no command."""

from pathlib import Path
from typing import Annotated

import typer

from wildsift.errors import WildsiftError

PortOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.  [default: 8765]"),
]


def listing_in_app(context: typer.Context, project: Path | None) -> Path | None:
    """A command's project is among the app's recent ones."""
    from wildsift.web import recents

    if project and context.parent:
        context.with_resource(recents.noting(project))
    return project


def open_app(
    context: typer.Context,
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Open the app on this project.")
    ] = None,
    port: PortOption = None,
    browser: Annotated[bool, typer.Option(help="Open the app in the browser.")] = True,
) -> None:
    """Sift camera-trap and aerial wildlife imagery on a laptop.

    With no command, it opens in your browser.
    """
    if command := context.invoked_subcommand:
        if project or port is not None or not browser:
            raise WildsiftError(f"Put the options after the command: wildsift {command} --OPTION.")
        return
    from wildsift.web import app

    def ready(address: str) -> None:
        typer.echo(f"wildsift is open at {address} (Quit, in the page, stops it).")

    app.open_app(project, port=port, browser=browser, ready=ready)
