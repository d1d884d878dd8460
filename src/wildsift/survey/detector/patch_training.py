"""From a few labelled animals to a detector: a linear head on frozen features, with no PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any
from zlib import crc32

import numpy as np

from wildsift.errors import SourceError
from wildsift.evaluate import boxes as evaluation
from wildsift.evaluate import overlap
from wildsift.media.header import hash_file
from wildsift.models.patch_describer import PATCH_PX, PatchDescriber
from wildsift.models.saved import SavedModel
from wildsift.parallel import ordered_map
from wildsift.progress import Progress
from wildsift.survey.detector import splits
from wildsift.survey.detector.card import HASH_CHARACTERS, MIN_SCORE, DetectorCard, SurveyUnit
from wildsift.survey.detector.examples import LabelledImage, class_sides_px
from wildsift.survey.detector.held_out import held_out_figures
from wildsift.survey.detector.patch_features import Features, scale_for
from wildsift.survey.detector.patch_frames import Block, BlockReader, blocks_of, found_in, lesson_of
from wildsift.survey.detector.patch_head import THRESHOLD, Lesson, PatchHead, each_once, fit_head
from wildsift.survey.detector.search import pack
from wildsift.survey.frames import scaled


@dataclass(frozen=True)
class PatchBudget:
    """What bounds a training run, whatever the size of the survey."""

    patches: int = 400_000  # Fifteen frames of 20 megapixels: 150 MB, and a few minutes.
    unchecked_blocks: int = 16  # Of frames that nobody has looked at, to show other ground.
    turned_views: int = 160  # Of all animals together. Each takes as long as 256 patches.
    views_an_animal: int = 8
    folds: int = 5


_BUDGET = PatchBudget()


@dataclass(frozen=True)
class _Read:
    block: Block
    features: Features
    lesson: Lesson


def train_patch_detector(
    card: DetectorCard,
    examples: Sequence[LabelledImage],
    unit: SurveyUnit,
    progress: Progress,
) -> tuple[SavedModel, list[str]]:
    """A detector that has learnt every example, and the damaged files that were left out.

    Its card's figures come from heads that each had some flights or frames held out.
    """
    sides_px = class_sides_px(overlap.joined([example.boxes for example in examples]))
    scale = scale_for(min(sides_px.values()))
    card = replace(card, scale=scale, threshold=THRESHOLD, widening=1.0)
    sides_px = {name: side * scale for name, side in sides_px.items()}
    describer = PatchDescriber()
    read, damaged = _read(examples, scale, BlockReader(describer, ordered_map), progress)
    head = fit_head([each.lesson for parts in read.values() for each in parts], sides_px)
    if head is None and damaged:
        raise SourceError("Every image with animals to learn from is damaged; copy them again.")
    if head is None:
        raise SourceError("The images show no ground beside the animals; add some --negatives.")
    frames = [examples[number] for number in read]
    hashes = [
        (frame.content_hash or hash_file(frame.path))[:HASH_CHARACTERS]
        for frame in frames
        if frame.is_labelled
    ]
    figures = _cross_validated(card, frames, list(read.values()), sides_px, unit, progress)
    card = replace(card, trained_on=hashes, validation=figures | {"by": unit.value})
    model = pack(card, vars(head))
    return replace(model, card=model.card | {"inputs": {"patches": vars(describer)}}), damaged


def _chosen(examples: Sequence[LabelledImage], scale: float) -> dict[int, list[Block]]:
    """By example, every block with an animal, and then known ground as far as the budget goes."""
    with_animals, known, unchecked = [], [], []
    for number, example in enumerate(examples):
        for block in blocks_of(example.path, example.size_wh, scale):
            if block.holds(example.boxes.xyxy_px).any():
                with_animals.append((number, block))
            elif example.known_xyxy is None or overlap.iou(example.known_xyxy, block.core_px).any():
                known.append((number, block))
            else:
                unchecked.append((number, block))
    random = np.random.default_rng(0)
    known = [known[row] for row in random.permutation(len(known))]
    known.sort(key=lambda entry: not examples[entry[0]].is_corrected)
    ordered = with_animals + known
    patches = np.cumsum([prod(block.size_wh) / PATCH_PX**2 for _, block in ordered])
    wanted = ordered[: max(int(np.searchsorted(patches, _BUDGET.patches)), len(with_animals))]
    wanted += [unchecked[row] for row in random.permutation(len(unchecked))][
        : _BUDGET.unchecked_blocks
    ]
    chosen = defaultdict(list)
    for number, block in sorted(wanted, key=lambda entry: entry[0]):
        chosen[number].append(block)
    return chosen


def _read(
    examples: Sequence[LabelledImage], scale: float, reader: BlockReader, progress: Progress
) -> tuple[dict[int, list[_Read]], list[str]]:
    animal_count = sum(len(example.boxes) for example in examples)
    views = min(_BUDGET.turned_views // animal_count, _BUDGET.views_an_animal)
    chosen = _chosen(examples, scale)
    read, damaged = {}, []
    for done, (number, blocks) in enumerate(chosen.items(), 1):
        example = examples[number]
        try:
            read[number] = [_read_block(example, block, reader, views) for block in blocks]
        except (SourceError, OSError):
            damaged.append(example.file)
        progress("Reading", done, len(chosen))
    return read, damaged


def _read_block(example: LabelledImage, block: Block, reader: BlockReader, views: int) -> _Read:
    _, features = reader.read(block)
    lesson = lesson_of(block, features, example)
    if views:
        turned = [
            reader.turned_views(block, xy_px, views, np.random.default_rng(crc32(xy_px.tobytes())))
            for xy_px in overlap.centres(example.boxes.xyxy_px[block.holds(example.boxes.xyxy_px)])
        ]
        lesson = replace(
            lesson,
            animals=np.concatenate([lesson.animals, *turned]),
            labels=np.concatenate([lesson.labels, lesson.labels.repeat(views)]),
        )
    return _Read(block, features, lesson)


def _cross_validated(
    card: DetectorCard,
    frames: Sequence[LabelledImage],
    read: Sequence[list[_Read]],
    sides_px: dict[str, float],
    unit: SurveyUnit,
    progress: Progress,
) -> dict[str, Any]:
    """Figures at the card's threshold, on the ground that is known; none from a single frame."""
    rows = [row for row, frame in enumerate(frames) if frame.is_labelled]
    folds = np.full(len(frames), -1)
    folds[rows] = splits.folds([frames[row].file for row in rows], _BUDGET.folds, unit)
    dealt = list(zip(frames, read, folds.tolist(), strict=True))
    fold_count, scenes = int(folds.max()) + 1, []
    for held in range(fold_count):
        lessons = [each.lesson for _, parts, fold in dealt if fold != held for each in parts]
        if head := fit_head(lessons, sides_px):
            scenes += [
                _scene(card, head, frame, parts) for frame, parts, fold in dealt if fold == held
            ]
        progress("Validating", held + 1, fold_count)
    if not any(len(scene.truth) for scene in scenes):
        return {}
    return held_out_figures(scenes, card.threshold, card.animal_px)


def _scene(
    card: DetectorCard, head: PatchHead, frame: LabelledImage, read: list[_Read]
) -> evaluation.Scene:
    parts = [found_in(each.block, each.features, head, card.classes, MIN_SCORE) for each in read]
    found = scaled(each_once(overlap.joined(parts)), np.array(1 / card.scale))
    return evaluation.Scene(
        found[frame.is_known(overlap.centres(found.xyxy_px))],
        frame.boxes[frame.is_known(overlap.centres(frame.boxes.xyxy_px))],
        frame.crowds,
    )
