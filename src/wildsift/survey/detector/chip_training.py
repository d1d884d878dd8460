"""Train the chip classifier, and measure how many occupied chips its threshold would lose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import FormatError
from wildsift.evaluate import overlap
from wildsift.evaluate.metrics import Counts
from wildsift.media.stills import decode_still
from wildsift.models.logistic import regression
from wildsift.names import class_name
from wildsift.parallel import ordered_map
from wildsift.progress import Progress
from wildsift.records import EMPTY_LABEL, Floats
from wildsift.survey.detector import splits
from wildsift.survey.detector.card import DetectorCard, SurveyUnit
from wildsift.survey.detector.chip_filter import (
    ChipCard,
    ChipFilter,
    ChipNetwork,
    describe,
    feature_engine,
    probability,
)
from wildsift.survey.detector.examples import LabelledImage, Loaded, each_loaded
from wildsift.survey.frames import image_sizes


@dataclass(frozen=True)
class ChipRules:
    """How the chip classifier is trained and when it is believed."""

    folds: int = 5
    inverse_penalty: float = 0.01  # F1 on the savanna tiles is flat from 0.003 to 0.03.
    min_chips: int = 5  # Of each kind, in every fold's training part.
    min_occupied_to_trust: int = 100  # Fewer cannot tell a recall of 0.98 from one of 0.95.
    max_input_px: int = 256  # The backbone was trained near this size.
    chip_px_to_network: int = 192  # Six usual animals wide.
    input_px_from_boxes: int = 96  # Half the detector's scale, or filtering would cost more.
    chips_of_each_kind: int = 1500  # Cut from labelled frames: a probe gains little from more.


_RULES = ChipRules()


@dataclass(frozen=True)
class Chips:
    """Each chip's features, whether it is occupied, and the path that tells its flight."""

    features: Floats
    occupied: NDArray[np.bool_]
    files: list[str]
    chip_px: int
    input_px: int


def chips_from_folders(root: Path, progress: Progress) -> Chips:
    """Chips in a folder named `empty` are empty, and those in any other folder are occupied."""
    sizes = {file: size for file, size in image_sizes(root).items() if size and "/" in file}
    kinds = {file: [class_name(name) for name in file.split("/")[:-1]] for file in sizes}
    if len({EMPTY_LABEL in folders for folders in kinds.values()}) < 2:
        raise FormatError(f"{root} needs chips in the folders `occupied` and `empty`; sort them.")
    chip_px = round(np.median([max(size) for size in sizes.values()]))
    input_px = min(chip_px, _RULES.max_input_px)
    feature_engine(input_px, ChipNetwork())

    def work(file: str) -> Floats | None:
        still = decode_still((root / file).read_bytes(), (input_px, input_px))
        if still.pixels is None or still.problem:
            return None
        return describe(still.pixels, np.array([(0, 0, *still.pixels.shape[1::-1])]), input_px)[0]

    features = {}
    for done, (file, row) in enumerate(zip(sizes, ordered_map(work, sizes), strict=True), 1):
        if row is not None:
            features[file] = row
        progress("Describing chips", done, len(sizes))
    # Whichever level the class folders are on, the other folders are flights.
    level = next(folders.index(EMPTY_LABEL) for folders in kinds.values() if EMPTY_LABEL in folders)
    parts = [file.split("/") for file in features]
    files = [str(PurePosixPath(*p[:-1][:level], *p[:-1][level + 1 :], p[-1])) for p in parts]
    occupied = np.array([EMPTY_LABEL not in kinds[file] for file in features])
    return Chips(np.array([*features.values()]), occupied, files, chip_px, input_px)


