"""The options, and the ways of printing, that several survey commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from wildsift.cli.console import warn
from wildsift.survey.detector.card import MIN_SCORE

Option = typer.Option
Images = Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder of frames or chips.")]
Labels = Annotated[
    Path, Option(metavar="PATH", help="COCO, YOLO, VOC, CVAT, Label Studio or CSV annotations.")
]
ModelOut = Annotated[Path, Option(metavar="MODEL", help="The model file to write.")]
NewPath = Annotated[Path, Option(metavar="PATH", help="Where to write; it must not exist yet.")]
Format = Annotated[str, Option("--format", metavar="NAME", help="cvat, coco, yolo, voc or csv.")]
ClassFile = Annotated[
    str | None,
    Option(
        metavar="FILE", help="A table that merges, renames, drops and groups classes; or aiaia."
    ),
]
UnlistedEmpty = Annotated[
    bool, Option("--unlisted-empty", help="Take images without annotations to hold no animal.")
]
Confidence = Annotated[
    float | None, Option(min=MIN_SCORE, max=1, help="The least score. [default: the model's own]")
]
AnimalPx = Annotated[
    float, Option(min=4, max=1000, help="The length in pixels of an animal marked by a point.")
]
Steps = Annotated[int | None, Option(min=1, help="Training steps. [default: by the animal count]")]
Recall = Annotated[
    float, Option(min=0.5, max=1, help="The share of occupied chips that the filter must keep.")
]
FlightLog = Annotated[
    Path | None, Option(metavar="CSV", help="Camera positions and angles, by file or by time.")
]
ClockOffset = Annotated[
    float,
    Option(metavar="SECONDS", min=-1e9, max=1e9, help="The log's clock minus the camera's."),
]


def warn_of(notes: Iterable[str]) -> None:
    warn(f"Note: {note}" for note in notes)


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
