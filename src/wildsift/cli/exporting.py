"""`wildsift export` and `wildsift answers`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, names, progress_bar
from wildsift.cli.tables import print_table

app = typer.Typer()

_FORMATS = "csv, xlsx, megadetector, camtrap-dp, coco-ct, camtrapr, folders or patch-maps."


def _option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar)


@app.command()
def export(
    format: Annotated[str, _option("--format", _FORMATS, "FORMAT")],
    out: Annotated[Path, _option("--out", "A file; for camtrap-dp and folders, a folder.", "PATH")],
    project: ProjectOption = DEFAULT_PROJECT,
    link: Annotated[bool, _option("--link", "folders: link instead of copying.")] = False,
    preview: Annotated[bool, _option("--preview", "folders: count, and write nothing.")] = False,
    publish: Annotated[bool, _option("--publish", "Check for people; withhold them.")] = False,
    detector: Annotated[str | None, _option("--detector", "For --publish.", "NAME")] = None,
    sensitive: Annotated[
        str | None, _option("--sensitive", "Coarsen where these species were.", "NAMES")
    ] = None,
    coarsen: Annotated[
        float | None, _option("--coarsen", "The grid to round coordinates to.", "DEGREES")
    ] = None,
    title: Annotated[str | None, _option("--title", "camtrap-dp: the study's title.")] = None,
    contributor: Annotated[
        list[str] | None, _option("--contributor", "camtrap-dp: repeat for each.", "NAME")
    ] = None,
    sampling_design: Annotated[
        str | None, _option("--sampling-design", "camtrap-dp: such as targeted.", "DESIGN")
    ] = None,
    taxa: Annotated[
        Path | None, _option("--taxa", "camtrap-dp: a sheet of label and scientific name.", "FILE")
    ] = None,
    skip_undated: Annotated[
        bool, _option("--skip-undated", "Leave out files with no time, where one is needed.")
    ] = False,
) -> None:
    """Write results for other tools, or a sorted copy of the media.

    Example: wildsift export --format megadetector --out for_timelapse.json
    """
    from wildsift import project as api

    with progress_bar() as progress:
        done = api.export(
            format,
            out,
            project,
            publication=api.Publication(publish, detector, names(sensitive), coarsen),
            description=api.Description(title, contributor or (), sampling_design, taxa),
            skip_undated=skip_undated,
            link=link,
            preview=preview,
            progress=progress,
        )
    for name, count in sorted(done.counts.items()):
        typer.echo(f"{count:>9,}  {name}")
    typer.echo("\n".join([*done.notes, *[f"Wrote {done.out}"] * (not preview)]))


@app.command()
def answers(
    project: ProjectOption = DEFAULT_PROJECT,
    gap: Annotated[
        float | None, _option("--gap", "Between independent events.  [default: 30]", "MINUTES")
    ] = None,
    since: Annotated[
        str | None, _option("--since", "last-independent (the default) or last-record.", "RULE")
    ] = None,
    occasion_days: Annotated[
        int | None, _option("--occasion-days", "In detection histories.  [default: 7]", "N")
    ] = None,
) -> None:
    """Count independent events, effort, rates, activity and detection histories.

    Example: wildsift answers --gap 60 --occasion-days 5
    """
    from wildsift import project as api

    found = api.write_answers(project, gap_minutes=gap, since=since, occasion_days=occasion_days)
    print_table(
        ["species", "events", "stations", "per 100 trap-days"],
        [(r.species, r.events, r.stations, r.per_100_trap_days) for r in found.rates],
    )
    trap_days = sum(each.trap_days for each in found.effort)
    typer.echo(f"{trap_days:,.1f} trap-days at {len(found.effort):,} stations.")
    typer.echo("\n".join([*found.notes(), f"Tables: {project / 'answers'}"]))
