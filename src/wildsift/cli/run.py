"""`wildsift run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import (
    DEFAULT_PROJECT,
    ProjectOption,
    SchedulerOption,
    names,
    progress_bar,
    warn,
)
from wildsift.cli.next_step import say_next
from wildsift.errors import WildsiftError

if TYPE_CHECKING:
    from wildsift.project import RunSummary

app = typer.Typer()


@app.command()
def run(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="Photos and videos.  [default: the project's]"),
    ] = None,
    find: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME...]", help="What to rank first.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="A saved model, or a network's name."),
    ] = None,
    project: ProjectOption = DEFAULT_PROJECT,
    camera_level: Annotated[
        int | None,
        typer.Option(metavar="N", help="The first N folder levels name a camera; -1: automatic."),
    ] = None,
    event_gap: Annotated[
        float | None,
        typer.Option(metavar="MINUTES", help="A longer gap starts a new event.  [default: 5]"),
    ] = None,
    clock: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CAMERA=SHIFT",
            help="Correct a clock, as in ridge=+1y or ridge/IMG_0001.JPG=2024-03-01T10:30.",
        ),
    ] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Drop the records of a folder that was taken away."),
    ] = None,
    video_rate: Annotated[
        float | None,
        typer.Option(metavar="N", help="Frames to judge in each second of video.  [default: 2]"),
    ] = None,
    detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A second stage, which also flags people: megadetector."),
    ] = None,
    detect_all: Annotated[
        bool, typer.Option("--detect-all", help="Show the detector every frame.")
    ] = False,
    detector_px: Annotated[
        int | None, typer.Option(metavar="N", help="A Hugging Face detector's shorter side.")
    ] = None,
    species: Annotated[
        str | None,
        typer.Option(metavar="NAMES|FILE", help="The study's list of animals."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Stop after the cheap pass; a later run continues.")
    ] = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Name the animals, rank a species first and set the clear empties aside.

    Run it again to resume, to add cards or to find something else. The project remembers the
    folder and the options. To go back to the default, give none for --find, --model, --species or
    --detector.

    Example: wildsift run /cards --find lynx
    """
    from wildsift import project as api

    if (detect_all or detector_px) and not detector:
        raise WildsiftError("--detect-all and --detector-px need a detector; add --detector.")
    with progress_bar() as progress:
        summary = api.run(
            folder or _folder_of(project),
            None if find is None else names(find),
            model=model,
            project=project,
            camera_level=camera_level,
            event_gap_seconds=None if event_gap is None else 60 * event_gap,
            clock_shifts=dict(map(_camera_and_shift, clock or [])),
            forget=forget or (),
            frames_per_second=video_rate,
            detection=api.Detection(detector, detect_all, detector_px) if detector else None,
            species=_species(species),
            quick=quick,
            scheduler=scheduler,
            progress=progress,
        )
    _show(summary)
    say_next(project)


def _folder_of(project: Path) -> Path:
    from wildsift.catalog import files, settings
    from wildsift.catalog.database import is_project, open_catalog

    if is_project(project):
        with open_catalog(project) as catalog:
            if (root := files.root(catalog)) and not settings.LISTED_ONLY.get(catalog):
                return root
    raise WildsiftError(
        f"There is no project with photos in {project}; give their folder, as in"
        " `wildsift run /cards`, or another --project."
    )


def _species(text: str | None) -> Path | list[str] | None:
    if text is None:
        return None
    is_file = Path(text).suffix.lower() in (".txt", ".csv", ".tsv", ".xlsx")
    return Path(text) if is_file else names(text)


def _camera_and_shift(text: str) -> tuple[str, str]:
    camera, _, shift = text.rpartition("=")
    if not camera:
        raise WildsiftError(f"'{text}' names no camera; write --clock like ridge=+1y.")
    return camera, shift


def _show(summary: "RunSummary") -> None:
    warn(summary.notes)
    for entry in summary.skipped:
        if entry.unreadable:
            typer.echo(f"Warning: {entry.path}: {entry.reason}.", err=True)
    for camera, warning in summary.clock_warnings.items():
        typer.echo(f"Warning: the clock of {camera} may be wrong: {warning}.", err=True)
    verdicts, statuses = summary.verdicts, summary.statuses
    typer.echo(
        f"{sum(statuses.values()):,} files: {verdicts['occupied']:,} occupied, "
        f"{verdicts['unsure']:,} unsure, {verdicts['empty']:,} empty, "
        f"{statuses['duplicate']:,} duplicate ({statuses['damaged']:,} damaged, "
        f"{len(summary.skipped):,} others skipped).\n"
        f"{summary.events_to_review:,} of {summary.event_count:,} events to review."
    )
    for heading, words in summary.made_with.items():
        typer.echo(f"{heading}: {words}")
    if summary.find and summary.top:
        typer.echo(f"Most like {', '.join(summary.find)}:")
        for result in summary.top:
            typer.echo(f"  {result.target_score or 0:.2f}  {result.file}")
    typer.echo(f"Report:  {summary.report_html}\nResults: {summary.results_csv}")
