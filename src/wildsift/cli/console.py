"""Options and output that the commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from wildsift.cli.opening import listing_in_app
from wildsift.progress import Progress

TRUTH_HELP = "A CSV, TSV or xlsx sheet of file and label, or folders named by class."
PositiveOption = Annotated[
    str | None, typer.Option(metavar="NAMES", help="Your labels that count as a hit.")
]

DEFAULT_PROJECT = Path("wildsift-project")
ProjectOption = Annotated[
    Path, typer.Option(metavar="DIR", help="Where results are kept.", callback=listing_in_app)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]

LOG_EVERY_SECONDS = 30.0


def names(text: str | None) -> list[str]:
    """Split a comma-separated option."""
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def warn(lines: Iterable[str]) -> None:
    """Print notes on standard error, where they cannot spoil JSON."""
    for line in lines:
        typer.echo(line, err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show each stage's count, rate and time left on standard error, in a terminal or a log."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[rate]}"),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        refresh_per_second=2,
    )
    stages: dict[str, bars.Task] = {}
    logged_at = display.get_time()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal logged_at
        if stage not in stages:
            display.add_task(stage, total=total, completed=done, rate="")
            stages[stage] = display.tasks[-1]
        task = stages[stage]
        rate = f"{task.speed:,.1f}/s" if task.speed else ""
        display.update(task.id, completed=done, total=total, rate=rate)
        if not console.is_terminal and display.get_time() - logged_at > LOG_EVERY_SECONDS:
            console.print(display.make_tasks_table([task]))
            logged_at = display.get_time()

    with display:
        yield show


def option(flag: str, text: str, metavar: str | None = None) -> Any:
    """An option with its help, short enough to stand beside its parameter."""
    return typer.Option(flag, help=text, metavar=metavar)
