"""`wildsift survey map`."""

from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption
from wildsift.cli.next_step import say_next
from wildsift.cli.survey.options import ClassFile, ClockOffset, FlightLog, Option, tally, warn_of

app = typer.Typer()


@app.command("map")
def map_(
    project: ProjectOption = DEFAULT_PROJECT,
    classes: ClassFile = None,
    cell_m: Annotated[
        float | None, Option(min=1, max=1e6, help="A grid cell's side. [default: by the extent]")
    ] = None,
    flight_log: FlightLog = None,
    clock_offset: ClockOffset = 0.0,
    height_m: Annotated[
        float | None, Option(help="The height above the ground, for frames that have none.")
    ] = None,
) -> None:
    """Place detections on the ground, and measure how near wildlife is to livestock and people.

    Example: wildsift survey map --cell-m 500
    """
    from wildsift.survey.map import REPORT_FILE, map_survey

    mapped = map_survey(
        project,
        classes=classes,
        cell_m=cell_m,
        flight_log=flight_log,
        clock_offset_seconds=clock_offset,
        height_m=height_m,
    )
    typer.echo(
        f"{mapped.frames:,} frames: {tally(mapped.animals)}, "
        f"not counting {mapped.repeats:,} repeat sightings."
    )
    typer.echo(f"See {project / REPORT_FILE}, and the GeoJSON files beside it.")
    warn_of(mapped.notes)
    say_next(project)
