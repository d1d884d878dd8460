"""`wildsift shortcut`."""

from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import option
from wildsift.cli.next_step import say

app = typer.Typer()


@app.command()
def shortcut(
    folder: Annotated[
        Path | None, option("--folder", "Where to put it.  [default: the desktop]", "DIR")
    ] = None,
) -> None:
    """Add a desktop shortcut that opens the app.

    Example: wildsift shortcut
    """
    from wildsift.project import add_shortcut

    for path in add_shortcut(folder):
        typer.echo(f"Wrote {path}")
    say("Open the app with a double click on it, or here")
