"""A folder of survey images joined with its annotations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.annotations.dataset import read_annotations
from wildsift.formats.annotations.matching import check_within, match_images, resized
from wildsift.formats.annotations.shapes import Annotated
from wildsift.formats.classes import Classes
from wildsift.names import class_key
from wildsift.progress import counted
from wildsift.survey.frames import Sizes


@dataclass(frozen=True)
class Labelled:
    """Annotated images below `root`, in their own pixels, with `notes` on what was left out."""

    root: Path
    images: list[Annotated]
    format_name: str
    notes: list[str]


def join_labels(
    root: Path, sizes: Sizes, labels: Path, *, unlisted_empty: bool = False
) -> Labelled:
    """Read the annotations at `labels`, and find their images among `sizes`.

    An image that they do not list may hold animals, so it is left out unless `unlisted_empty`.
    """
    annotated, format_name = read_annotations(labels)
    matched = match_images(annotated, root, sizes)
    if not matched:
        raise FormatError(
            f"None of the images that {labels} annotates, such as {Path(annotated[0].file).name}, "
            f"is in {root}; check both paths."
        )
    unlisted = [file for file in sizes if file not in matched]
    notes = []
    if unlisted_empty:
        matched |= {file: Annotated(file, None, []) for file in unlisted}
    else:
        notes += counted(unlisted, "Images without annotations, left out (see --unlisted-empty)")
    if absent := max(len(annotated) - len(sizes) + len(unlisted), 0):
        notes.append(f"Annotated images that are not in {root}: {absent:,}.")
    notes += counted([file for file in matched if not sizes[file]], "Unreadable images, left out")
    rescaled = [
        file
        for file, image in matched.items()
        if sizes[file] and image.size_wh not in (None, (1, 1), sizes[file])
    ]
    notes += counted(rescaled, "Images annotated at another size, whose boxes were scaled")
    images = [
        resized(image, size) for file, image in sorted(matched.items()) if (size := sizes[file])
    ]
    notes += check_within(images)
    spellings = Counter(shape.label for image in images for shape in image.shapes)
    # The commonest spelling of each class comes last, so it is the one that stays.
    usual = {class_key(name): name for name, _ in reversed(spellings.most_common())}
    return Labelled(root, renamed(images, Classes(usual)), format_name, notes)


def renamed(images: Sequence[Annotated], classes: Classes) -> list[Annotated]:
    """The same images with their classes merged, renamed or dropped."""
    result = []
    for image in images:
        shapes = [
            replace(shape, label=name)
            for shape in image.shapes
            if (name := classes.name(shape.label))
        ]
        result.append(replace(image, shapes=shapes))
    return result
