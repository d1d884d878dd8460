"""`wildsift survey`: commands for aerial frames."""

import typer

from wildsift.cli.survey import annotations, detect, estimate, map, start, train

app = typer.Typer(
    help="Aerial surveys: train a detector, detect, evaluate, audit labels, map and estimate.",
    no_args_is_help=True,
)
for commands in (start, train, detect, map, estimate, annotations):
    app.add_typer(commands.app)
