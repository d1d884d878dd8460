"""Train survey detectors and chip classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from wildsift.catalog import milestones
from wildsift.catalog.database import open_catalog
from wildsift.catalog.milestones import Milestone
from wildsift.errors import FormatError, SourceError, WildsiftError
from wildsift.evaluate.overlap import joined
from wildsift.extras import TRAIN
from wildsift.formats.annotations.shapes import Annotated, class_names
from wildsift.formats.classes import DROP, Classes, read_classes
from wildsift.models.saved import SavedModel, check_destination, save_model
from wildsift.names import class_key
from wildsift.progress import Progress, counted, silent
from wildsift.survey.detector import splits
from wildsift.survey.detector.card import (
    CHIP_RECALL,
    OUTLINE_WIDENING,
    POINT_ANIMAL_PX,
    Architecture,
    DetectorCard,
    SurveyUnit,
)
from wildsift.survey.detector.chip_filter import ChipCard, ChipFilter
from wildsift.survey.detector.chip_training import (
    chips_from_boxes,
    chips_from_folders,
    fit_chip_filter,
)
from wildsift.survey.detector.examples import (
    MAX_ANIMAL_PX_TO_NETWORK,
    LabelledImage,
    check_boxes,
    class_sides_px,
    prepare,
)
from wildsift.survey.detector.known_parts import known_parts
from wildsift.survey.detector.patch_training import train_patch_detector
from wildsift.survey.detector.search import card_of, pack
from wildsift.survey.frames import image_sizes
from wildsift.survey.labels.corrections import Corrected, with_corrections
from wildsift.survey.labels.labelled import Labelled, join_labels, renamed

FEW_HELD_OUT = 30  # With fewer animals, precision and recall are uncertain by over 0.1.
FEW_ANIMALS = 100  # From 60 seals, a network raises dozens of false alarms on other ground.


@dataclass(frozen=True)
class SurveyTraining:
    """The choices in training a detector. The defaults suit most surveys."""

    classes: Path | str | None = None  # A class file, or "aiaia".
    group: str | None = None  # Learn only this group's classes.
    negatives: Path | None = None  # A folder of further images that hold no animal.
    unlisted_empty: bool = False
    architecture: Architecture | None = None  # By default, by the number of animals.
    validate_by: SurveyUnit | None = None
    animal_px: float | None = None  # The length of an animal that is marked by a point.
    steps: int | None = None
    chip_recall: float = CHIP_RECALL
    corrections: Path | None = None  # A project in which boxes were checked in review.
    tight: bool = False  # Leave no margin, although the labels are outlines.


@dataclass(frozen=True)
class TrainedSurvey:
    card: DetectorCard
    chip_filter: ChipCard | None
    notes: list[str]


def train_survey(
    images: Path | None,
    labels: Path | None,
    out: Path,
    options: SurveyTraining | None = None,
    progress: Progress = silent,
) -> TrainedSurvey:
    """Train a detector on the annotated images in a folder, on a review's corrections, or on both.

    From few animals it is a linear head on frozen features, which needs no PyTorch. Otherwise it
    is a network, and a chip filter is saved with it.
    """
    options = options or SurveyTraining()
    check_destination(out)
    labelled, corrected = _gathered(images, labels, options)
    classes = read_classes(options.classes)
    if corrected and options.classes is None:
        groups = {class_key(k): v for card in corrected.cards for k, v in card.groups.items()}
        classes = replace(classes, groups=groups)
    if options.group:
        classes = _only_group(classes, class_names(labelled.images), options.group)
    annotated = renamed(labelled.images, classes)
    architecture, notes = _architecture(annotated, options)
    notes += [*labelled.notes, *check_boxes(annotated)]
    animal_px = options.animal_px or (corrected.animal_px if corrected else POINT_ANIMAL_PX)
    examples, card = prepare(labelled.root, annotated, architecture, animal_px)
    card = replace(
        card,
        groups={name: classes.group(name) for name in card.classes},
        becomes=classes.becomes,
        widening=OUTLINE_WIDENING if card.from_outlines and not options.tight else 1.0,
    )
    sides_px = class_sides_px(joined([example.boxes for example in examples]))
    huge = [name for name, side in sides_px.items() if side * card.scale > MAX_ANIMAL_PX_TO_NETWORK]
    notes += counted(huge, "Classes too large to learn well beside the smallest (see --group)")
    examples = corrected.marked(examples) if corrected else examples
    flights = {splits.flight(example.file) for example in examples if len(example.boxes)}
    if options.validate_by == SurveyUnit.FLIGHT and len(flights) < 2:
        raise FormatError("Only one flight has animals; put each flight in a folder of its own.")
    negatives = _negatives(options.negatives) if options.negatives else []

    if architecture == Architecture.PATCHES:
        examples += [*negatives, *(corrected.unchecked if corrected else [])]
        unit = options.validate_by or SurveyUnit.FRAME
        model, damaged = train_patch_detector(card, examples, unit, progress)
        notes += counted(damaged, "Damaged images, left out")
    else:
        model, network_notes = _train_network(card, examples, negatives, options, progress)
        notes += network_notes
    save_model(model, out)
    if options.corrections:
        with open_catalog(options.corrections) as catalog, catalog:
            milestones.note(catalog, Milestone.DETECTOR, out)
    card, chips = card_of(model), ChipFilter.within(model)
    if "animals" not in card.validation:
        notes.append("No frame could be held out, so the model and its threshold are unchecked.")
    elif card.validation["animals"] < FEW_HELD_OUT:
        notes.append("Few animals could be held out, so the threshold and these figures are rough.")
    return TrainedSurvey(card, chips.card if chips else None, notes)


def _gathered(
    images: Path | None, labels: Path | None, options: SurveyTraining
) -> tuple[Labelled, Corrected | None]:
    labelled = None
    if labels and not images:
        raise WildsiftError(f"Give the folder of the images that {labels} annotates.")
    if labels and images:
        sizes = image_sizes(images)
        labelled = join_labels(images, sizes, labels, unlisted_empty=options.unlisted_empty)
    if options.corrections:
        corrected = with_corrections(labelled, options.corrections)
        return corrected.labelled, corrected
    if labelled is None:
        raise WildsiftError(
            "Give --labels, or --corrections with the project in which you marked the animals."
        )
    return labelled, None


def _architecture(
    annotated: Sequence[Annotated], options: SurveyTraining
) -> tuple[Architecture, list[str]]:
    """The architecture to train, and a note if it was chosen here. Steps are a network's."""
    chosen = options.architecture or (Architecture.CENTRES if options.steps else None)
    if chosen is None:
        animal_count = sum(len(image.boxes) for image in annotated)
        if animal_count < FEW_ANIMALS:
            why = f"With fewer than {FEW_ANIMALS} animals"
        elif not TRAIN.is_installed():
            why = "Without the `train` extra"
        else:
            why = ""
        if why:
            return Architecture.PATCHES, [
                f"{why}, the detector is a patch detector, which is slower to search than "
                "`--architecture centres`, and finds where animals are but not their outlines."
            ]
    if chosen != Architecture.PATCHES:
        TRAIN.require("Training a survey detector, other than by --architecture patches,")
    return chosen or Architecture.CENTRES, []


