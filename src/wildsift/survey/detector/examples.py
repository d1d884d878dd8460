"""Labelled frames made ready to learn from: sound boxes, and the scale at which to look."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wildsift.errors import FormatError
from wildsift.evaluate import audit, overlap
from wildsift.formats.annotations.shapes import Annotated
from wildsift.media.header import hash_file
from wildsift.parallel import ordered_map
from wildsift.progress import counted
from wildsift.records import Boxes, Floats, Pixels
from wildsift.survey.detector.card import Architecture, DetectorCard
from wildsift.survey.frames import frames_at_once, read_frame, scale_of, scaled

Result = TypeVar("Result")

ANIMAL_PX_TO_NETWORK = 32.0  # Eight cells across: enough to tell a pup from its mother.
MIN_OUTLINE_CORNERS = 8  # A turned rectangle that an image's edge cuts has fewer.
# A JPEG decoder shrinks by eighths at no extra cost. The last scale is for tiny animals only.
SCALES = np.array([1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 1, 2])
MIN_ANIMAL_PX_TO_NETWORK = 12.0  # Frames are enlarged, at four times the cost, only below this.
MAX_ANIMAL_PX_TO_NETWORK = 192.0  # Three quarters of the largest training crop.
MAX_STRAY_SHARE = 0.1  # More points than this among a class's boxes were meant.
FEWEST_TELLING = 3  # Fewer points among boxes may be slips, and so may fewer boxes among points.
REVIEW_ORIGIN = "review"


@dataclass(frozen=True)
class LabelledImage:
    """One frame to learn from. Its `boxes` all have area; `crowds` are hidden from training.

    With `known_xyxy`, it may hold further animals outside those windows. `content_hash` is that of
    the project's frame which it is, or was cut from.
    """

    path: Path
    file: str
    size_wh: tuple[int, int]
    boxes: Boxes
    crowds: Boxes
    known_xyxy: Floats | None = None
    content_hash: str | None = None
    is_corrected: bool = False  # Given to mend a detector's errors, so learnt before any other.

    @property
    def is_labelled(self) -> bool:
        return self.known_xyxy is None or bool(len(self.known_xyxy) or len(self.boxes))

    def is_known(self, points_xy: Floats) -> NDArray[np.bool_]:
        """For each point, whether an animal there would be among the `boxes`."""
        if self.known_xyxy is None:
            return np.ones(len(points_xy), bool)
        return is_within(points_xy, self.known_xyxy)


@dataclass(frozen=True)
class Loaded:
    """An example's pixels and boxes at the network's scale."""

    pixels: Pixels
    boxes: Boxes
    content_hash: str


def is_within(points_xy: Floats, windows_xyxy: Floats) -> NDArray[np.bool_]:
    """For each point, whether any of the windows holds it."""
    points = points_xy[:, None]
    return np.any(np.all((points >= windows_xyxy[:, :2]) & (points < windows_xyxy[:, 2:]), 2), 1)


def point_classes(images: Sequence[Annotated]) -> list[str]:
    """The classes in which a point marks an animal. In the others, it is a stray click.

    Review stores no stray clicks, and its boxes cast no doubt on the annotations' points.
    """
    annotated, points, clicked = Counter[str](), Counter[str](), set()
    for image in images:
        for shape, is_point in zip(
            image.singles, overlap.is_point(image.boxes.xyxy_px), strict=True
        ):
            if shape.origin != REVIEW_ORIGIN:
                annotated[shape.label] += 1
                points[shape.label] += int(is_point)
            elif is_point:
                clicked.add(shape.label)
    meant = {
        name
        for name, count in points.items()
        if 2 * count > annotated[name]
        or (count >= FEWEST_TELLING and count > MAX_STRAY_SHARE * annotated[name])
    }
    return sorted(meant | clicked)


def point_sides_px(
    marks: Boxes, animal_px: float, fewest: int = FEWEST_TELLING
) -> dict[str, float]:
    """For each class, the side of an animal marked by a point: that of its boxes, if it has any."""
    boxes = marks[overlap.areas(marks.xyxy_px) > 0]
    usual = class_sides_px(boxes)
    return {
        name: usual[name] if np.sum(boxes.labels == name) >= fewest else animal_px
        for name in np.unique(marks.labels).tolist()
    }


def grown(marks: Boxes, sides_px: Mapping[str, float]) -> Boxes:
    """The same marks, with each point grown into a square of its class's side."""
    sides = np.array([sides_px[name] for name in marks.labels.tolist()], np.float32)
    return overlap.squares_around_points(marks, sides[:, None])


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
        boxes = overlap.clipped(sound, image.known_size_wh)
        examples.append(
            LabelledImage(root / image.file, image.file, image.known_size_wh, boxes, image.crowds)
        )
    marks = overlap.joined([example.boxes for example in examples])
    if not len(marks):
        raise FormatError("The annotations mark no animal to learn from; check them and --classes.")
    point_sides = point_sides_px(marks, animal_px)
    examples = [replace(each, boxes=grown(each.boxes, point_sides)) for each in examples]
    boxes = grown(marks, point_sides)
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
        from_points=all(
            2 * overlap.is_point(marks.xyxy_px[marks.labels == name]).mean() > 1 for name in classes
        ),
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
        still = read_frame(example.path, scale)
        if still.pixels is None or still.problem:
            return None
        factor = scale_of(still)
        for left, top, right, bottom in (example.crowds.xyxy_px * factor).clip(0).astype(int):
            still.pixels[top:bottom, left:right] = 0
        content_hash = example.content_hash or hash_file(example.path)
        return work(example, Loaded(still.pixels, scaled(example.boxes, factor), content_hash))

    return ordered_map(load, examples, frames_at_once((each.size_wh for each in examples), scale))
