"""`wildsift survey estimate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, JsonOption, ProjectOption
from wildsift.cli.next_step import say_next
from wildsift.cli.survey.options import Option, warn_of
from wildsift.cli.tables import print_json, print_table

app = typer.Typer()


@app.command()
def estimate(
    area: Annotated[
        Path | None, Option(metavar="GEOJSON", help="The survey's boundary, or its strata.")
    ] = None,
    units: Annotated[
        Path | None, Option(metavar="FILE", help="A sheet of counts and areas, instead of frames.")
    ] = None,
    project: ProjectOption = DEFAULT_PROJECT,
    as_json: JsonOption = False,
) -> None:
    """Estimate the density and total of each class and stratum, by Jolly's second method.

    Example: wildsift survey estimate --area strata.geojson
    """
    from wildsift.survey.estimate.job import ESTIMATE_FILE, TRANSECTS_FILE, estimate_survey

    result = estimate_survey(project, area=area, units=units)
    if as_json:
        print_json(asdict(result))
    else:
        header = "class", "stratum", "units", "sampled", "counted", "total", "SE", "95% interval"
        rows = [
            (
                name,
                stratum,
                each.units,
                f"{_short(100 * each.sampled_area / each.area)}%",
                *map(_short, (each.counted, each.total, each.standard_error)),
                "none" if each.low is None else f"{_short(each.low)} to {_short(each.high)}",
                _short(each.density),
            )
            for name, stratum, each in result.rows()
        ]
        print_table((*header, "per km2" if area else "density"), rows)
        if result.corrections:
            factors = ", ".join(f"{name} x {by:.2f}" for name, by in result.corrections.items())
            typer.echo(f"Corrected by {result.sampled_chips:,} chips checked at random: {factors}.")
        if area:
            typer.echo(f"See {project / ESTIMATE_FILE} and {project / TRANSECTS_FILE}.")
    warn_of(result.notes)
    if area and not as_json:
        say_next(project)


def _short(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
