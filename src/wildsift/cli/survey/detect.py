"""Search aerial frames, and judge what was found."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import (
    DEFAULT_PROJECT,
    JsonOption,
    ProjectOption,
    SchedulerOption,
    progress_bar,
)
from wildsift.cli.next_step import say_next
from wildsift.cli.survey.options import (
    ClassFile,
    ClockOffset,
    Confidence,
    FlightLog,
    Images,
    Labels,
    Option,
    UnlistedEmpty,
    tally,
    warn_of,
)
from wildsift.cli.tables import print_json, print_table

if TYPE_CHECKING:
    from wildsift.survey.scores import Scores

app = typer.Typer()


@app.command()
def detect(
    images: Images,
    model: Annotated[
        list[Path], Option("--model", metavar="MODEL", help="A detector; repeat it for each group.")
    ],
    project: ProjectOption = DEFAULT_PROJECT,
    confidence: Confidence = None,
    use_filter: Annotated[
        bool | None,
        Option(
            "--filter/--no-filter",
            help="Skip empty-looking chips, which can lose animals. [default: no-filter]",
        ),
    ] = None,
    chip_model: Annotated[
        Path | None, Option(metavar="MODEL", help="Filter with this chip classifier instead.")
    ] = None,
    flight_log: FlightLog = None,
    clock_offset: ClockOffset = 0.0,
    scheduler: SchedulerOption = None,
) -> None:
    """Find and count animals in every frame. An interrupted run resumes.

    Example: wildsift survey detect flight-3 --model herds.model
    """
    from wildsift.survey.detect import detect_survey
    from wildsift.survey.outputs import DETECTIONS_FILE, REPORT_FILE

    with progress_bar() as progress:
        found = detect_survey(
            images,
            model,
            project,
            confidence=confidence,
            chip_filter=chip_model if chip_model and use_filter is not False else use_filter,
            flight_log=flight_log,
            clock_offset_seconds=clock_offset,
            scheduler=scheduler,
            progress=progress,
        )
    typer.echo(f"{found.frames:,} frames: {tally(found.counts)}.")
    typer.echo(f"See {project / REPORT_FILE} and {project / DETECTIONS_FILE}.")
    warn_of(found.notes)
    say_next(project)


@app.command()
def evaluate(
    truth: Labels,
    project: ProjectOption = DEFAULT_PROJECT,
    confidence: Confidence = None,
    classes: ClassFile = None,
    radius_px: Annotated[
        float | None,
        Option(min=1, help="Match centres this close. [default: for points, an animal's length]"),
    ] = None,
    unlisted_empty: UnlistedEmpty = False,
    as_json: JsonOption = False,
) -> None:
    """Compare the project's detections with annotations.

    Example: wildsift survey evaluate --truth flight-3.json
    """
    from wildsift.survey.evaluate import REPORT_FILE, evaluate_survey

    result = evaluate_survey(
        truth,
        project,
        confidence=confidence,
        classes=classes,
        radius_px=radius_px,
        unlisted_empty=unlisted_empty,
    )
    if as_json:
        document = asdict(result)
        print_json(document.pop("scores") | document)
    else:
        tables = {"class": result.scores, "merged": result.merged, "group": result.groups}
        for title, scores in tables.items():
            if scores:
                _show_scores(title, scores)
        typer.echo(f"See {project / REPORT_FILE}.")
    warn_of(result.notes)
    if not as_json:
        say_next(project)


def _show_scores(title: str, scores: "Scores") -> None:
    fields = "animals", "detections", "precision", "recall", "f1", "ap50", "coco_map", "count_error"
    rows = []
    for name, class_scores in [*scores.classes.items(), ("all", scores.overall)]:
        rows.append([name, *(getattr(class_scores, field) for field in fields)])
    print_table((title, *fields), rows)
    outcomes = {name.replace("_", " "): count for name, count in scores.outcomes.items()}
    typer.echo(f"{tally(outcomes)}; {scores.false_alarms_per_image:.2f} false alarms an image.\n")
