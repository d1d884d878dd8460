"""`wildsift export`."""

from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, names, option, progress_bar
from wildsift.cli.next_step import say_next

app = typer.Typer()

_FORMATS = (
    "csv, xlsx, labels, deployments, megadetector, camtrap-dp, coco-ct, camtrapr, secr, folders"
    " or patch-maps."
)


@app.command()
def export(
    format: Annotated[str, option("--format", _FORMATS, "FORMAT")],
    out: Annotated[Path, option("--out", "A folder for camtrap-dp, secr and folders.", "PATH")],
    project: ProjectOption = DEFAULT_PROJECT,
    link: Annotated[bool, option("--link", "folders: link instead of copying.")] = False,
    preview: Annotated[bool, option("--preview", "folders: count, and write nothing.")] = False,
    publish: Annotated[bool, option("--publish", "Check for people; withhold them.")] = False,
    detector: Annotated[str | None, option("--detector", "For --publish.", "NAME")] = None,
    sensitive: Annotated[
        str | None,
        option("--sensitive", "Coarsen where these species were, until `none`.", "NAMES"),
    ] = None,
    coarsen: Annotated[
        float | None, option("--coarsen", "The grid to round coordinates to.", "DEGREES")
    ] = None,
    title: Annotated[str | None, option("--title", "camtrap-dp: the study's title.")] = None,
    contributor: Annotated[
        list[str] | None, option("--contributor", "camtrap-dp: repeat for each.", "NAME")
    ] = None,
    sampling_design: Annotated[
        str | None, option("--sampling-design", "camtrap-dp: such as targeted.", "DESIGN")
    ] = None,
    taxa: Annotated[
        Path | None, option("--taxa", "camtrap-dp: a sheet of label and scientific name.", "FILE")
    ] = None,
    skip_undated: Annotated[
        bool, option("--skip-undated", "Leave out files with no time, where one is needed.")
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
    lines = done.notes if preview else [*done.notes, f"Wrote {done.out}"]
    typer.echo("\n".join(lines))
    if not preview:
        say_next(project)
