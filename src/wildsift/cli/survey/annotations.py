"""Audit, prepare and convert the annotations of a survey."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import DEFAULT_PROJECT, JsonOption, ProjectOption, progress_bar
from wildsift.cli.next_step import say_next
from wildsift.cli.survey.options import (
    AnimalPx,
    ClassFile,
    Confidence,
    Format,
    Images,
    Labels,
    NewPath,
    Option,
    Steps,
    UnlistedEmpty,
    tally,
    warn_of,
)
from wildsift.cli.tables import print_json
from wildsift.survey.detector.card import POINT_ANIMAL_PX

app = typer.Typer()


@app.command()
def audit(
    images: Images,
    labels: Labels,
    project: ProjectOption = DEFAULT_PROJECT,
    classes: ClassFile = None,
    unlisted_empty: UnlistedEmpty = False,
    folds: Annotated[
        int, Option(min=0, max=10, help="Trainings for missing labels and crowds; 0 skips them.")
    ] = 2,
    steps: Steps = None,
    animal_px: AnimalPx = POINT_ANIMAL_PX,
    corrected: Annotated[
        Path | None, Option(metavar="PATH", help="Write a corrected copy of the labels here.")
    ] = None,
    min_severity: Annotated[
        float, Option(min=0, max=1, help="Correct only findings at least this severe.")
    ] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Find duplicate, missing, crowd and degenerate labels, and blurry images.

    Example: wildsift survey audit chips --labels boxes.json --corrected fixed.json
    """
    from wildsift.survey.audit import REPORT_FILE, audit_survey

    with progress_bar() as progress:
        result = audit_survey(
            images,
            labels,
            project,
            classes=classes,
            unlisted_empty=unlisted_empty,
            folds=folds,
            steps=steps,
            animal_px=animal_px,
            corrected=corrected,
            min_severity=min_severity,
            progress=progress,
        )
    if as_json:
        print_json(asdict(result) | {"findings": result.plain_findings()})
    else:
        typer.echo(f"{result.images:,} images: {tally(result.counts)}.")
        for merge in result.merges:
            advice = f"merging it into {merge.into}" if merge.into else "dropping it"
            typer.echo(f"{merge.name}: consider {advice}, as {merge.reason}.")
        also = f" and {corrected}" if corrected else ""
        typer.echo(f"See {project / REPORT_FILE}{also}.")
    warn_of(result.notes)
    if not as_json:
        say_next(project)


@app.command()
def chips(
    images: Images,
    model: Annotated[
        Path, Option("--model", metavar="MODEL", help="A chip classifier or detector.")
    ],
    out: NewPath,
) -> None:
    """Cut out the chips that are worth an annotator's time.

    Example: wildsift survey chips flight-3 --model chips.model --out to-label
    """
    from wildsift.survey.export import select_chips

    with progress_bar() as progress:
        saved, scored, notes = select_chips(images, model, out, progress)
    typer.echo(f"Saved {saved:,} of {scored:,} chips in {out}.")
    warn_of(notes)


@app.command()
def export(
    out: NewPath,
    format_name: Format = "cvat",
    project: ProjectOption = DEFAULT_PROJECT,
    confidence: Confidence = None,
) -> None:
    """Write the detections, as corrected in review, as annotations.

    Example: wildsift survey export --format cvat --out flight-3.xml
    """
    from wildsift.survey.export import export_survey

    warn_of(export_survey(project, out, format_name, confidence=confidence))
    typer.echo(f"Wrote {out}.")
    say_next(project)


@app.command()
def convert(
    images: Images, labels: Labels, format_name: Format, out: NewPath, classes: ClassFile = None
) -> None:
    """Write annotations in another format, or with other classes.

    Example: wildsift survey convert chips --labels cvat.xml --format coco --out boxes.json
    """
    from wildsift.survey.export import convert_annotations

    warn_of(convert_annotations(images, labels, out, format_name, classes=classes))
    typer.echo(f"Wrote {out}.")
