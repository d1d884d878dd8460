"""Labelled frames made ready to learn from: sound boxes, and the scale at which to look."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from wildsift.errors import FormatError
from wildsift.evaluate import audit, overlap
from wildsift.formats.annotations.shapes import Annotated
from wildsift.media.header import content_hash
from wildsift.parallel import ordered_map
from wildsift.progress import counted
from wildsift.records import Boxes, Pixels
from wildsift.survey.detector.card import Architecture, DetectorCard
from wildsift.survey.frames import decode_at, frames_at_once, scale_of, scaled

Result = TypeVar("Result")

ANIMAL_PX_TO_NETWORK = 32.0  # Eight cells across: enough to tell a pup from its mother.
MIN_OUTLINE_CORNERS = 8  # A turned rectangle that an image's edge cuts has fewer.
# A JPEG decoder shrinks by eighths at no extra cost. The last scale is for tiny animals only.
SCALES = np.array([1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 1, 2])
MIN_ANIMAL_PX_TO_NETWORK = 12.0  # Frames are enlarged, at four times the cost, only below this.
MAX_ANIMAL_PX_TO_NETWORK = 192.0  # Three quarters of the largest training crop.


@dataclass(frozen=True)
class LabelledImage:
    """One frame to learn from. Its `boxes` all have area; `crowds` are hidden from training."""

    path: Path
    file: str
    size_wh: tuple[int, int]
    boxes: Boxes
    crowds: Boxes


@dataclass(frozen=True)
class Loaded:
    """An example's pixels and boxes at the network's scale."""

    pixels: Pixels
    boxes: Boxes
    content_hash: str


def point_classes(images: Sequence[Annotated]) -> list[str]:
    """The classes that are mostly marked by points. In the others, a point is a stray click."""
    boxes = overlap.joined([image.boxes for image in images])
    points = Counter(boxes.labels[overlap.is_point(boxes.xyxy_px)].tolist())
    return [name for name, count in points.items() if 2 * count > np.sum(boxes.labels == name)]


def prepare(
    root: Path,
    images: Sequence[Annotated],
    architecture: Architecture,
    animal_px: float,
    px_to_network: float = ANIMAL_PX_TO_NETWORK,
) -> tuple[list[LabelledImage], DetectorCard]:
    """Examples without degenerate boxes, and a card for them. Points become squares."""
    pointed = point_classes(images)
    examples = []
    for image in images:
        faults = audit.degenerate(image.boxes, image.known_size_wh, pointed)
        sound = image.boxes[~np.isin(np.arange(len(image.boxes)), list(faults))]
        clipped = overlap.clipped(sound, image.known_size_wh)
        boxes = overlap.squares_around_points(clipped, animal_px)
        examples.append(
            LabelledImage(root / image.file, image.file, image.known_size_wh, boxes, image.crowds)
        )
    boxes = overlap.joined([example.boxes for example in examples])
    if not len(boxes):
        raise FormatError("The annotations mark no animal to learn from; check them and --classes.")
    classes = class_sides_px(boxes)
    longest_px = overlap.sides(boxes.xyxy_px).max(1)
    corners = [len(set(shape.outline)) for image in images for shape in image.singles]
    largest_px = max(float(np.quantile(longest_px[boxes.labels == name], 0.98)) for name in classes)
    card = DetectorCard(
        architecture=architecture,
        classes=list(classes),
        scale=_scale(list(classes.values()), px_to_network),
        animal_px=round(float(np.median(np.sqrt(overlap.areas(boxes.xyxy_px)))), 1),
        largest_px=largest_px,
        from_points=len(pointed) == len(classes),
        from_outlines=bool(np.median(corners) >= MIN_OUTLINE_CORNERS),
    )
    return examples, card


def _scale(class_sides_px: Sequence[float], px_to_network: float) -> float:
    """Suit the smallest class, giving way to the largest as far as the smallest can bear."""
    smallest, largest = min(class_sides_px), max(class_sides_px)
    if smallest < MIN_ANIMAL_PX_TO_NETWORK:
        return float(SCALES[-1])
    fitting = max(MAX_ANIMAL_PX_TO_NETWORK / largest, 1.5 * MIN_ANIMAL_PX_TO_NETWORK / smallest)
    ideal = min(px_to_network / smallest, fitting)
    return float(SCALES[np.abs(np.log(SCALES[:-1] / ideal)).argmin()])


def class_sides_px(boxes: Boxes) -> dict[str, float]:
    """The median side of each class, in order of name."""
    sides_px = np.sqrt(overlap.areas(boxes.xyxy_px))
    return {
        str(name): float(np.median(sides_px[boxes.labels == name]))
        for name in np.unique(boxes.labels)
    }


def check_boxes(images: Sequence[Annotated]) -> list[str]:
    """A note on the degenerate boxes."""
    pointed = point_classes(images)
    faults = [
        (image.singles[row].origin, reason)
        for image in images
        for row, reason in audit.degenerate(image.boxes, image.known_size_wh, pointed).items()
    ]
    return counted([origin for origin, _ in faults], "Degenerate boxes, left out")


def each_loaded(
    examples: Sequence[LabelledImage], scale: float, work: Callable[[LabelledImage, Loaded], Result]
) -> Iterator[Result | None]:
    """Do `work` on each example, in threads and in order. A damaged frame gives None."""

    def load(example: LabelledImage) -> Result | None:
        data = example.path.read_bytes()
        still = decode_at(data, scale)
        if still.pixels is None or still.problem:
            return None
        factor = scale_of(still)
        for left, top, right, bottom in (example.crowds.xyxy_px * factor).clip(0).astype(int):
            still.pixels[top:bottom, left:right] = 0
        return work(
            example, Loaded(still.pixels, scaled(example.boxes, factor), content_hash(data))
        )

    return ordered_map(load, examples, frames_at_once((each.size_wh for each in examples), scale))
