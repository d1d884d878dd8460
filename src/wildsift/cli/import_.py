"""`wildsift import`."""

from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, ProjectOption, names, progress_bar
from wildsift.cli.next_step import pasteable, say_next

app = typer.Typer(help="Bring outside data into a project.", no_args_is_help=True)

MAX_PROBLEMS = 200
_LABELS_HELP = (
    "A sheet of file and label; folders named by class; tagged photos; or COCO Camera Traps, "
    "Camtrap DP, Timelapse, Wildlife Insights or camtrapR."
)


@app.command()
def labels(
    path: Annotated[Path, typer.Argument(help=_LABELS_HELP)],
    project: ProjectOption = DEFAULT_PROJECT,
    tags: Annotated[
        str | None,
        typer.Option(
            metavar="GROUP", help="Read the tags below GROUP, or `keywords`.  [default: Species]"
        ),
    ] = None,
    folders: Annotated[
        bool, typer.Option("--folders", help="The subfolders are classes, whatever they look like.")
    ] = False,
    observer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose labels they are, where rows do not say."),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Say what would change, and change nothing.")
    ] = False,
) -> None:
    """Store your labels in a project.

    Example: wildsift import labels sheet.xlsx
    """
    from wildsift.project import import_labels

    with progress_bar() as progress:
        matching = import_labels(
            path,
            project,
            progress,
            tag_group=tags,
            observer=observer,
            preview=preview,
            folders=folders,
        )
    for line in matching.problems(MAX_PROBLEMS) + matching.notes:
        typer.echo(line)
    typer.echo(
        f"{'Would import' if preview else 'Imported'} {len(matching.labels):,} labels for "
        f"{len(matching.by_file()):,} files. Left out: {len(matching.unmatched):,} unmatched and "
        f"{len(matching.ambiguous):,} ambiguous."
    )
    typer.echo(
        f"Files: {matching.added:,} added, {matching.replaced:,} replaced, "
        f"{matching.unchanged:,} unchanged."
    )
    if matching.outdated:
        typer.echo(f"{matching.outdated:,} files keep the later labels that the project has.")
    if matching.conflicts:
        typer.echo(
            f"Observers disagree on {matching.conflicts:,} files, which keep both labels; "
            f"`{pasteable('labels', 'conflicts', project=project)}` lists them."
        )
    if preview:
        typer.echo("This was a preview; nothing was changed.")
        return
    if matching.change:
        undoing = pasteable("labels", "undo", str(matching.change), project=project)
        typer.echo(f"To take it back: {undoing}")
    say_next(project)


@app.command()
def results(
    path: Annotated[
        Path, typer.Argument(help="MegaDetector's or SpeciesNet's JSON, or DeepFaune's CSV.")
    ],
    project: ProjectOption = DEFAULT_PROJECT,
    find: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME...]", help="Its classes to rank first.")
    ] = None,
) -> None:
    """Use another model's results as the project's.

    Example: wildsift import results md_output.json
    """
    from wildsift.project import import_results

    imported = import_results(path, project, names(find))
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in imported.counts.most_common())
    typer.echo("\n".join([*imported.notes, f"Imported from {imported.format}: {counts}."]))
    say_next(project)


@app.command()
def deployments(
    path: Annotated[
        Path, typer.Argument(help="A sheet of cameras, Camtrap DP or a Wildlife Insights download.")
    ],
    project: ProjectOption = DEFAULT_PROJECT,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For rows without one, as in Europe/Zagreb.")
    ] = None,
    crs: Annotated[
        str | None,
        typer.Option("--crs", metavar="GRID", help="Of eastings and northings: 33T or EPSG:32633."),
    ] = None,
) -> None:
    """Store where and when cameras stood, and correct their clocks.

    The columns are camera, station, latitude, longitude, start, end, time zone and clock shift;
    only the first is needed, and others are kept as covariates. To start from a sheet that is
    filled in from the files, export the format deployments.

    Example: wildsift import deployments cameras.xlsx
    """
    from wildsift.project import import_deployments

    imported = import_deployments(path, project, time_zone, crs)
    counts = f"{imported.counts.total():,} deployments at {len(imported.counts):,} stations"
    typer.echo("\n".join([*imported.notes, f"Imported {counts}."]))
    say_next(project)
