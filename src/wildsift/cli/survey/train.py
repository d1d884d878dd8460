"""Train a survey detector or a chip classifier."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wildsift.cli.console import progress_bar
from wildsift.cli.next_step import say, say_next
from wildsift.cli.survey.options import (
    ClassFile,
    ModelOut,
    Option,
    Recall,
    Steps,
    UnlistedEmpty,
    warn_of,
)
from wildsift.survey.detector.card import CHIP_RECALL, Architecture, SurveyUnit

if TYPE_CHECKING:
    from wildsift.survey.detector.chip_filter import ChipCard

app = typer.Typer()


@app.command()
def train(
    out: ModelOut,
    images: Annotated[
        Path | None, typer.Argument(metavar="[IMAGES]", help="A folder of frames or chips.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="PATH", help="COCO, YOLO, VOC, CVAT, Label Studio or CSV annotations."),
    ] = None,
    classes: ClassFile = None,
    group: Annotated[str | None, Option(metavar="NAME", help="Learn only this group.")] = None,
    negatives: Annotated[
        Path | None, Option(metavar="DIR", help="More images, known to hold no animal.")
    ] = None,
    unlisted_empty: UnlistedEmpty = False,
    architecture: Annotated[
        Architecture | None,
        Option(help="faster-rcnn wants a GPU. [default: patches under 100 animals, else centres]"),
    ] = None,
    validate_by: Annotated[
        SurveyUnit | None,
        Option(help="What to hold out. [default: flights, if they can be spared]"),
    ] = None,
    animal_px: Annotated[
        float | None,
        Option(min=4, max=1000, help="The length of an animal marked by a point. [default: 48]"),
    ] = None,
    steps: Steps = None,
    chip_recall: Recall = CHIP_RECALL,
    corrections: Annotated[
        Path | None, Option(metavar="PROJECT", help="Learn what was checked in its review.")
    ] = None,
    tight: Annotated[
        bool, Option("--tight", help="From outlines, draw boxes with no margin.")
    ] = False,
) -> None:
    """Train a detector from boxes or points, from a review's corrections, or from both.

    Example: wildsift survey train frames --labels boxes.json --out herds.model
    """
    from wildsift.survey.train import SurveyTraining, train_survey

    options = SurveyTraining(
        classes=classes,
        group=group,
        negatives=negatives,
        unlisted_empty=unlisted_empty,
        architecture=architecture,
        validate_by=validate_by,
        animal_px=animal_px,
        steps=steps,
        chip_recall=chip_recall,
        corrections=corrections,
        tight=tight,
    )
    with progress_bar() as progress:
        trained = train_survey(images, labels, out, options, progress)
    card = trained.card
    typer.echo(f"Saved {out}: {', '.join(card.classes)}; threshold {card.threshold:.2f}.")
    if card.widening > 1:
        typer.echo(f"Its boxes are widened by {card.widening - 1:.0%}, to leave a margin.")
    if "ap50" in card.validation:
        typer.echo(
            "Held out by {by}, {animals:,} animals in {images:,} images: AP50 {ap50:.3f}, "
            "precision {precision:.3f}, recall {recall:.3f}.".format(**card.validation)
        )
    if trained.chip_filter:
        _show_chip_filter(trained.chip_filter)
    warn_of(trained.notes)
    if corrections:
        say_next(corrections)
    elif images:
        words = "Search these frames, or another flight's in their place"
        say(words, "survey", "detect", images, "--model", out)


@app.command()
def train_chips(
    chips: Annotated[Path, typer.Argument(help="A folder that holds `occupied` and `empty`.")],
    out: ModelOut,
    chip_recall: Recall = CHIP_RECALL,
) -> None:
    """Train a chip classifier from sorted chips, with no boxes.

    Example: wildsift survey train-chips sorted --out chips.model
    """
    from wildsift.survey.train import train_chips

    with progress_bar() as progress:
        card = train_chips(chips, out, recall=chip_recall, progress=progress)
    typer.echo(f"Saved {out}.")
    _show_chip_filter(card)


def _show_chip_filter(card: "ChipCard") -> None:
    typer.echo(
        f"Chip filter, cross-validated by {card.validated_by}: F1 {card.f1:.3f}; keeps "
        f"{card.recall:.1%} of occupied chips and skips {card.empties_skipped:.1%} of empty ones. "
        f"That recall is {'' if card.trusted else 'not '}shown to suffice on unseen flights."
    )
