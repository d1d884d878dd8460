"""Join what people marked and checked in review with a survey's annotations, for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from sqlite3 import Row

import numpy as np

from wildsift.catalog import chips, files, pictures, surveys
from wildsift.catalog.database import Catalog, open_catalog
from wildsift.errors import ProjectError, SourceError
from wildsift.evaluate import overlap
from wildsift.formats.annotations.shapes import Annotated, Shape, class_names
from wildsift.intake.edits import holds_picture
from wildsift.media.header import read_header
from wildsift.media.identity import read_hashes
from wildsift.names import class_key
from wildsift.progress import counted
from wildsift.records import Floats
from wildsift.survey.detector.card import DetectorCard
from wildsift.survey.detector.examples import REVIEW_ORIGIN, LabelledImage
from wildsift.survey.labels.answers import unchecked_frame
from wildsift.survey.labels.checks import Checks, marked_length_px
from wildsift.survey.labels.labelled import Labelled

# A drag of a few pixels is a click that slipped. The editor no longer stores one as a box.
SLIP_PX = 6


@dataclass(frozen=True)
class _Reviewed:
    """Only within `known_xyxy` are a frame's shapes all its animals; None stands for all of it."""

    content_hash: str
    known_xyxy: Floats | None


@dataclass(frozen=True)
class Corrected:
    """Annotations with the review's laid over them. Other frames are named by their whole path.

    `animal_px` is the length that review took for an animal marked by a point. `unchecked` has
    the project's frames of which nothing is known.
    """

    labelled: Labelled
    reviewed: dict[str, _Reviewed]
    unchecked: list[LabelledImage]
    animal_px: float
    cards: list[DetectorCard]

    def marked(self, examples: Sequence[LabelledImage]) -> list[LabelledImage]:
        """The examples made from `labelled`, each told what review knows of it."""
        return [
            replace(example, is_corrected=True, **vars(self.reviewed[example.file]))
            if example.file in self.reviewed
            else example
            for example in examples
        ]


def with_corrections(labelled: Labelled | None, project: Path) -> Corrected:
    """A person's animals replace the annotations in every checked chip, and join them elsewhere.

    Frames are recognised by their content. Of one that is not annotated, only the checked chips
    and the marked animals are known.
    """
    with open_catalog(project) as catalog:
        root = files.root(catalog) or Path()
        labelled = labelled or Labelled(root, [], "", [])
        cards = [DetectorCard(**card) for card in surveys.active(catalog).values()]
        # The annotations' spelling of a class comes last, so it is the one that stays.
        names = [*chips.marked_classes(catalog), *(name for c in cards for name in c.classes)]
        spellings = {class_key(name): name for name in [*names, *class_names(labelled.images)]}
        rows = [row for row in surveys.photos(catalog) if row["width_px"] and not row["problem"]]
        touched = chips.touched(catalog)
        frames = {
            row["content_hash"]: (row, Checks.of(catalog, row, spellings))
            for row in surveys.photos(catalog)
            if row["content_hash"] in touched
        }
        if not frames:
            raise ProjectError(
                f"{project} has no checked chips; check some with `wildsift review`."
            )
        keys = _picture_keys(catalog, labelled, [row for row, _ in frames.values()])

    images, reviewed, unread = [], {}, []
    for image in labelled.images:
        if (content := keys.get(image.file, "")) in frames:
            image = _overlaid(image, frames[content][1])
            reviewed[image.file] = _Reviewed(content, None)
        images.append(image)
    for content in [each for each in frames if each not in keys.values()]:
        row, checks = frames[content]
        if not _is_unchanged(project, root, row):
            unread.append(row["path"])
            continue
        file = (root / row["path"]).as_posix()
        images.append(Annotated(file, (row["width_px"], row["height_px"]), _shapes(checks)))
        reviewed[file] = _Reviewed(content, checks.known_xyxy)

    marked = overlap.joined([checks.boxes for _, checks in frames.values()])
    chip_count = sum(len(checks.chips) for _, checks in frames.values())
    slips = [
        row["path"]
        for row, checks in frames.values()
        for _ in range(len(checks.boxes) - len(_shapes(checks)))
    ]
    notes = [
        f"Chips checked in review: {chip_count:,}. Animals marked or accepted: {len(marked):,}.",
        *counted(unread, "Checked frames that have changed, left out"),
        *counted(slips, f"Boxes of under {SLIP_PX} pixels, left out as slips of the mouse"),
    ]
    return Corrected(
        labelled=replace(labelled, images=images, notes=labelled.notes + notes),
        reviewed=reviewed,
        unchecked=[unchecked_frame(root, row) for row in rows if row["content_hash"] not in frames],
        animal_px=marked_length_px(marked, cards),
        cards=cards,
    )


def _shapes(checks: Checks) -> list[Shape]:
    boxes = checks.boxes
    longest_px = overlap.sides(boxes.xyxy_px).max(1)
    boxes = boxes[(longest_px == 0) | (longest_px >= SLIP_PX)]
    rows = zip(boxes.labels.tolist(), boxes.xyxy_px.tolist(), strict=True)
    return [Shape(label, tuple(xyxy), origin=REVIEW_ORIGIN) for label, xyxy in rows]


def _overlaid(image: Annotated, checks: Checks) -> Annotated:
    def is_checked(crowd: Shape) -> bool:
        left, top, right, bottom = crowd.xyxy
        corners = [(x, y, x, y) for x, y in product((left, right), (top, bottom))]
        return bool(checks.grid.holds(checks.chips, np.array(corners, np.float32)).all())

    answered = checks.is_answered(image.boxes.xyxy_px)
    singles = [shape for shape, gone in zip(image.singles, answered, strict=True) if not gone]
    crowds = [shape for shape in image.shapes if shape.crowd and not is_checked(shape)]
    return replace(image, shapes=singles + crowds + _shapes(checks))


def _is_unchanged(project: Path, root: Path, row: Row) -> bool:
    path = root / row["path"]
    try:
        is_same = holds_picture(project, path, row["content_hash"], read_hashes(path))
    except OSError as error:
        raise SourceError(
            f"{path} was checked in review, but cannot be read; plug its drive in, or if the "
            "frames have moved, give their new folder to `wildsift survey start`."
        ) from error
    return is_same and row["orientation"] in (None, read_header(path).orientation)


def _picture_keys(catalog: Catalog, labelled: Labelled, rows: list[Row]) -> dict[str, str]:
    """Which picture each annotated file holds, for those that may be one of `rows`, unturned."""
    sizes = {row["size_bytes"] for row in rows}
    heads = {(row["image_head_hash"], row["orientation"]) for row in rows}
    keys = {}
    for image in labelled.images:
        path = labelled.root / image.file
        header = read_header(path)
        if path.stat().st_size in sizes or (header.image_head_hash, header.orientation) in heads:
            file = pictures.Description.of(image.file, header)
            key = pictures.original_of(catalog, read_hashes(path), file)
            picture = pictures.get(catalog, key)
            if picture and not file.is_turned_from(picture.last_seen):
                keys[image.file] = picture.key
    return keys