def _known_parts(
    examples: Sequence[LabelledImage], folder: Path
) -> tuple[list[LabelledImage], list[str]]:
    parts, damaged = [], []
    for example in examples:
        try:
            parts += known_parts(example, folder)
        except SourceError:
            damaged.append(example.file)
    return parts, damaged


def _train_network(
    card: DetectorCard,
    examples: list[LabelledImage],
    negatives: list[LabelledImage],
    options: SurveyTraining,
    progress: Progress,
) -> tuple[SavedModel, list[str]]:
    """The network with its chip filter, and notes."""
    with TemporaryDirectory() as folder:
        examples, damaged = _known_parts(examples, Path(folder))
        held, unit = splits.hold_out(
            [example.file for example in examples],
            [example.boxes.labels.tolist() for example in examples],
            options.validate_by,
            [example.is_corrected for example in examples],
        )
        training = [*compress(examples, ~held), *negatives]
        held_out = list(compress(examples, held))

        # Importing PyTorch is slow, so it waits until the inputs have passed their checks.
        from wildsift.survey.detector.training import default_steps, train_detector

        steps = options.steps or default_steps(sum(len(example.boxes) for example in training))
        trained = train_detector(card, training, held_out, steps, progress)
        card = replace(trained.card, validation=trained.card.validation | {"by": unit.value})
        chips = fit_chip_filter(chips_from_boxes(examples, card, progress), options.chip_recall)
    unlearnt = [Path(example.file).name for example in held_out if example.is_corrected]
    return pack(card, trained.weights, chips), [
        *counted(damaged + trained.damaged, "Damaged images, left out"),
        *counted(unlearnt, "Checked chips held out to set the threshold, for want of other labels"),
    ]


def _only_group(classes: Classes, labels: list[str], group: str) -> Classes:
    groups = {label: classes.group(name) for label in labels if (name := classes.name(label))}
    if class_key(group) not in groups.values():
        known = ", ".join(sorted(set(groups.values())))
        raise FormatError(f"No class is in the group '{group}'; choose from {known}.")
    dropped = {class_key(label): DROP for label in groups if groups[label] != class_key(group)}
    return replace(classes, becomes=classes.becomes | dropped)


def _negatives(folder: Path) -> list[LabelledImage]:
    nothing = joined([])
    return [
        LabelledImage(folder / file, file, size_wh, nothing, nothing, is_corrected=True)
        for file, size_wh in image_sizes(folder).items()
        if size_wh
    ]


def train_chips(
    chips: Path, out: Path, *, recall: float = CHIP_RECALL, progress: Progress = silent
) -> ChipCard:
    """Train a chip classifier on the folders `occupied` and `empty` in `chips`, and save it."""
    check_destination(out)
    chip_filter = fit_chip_filter(chips_from_folders(chips, progress), recall)
    if chip_filter is None:
        raise FormatError(f"{chips} holds too few chips; give at least ten occupied and ten empty.")
    save_model(chip_filter.saved(), out)
    return chip_filter.card
