"""The `wildsift` command. Commands import their work when called, so that help is instant."""

import gc
import html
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
    opening,
    queue,
    review,
    run,
    serve,
    shortcut,
    survey,
    train,
)
from wildsift.errors import WildsiftError, explained
from wildsift.progress import stand_in_for_terminal

OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, a season's rows are scanned over and over

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(opening.open_app)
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
    refuse = _refuse_in_browser if sys.stderr is None else _refuse
    stand_in_for_terminal()
    try:
        app()
    except WildsiftError as error:
        refuse(str(error))
    except (OSError, MemoryError) as error:
        refuse(explained(error))


def _write_any_text() -> None:
    """Files and pipes get UTF-8, as Windows' code pages lack most languages' letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _refuse_in_browser(message: str) -> None:
    """An app that was started from a shortcut has nowhere else to say why it did not open."""
    from wildsift.web import owner

    if sys.argv[1:2] in ([], ["--project"], ["--port"]):
        owner.show(f"<h1>wildsift could not start</h1><p>{html.escape(message)}")
    sys.exit(2)


def _refuse(message: str) -> None:
    typer.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    sys.exit(2)
