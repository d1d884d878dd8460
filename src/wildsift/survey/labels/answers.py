"""What a reviewer has said of a flight so far, as frames to learn from."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from sqlite3 import Row

from wildsift.catalog import changes, chips, files, surveys
from wildsift.catalog.database import Catalog
from wildsift.evaluate import overlap
from wildsift.records import Boxes
from wildsift.survey.detector.card import DetectorCard
from wildsift.survey.detector.examples import LabelledImage, grown, point_sides_px
from wildsift.survey.detector.patch_frames import Block
from wildsift.survey.labels.checks import Checks, marked_length_px


@dataclass(frozen=True)
class Answers:
    """As they stood at `position`. The defaults are for before anything has been read.

    `photos` has every readable frame below `root`, and `frames` those that she has touched, both by
    file id. `checked` has the file id and number of each chip that she has accepted.
    """

    position: changes.Position = field(default=changes.Position(-1, -1))
    root: Path = Path()
    photos: dict[int, Row] = field(default_factory=dict)
    frames: dict[int, LabelledImage] = field(default_factory=dict)
    checked: set[tuple[int, int]] = field(default_factory=set)
    animal_px: float = 0.0

    @classmethod
    def read(cls, catalog: Catalog) -> "Answers":
        position, root = changes.position(catalog), files.root(catalog) or Path()
        photos = {row["id"]: row for row in surveys.photos(catalog) if row["width_px"]}
        touched = chips.touched(catalog)
        checks = {
            file_id: Checks.of(catalog, row)
            for file_id, row in photos.items()
            if row["content_hash"] in touched
        }
        cards = [DetectorCard(**card) for card in surveys.active(catalog).values()]
        marks = overlap.joined([each.boxes for each in checks.values()])
        animal_px = marked_length_px(marks, cards)
        sides_px = point_sides_px(marks, animal_px, fewest=1)
        frames = {
            file_id: replace(
                unchecked_frame(root, photos[file_id]),
                boxes=grown(each.boxes, sides_px),
                known_xyxy=each.known_xyxy,
            )
            for file_id, each in checks.items()
        }
        checked = {(file_id, number) for file_id, each in checks.items() for number in each.chips}
        return cls(position, root, photos, frames, checked, animal_px)

    @property
    def boxes(self) -> Boxes:
        return overlap.joined([frame.boxes for frame in self.frames.values()])

    def frame(self, file_id: int) -> LabelledImage:
        return self.frames.get(file_id) or unchecked_frame(self.root, self.photos[file_id])

    def speak_of(self, file_id: int, block: Block) -> bool:
        """Whether she has checked any of a block's ground, or marked an animal in it."""
        if (frame := self.frames.get(file_id)) is None:
            return False
        known = frame.known_xyxy
        is_checked = known is None or overlap.iou(known, block.core_px).any()
        return bool(is_checked or block.holds(frame.boxes.xyxy_px).any())

    def version(self, file_id: int, block: Block) -> bytes:
        """Changes whenever what she has said of a block does."""
        frame = self.frame(file_id)
        known = block.core_px if frame.known_xyxy is None else frame.known_xyxy
        known = known[overlap.iou(known, block.core_px)[:, 0] > 0]
        near = frame.boxes[overlap.iou(frame.boxes.xyxy_px, block.core_px)[:, 0] > 0]
        return b" ".join([near.xyxy_px.tobytes(), " ".join(near.labels).encode(), known.tobytes()])


def unchecked_frame(root: Path, row: Row) -> LabelledImage:
    """A project's frame of which nothing is known. It is named by its whole path."""
    path, nothing = root / row["path"], overlap.joined([])
    size_wh = row["width_px"], row["height_px"]
    return LabelledImage(path, path.as_posix(), size_wh, nothing, nothing, nothing.xyxy_px)
