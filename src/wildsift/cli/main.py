"""The `wildsift` command. Commands import their work when called, so that help is instant."""

import gc
import io
import sys
import warnings

import typer

from wildsift.cli import (
    answers,
    audit,
    compare,
    evaluate,
    export,
    identify,
    import_,
    labels,
    models,
    queue,
    review,
    run,
    serve,
    shortcut,
    survey,
    train,
)
from wildsift.errors import WildsiftError, explained

OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, a season's rows are scanned over and over

app = typer.Typer(
    help="Sift camera-trap and aerial wildlife imagery on a laptop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (run, review, evaluate, compare, models, train, queue, audit):
    app.add_typer(commands.app)
app.add_typer(import_.app, name="import")
app.add_typer(labels.app, name="labels")
for commands in (identify, export, answers, serve, shortcut):
    app.add_typer(commands.app)
app.add_typer(survey.app, name="survey")


def main() -> None:
    """Run the command line, turning the user's mistakes into one sentence and status 2."""
    warnings.filterwarnings("ignore", module="PIL")  # what is wrong with a photo is in its result
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _write_any_text()
    try:
        app()
    except WildsiftError as error:
        _refuse(str(error))
    except (OSError, MemoryError) as error:
        _refuse(explained(error))


def _write_any_text() -> None:
    """Files and pipes get UTF-8, as Windows' code pages lack most languages' letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _refuse(message: str) -> None:
    typer.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    sys.exit(2)
