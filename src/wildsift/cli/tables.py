"""Plain tables and JSON on standard output."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import typer


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, never cut short. None is shown as undefined."""
    lines = [[_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        typer.echo("  ".join(cells).rstrip())


def with_interval(scores: dict[str, Any], metric: str) -> str:
    """A metric and, where it has one, its interval."""
    value, interval = scores[metric], scores["intervals"][metric]
    if value is None or interval is None:
        return _text(value)
    return f"{value:.3f} ({interval[0]:.2f} to {interval[1]:.2f})"


def _text(cell: object) -> str:
    if cell is None:
        return "undefined"
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)
