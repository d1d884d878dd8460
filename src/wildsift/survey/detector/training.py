"""From labelled frames to a detector's weights and threshold."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import prod
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import SourceError
from wildsift.evaluate import boxes as evaluation
from wildsift.evaluate import overlap
from wildsift.parallel import ordered_map
from wildsift.progress import Progress
from wildsift.survey.detector import tiling
from wildsift.survey.detector.card import HASH_CHARACTERS, MIN_SCORE, Architecture, DetectorCard
from wildsift.survey.detector.crops import Crops, Cutout, Site, sites_at
from wildsift.survey.detector.examples import LabelledImage, Loaded, each_loaded
from wildsift.survey.detector.fitting import fit
from wildsift.survey.detector.held_out import held_out_figures
from wildsift.survey.detector.search import Find, SurveyDetector, pack, plan_tiles, search
from wildsift.survey.frames import frames_at_once


@dataclass(frozen=True)
class TrainingBudget:
    """What bounds a training run, whatever the size of the survey."""

    steps_per_animal: float = 8.0  # At 3, seals' boxes fit worse: 0.1 less of COCO mAP.
    min_steps: int = 600  # The new layers need about this many, however few the animals.
    max_steps: int = 4000  # Five minutes on two recent cores, which leaves room for older ones.
    crop_px: tuple[int, int] = (128, 256)  # Four usual animals wide; more for large classes.
    background_sites: int = 4000  # About 150 MB of chips.
    held_out_chips: int = 160  # Validating on this many takes two seconds.
    # How much is searched for false alarms to train on. Each search then takes 4% of the run.
    mining_megapixels_a_step: float = 0.03
    min_hard_score: float = 0.15  # Half the usual threshold.
    hard_sites_per_megapixel: float = 20.0  # So that one odd frame does not take over.
    threshold_megapixels: float = 800.0  # A minute for choosing the threshold on whole frames.


_BUDGET = TrainingBudget()


@dataclass(frozen=True)
class TrainedDetector:
    card: DetectorCard
    weights: dict[str, NDArray[Any]]
    damaged: list[str]


@dataclass(frozen=True)
class _TrainingSet:
    """What is kept of the frames once they have been read."""

    crops: Crops
    held_out_chips: list[Cutout]
    trained_on: list[str]  # The start of each training frame's content hash.
    damaged: list[str]


def default_steps(animal_count: int) -> int:
    wanted = _BUDGET.steps_per_animal * animal_count
    return round(min(max(wanted, _BUDGET.min_steps), _BUDGET.max_steps))


def train_detector(
    card: DetectorCard,
    training: Sequence[LabelledImage],
    held_out: Sequence[LabelledImage],
    steps: int,
    progress: Progress,
) -> TrainedDetector:
    """Learn from `training`; stop early and choose the threshold on `held_out`, if there is any.

    The card's widening is kept unless another is clearly better there.
    """
    tight = replace(card, widening=1.0)
    crop_px = int(np.clip(tiling.on_grid(4 / 3 * card.largest_px * card.scale), *_BUDGET.crop_px))
    chip_px = 5 * crop_px // 2
    read = _read(card, training, held_out, crop_px, chip_px, progress)
    random = np.random.default_rng(0)

    def mine(find: Find) -> list[Site]:
        frames = _within(training, card, _BUDGET.mining_megapixels_a_step * steps, random)
        return _false_alarms(frames, find, tight, chip_px)

    fitted = fit(tight, read.crops, read.held_out_chips, mine, steps, progress)
    record = {"steps": steps, "kept_step": fitted.step, "ap50_by_step": fitted.history}
    card = replace(card, trained_on=read.trained_on, validation=record)
    if read.held_out_chips:
        frames = _within(held_out, card, _BUDGET.threshold_megapixels, random)
        card = _calibrated(card, SurveyDetector(pack(tight, fitted.weights)), frames, progress)
    return TrainedDetector(card, fitted.weights, read.damaged)


def _read(
    card: DetectorCard,
    training: Sequence[LabelledImage],
    held_out: Sequence[LabelledImage],
    crop_px: int,
    chip_px: int,
    progress: Progress,
) -> _TrainingSet:
    """Cut chips around every animal, and around random places for the background."""
    everything = [*training, *held_out]
    share = min(1.0, _BUDGET.background_sites * crop_px**2 / _working_pixels(everything, card))

    def cut(example: LabelledImage, frame: Loaded) -> tuple[list[Site], str]:
        """A site for each box, in order, then those of the background; and the frame's hash."""
        height, width = frame.pixels.shape[:2]
        count = int(np.clip(share * height * width / crop_px**2, 1, 200))
        random = np.random.default_rng(crc32(example.file.encode()))
        anywhere = random.uniform(0, (width, height), (count, 2)).astype(np.float32)
        points = np.concatenate([overlap.centres(frame.boxes.xyxy_px), anywhere])
        return sites_at(frame.pixels, frame.boxes, points, chip_px), frame.content_hash

    any_angle = card.architecture == Architecture.CENTRES  # Faster R-CNN needs every box exact.
    crops = Crops(crop_px, seed=0, any_angle=any_angle, points=card.from_points)
    hashes, damaged = [], []
    # By identity, because several sites may share one chip.
    occupied_chips: dict[int, Cutout] = {}
    empty_chips: dict[int, Cutout] = {}
    results = each_loaded(everything, card.scale, cut)
    for number, (example, result) in enumerate(zip(everything, results, strict=True)):
        progress("Reading", number + 1, len(everything))
        if result is None:
            damaged.append(example.file)
            continue
        sites, content_hash = result
        if number < len(training):
            for label, site in zip(example.boxes.labels.tolist(), sites, strict=False):
                crops.animals[label].append(site)
            crops.background += sites[len(example.boxes) :]
            hashes.append(content_hash[:HASH_CHARACTERS])
        else:
            for chip, _ in sites:
                chips = occupied_chips if len(chip.boxes) else empty_chips
                chips[id(chip)] = chip
    if not crops.animals:
        raise SourceError("Every image with animals to learn from is damaged; copy them again.")
    held_out_chips = _some(list(occupied_chips.values()), 3 * _BUDGET.held_out_chips // 4)
    held_out_chips += _some(list(empty_chips.values()), _BUDGET.held_out_chips // 4)
    return _TrainingSet(
        crops, held_out_chips, trained_on=list(dict.fromkeys(hashes)), damaged=damaged
    )


def _working_pixels(examples: Sequence[LabelledImage], card: DetectorCard) -> float:
    return sum(prod(example.size_wh) for example in examples) * card.scale**2


def _some(chips: list[Cutout], most: int) -> list[Cutout]:
    return [chips[row] for row in np.random.default_rng(0).permutation(len(chips))[:most]]


def _within(
    examples: Sequence[LabelledImage],
    card: DetectorCard,
    megapixels: float,
    random: np.random.Generator,
) -> list[LabelledImage]:
    """Random examples, at least one, that come to about `megapixels` at the network's scale."""
    shuffled = [examples[row] for row in random.permutation(len(examples))]
    totals = np.cumsum([_working_pixels([example], card) for example in shuffled])
    return shuffled[: np.searchsorted(totals, megapixels * 1e6) + 1]


def _false_alarms(
    examples: Sequence[LabelledImage], find: Find, card: DetectorCard, chip_px: int
) -> list[Site]:
    # PyTorch already spreads one frame over the cores, and on a GPU it plans anew for each thread.
    searcher = ThreadPoolExecutor(1)

    def work(example: LabelledImage, frame: Loaded) -> list[Site]:
        found = search(frame.pixels, plan_tiles(frame.pixels, card), find, card, searcher.map)
        clear = overlap.share_inside(found.xyxy_px, frame.boxes.xyxy_px).max(1, initial=0) < 0.2
        most = _BUDGET.hard_sites_per_megapixel * _working_pixels([example], card) / 1e6
        worst = found[clear & (found.scores >= _BUDGET.min_hard_score)][: max(round(most), 2)]
        return sites_at(frame.pixels, frame.boxes, overlap.centres(worst.xyxy_px), chip_px)

    with searcher:
        return [site for sites in each_loaded(examples, card.scale, work) for site in sites or []]


def _calibrated(
    card: DetectorCard,
    detector: SurveyDetector,
    examples: Sequence[LabelledImage],
    progress: Progress,
) -> DetectorCard:
    """Choose the widening and the threshold on whole frames, searched as `survey detect` will.

    They hold the false alarms that chips do not.
    """
    threads = frames_at_once((example.size_wh for example in examples), card.scale)
    sightings = ordered_map(lambda each: detector.detect_file(each.path), examples, threads)
    scenes, sizes_wh = [], []
    for done, (example, sighting) in enumerate(zip(examples, sightings, strict=True), 1):
        if not sighting.problem:
            scenes.append(evaluation.Scene(sighting.boxes, example.boxes, example.crowds))
            sizes_wh.append(example.size_wh)
        progress("Validating", done, len(examples))
    radius_px = card.animal_px if card.from_points else None
    if not card.from_points:
        card = replace(card, widening=evaluation.fit_widening(scenes, sizes_wh, card.widening))
        scenes = evaluation.widened(scenes, sizes_wh, card.widening)
    curve = evaluation.curve(evaluation.pair(scenes, radius_px))
    threshold = curve.best_confidence() if (curve.f1 > 0).any() else card.threshold
    figures = held_out_figures(scenes, threshold, radius_px)
    return replace(card, threshold=max(threshold, MIN_SCORE), validation=card.validation | figures)