def chips_from_boxes(
    examples: Sequence[LabelledImage], card: DetectorCard, progress: Progress
) -> Chips:
    """Chips with an animal's centre anywhere in them, and chips that touch no animal."""
    side, input_px = _RULES.chip_px_to_network, _RULES.input_px_from_boxes
    feature_engine(input_px, ChipNetwork())
    per_animal = _RULES.chips_of_each_kind / sum(len(example.boxes) for example in examples)
    empties = int(np.ceil(_RULES.chips_of_each_kind / len(examples)))

    def work(example: LabelledImage, frame: Loaded) -> tuple[Floats, NDArray[np.bool_]] | None:
        random = np.random.default_rng(crc32(example.file.encode()))
        size_wh = np.array(frame.pixels.shape[1::-1])
        room = (size_wh - side).clip(0)

        def windows(starts: NDArray[np.float64]) -> Floats:
            starts = starts.clip(0, room)
            return np.hstack([starts, np.minimum(starts + side, size_wh)]).astype(np.float32)

        centres = overlap.centres(frame.boxes.xyxy_px).repeat(2, axis=0)
        centres = centres[random.random(len(centres)) < per_animal / 2]
        occupied = windows(centres - random.uniform(0, side, centres.shape))
        most = min(empties, int(np.ceil(size_wh.prod() / side**2)))
        empty = windows(random.uniform(0, room, (4 * most, 2)))
        empty = empty[~overlap.iou(empty, frame.boxes.xyxy_px).any(1)][:most]
        both = np.concatenate([occupied, empty])
        if not len(both):
            return None
        return describe(frame.pixels, both, input_px), np.arange(len(both)) < len(occupied)

    features, occupied, files = [], [], []
    results = each_loaded(examples, card.scale, work)
    for done, (example, result) in enumerate(zip(examples, results, strict=True), 1):
        if result:
            features += list(result[0])
            occupied += list(result[1])
            files += [example.file] * len(result[1])
        progress("Describing chips", done, len(examples))
    chip_px = round(side / card.scale)
    return Chips(np.array(features), np.array(occupied, bool), files, chip_px, input_px)


def fit_chip_filter(chips: Chips, recall: float) -> ChipFilter | None:
    """A filter meant to keep `recall` of occupied chips, or None if there are too few to tell.

    Each fold is judged by a probe and a threshold that both come from the other folds.
    """
    occupied = chips.occupied
    for unit in SurveyUnit:
        fold = splits.folds(chips.files, _RULES.folds, unit)
        rests = [fold != number for number in np.unique(fold)]
        kinds = [np.bincount(occupied[rest], minlength=2) for rest in rests]
        if kinds and np.min(kinds) >= _RULES.min_chips:
            break
    else:
        return None
    probes = [_probe(chips.features[rest], occupied[rest]) for rest in rests]
    scores = np.zeros(len(fold), np.float32)
    for rest, probe in zip(rests, probes, strict=True):
        scores[~rest] = probability(chips.features[~rest], probe)

    def threshold(rows: NDArray[np.bool_]) -> float:
        """Aim to lose half of what may be lost, as a new flight is harder than these."""
        return float(np.quantile(scores[rows], (1 - recall) / 2, method="lower"))

    passed = np.zeros(len(fold), bool)
    for rest in rests:
        passed[~rest] = scores[~rest] >= threshold(rest & occupied)
    shown = float(passed[occupied].mean())
    enough = occupied.sum() >= _RULES.min_occupied_to_trust
    card = ChipCard(
        chips.chip_px,
        chips.input_px,
        threshold(occupied),
        unit.value,
        int(occupied.sum()),
        int((~occupied).sum()),
        f1=float(Counts.of(occupied, scores >= 0.5).metric("f1")),
        recall=shown,
        empties_skipped=float(1 - passed[~occupied].mean()),
        trusted=bool(unit == SurveyUnit.FLIGHT and enough and shown >= recall),
    )
    return ChipFilter(card, np.mean(probes, axis=0))


def _probe(features: Floats, occupied: NDArray[np.bool_]) -> Floats:
    """A logistic regression's weights and bias, with the standardising folded into them."""
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    model = regression(_RULES.inverse_penalty, class_weight="balanced", max_iter=500)
    model.fit(scaler.transform(features), occupied)
    weights = model.coef_[0] / scaler.scale_
    return np.append(weights, model.intercept_[0] - weights @ scaler.mean_).astype(np.float32)
