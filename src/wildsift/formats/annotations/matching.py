"""Find the image file that each annotated name means, and bring its shapes to that file's size."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from wildsift.errors import FormatError
from wildsift.formats.annotations.shapes import Annotated
from wildsift.media.scan import STILL_SUFFIXES

# If more of the shapes than both of these lie off their images, they were drawn on larger copies.
MAX_OUTSIDE_SHARE = 0.2
STRAY_SHAPES = 2

_SUFFIX = re.compile(rf"\.({'|'.join(STILL_SUFFIXES)}|txt|xml)$")
# Folders that say what kind of file they hold, not which flight it is from.
_KINDS = frozenset({"", ".", "images", "labels", "annotations", "jpegimages", "obj_train_data"})


class _Candidate(NamedTuple):
    """A file that an annotated name may mean. Of two, the greater is the likelier."""

    fit: tuple[int, int]
    same_suffix: bool
    file: str


def match_images(images: list[Annotated], root: Path, files: Iterable[str]) -> dict[str, Annotated]:
    """The annotations of those `files` below `root` that have some.

    Names match whatever their letter case, slashes and suffix. Among files of one name the folders
    decide, and what they leave open is refused.
    """
    by_stem = defaultdict(list)
    for file in files:
        folders, stem, suffix = _parts(f"{root.absolute().as_posix()}/{file}")
        by_stem[stem].append((file, folders, suffix))
    parts = [_parts(image.file) for image in images]
    named_folders = {folders[-1] for folders, _, _ in parts if folders}
    claims = defaultdict(list)
    for image, (folders, stem, suffix) in zip(images, parts, strict=True):
        namesakes = by_stem.get(stem)
        if not namesakes:
            _, other_stem, _ = _parts(image.other_name)
            namesakes = by_stem.get(other_stem, [])
        candidates = [
            _Candidate(_fit(folders, own_folders), suffix == own_suffix, file)
            for file, own_folders, own_suffix in namesakes
            # Another flight's DJI_0001 must not take the labels of this one's.
            if not folders or folders[-1] in own_folders or own_folders[-1] not in named_folders
        ]
        if not candidates:
            continue
        best, *others = sorted(candidates, reverse=True)
        if others and (others[0].fit, others[0].same_suffix) == (best.fit, best.same_suffix):
            raise FormatError(
                f"The annotations of {Path(image.file).name} fit both {others[0].file} and "
                f"{best.file}; put the folder in the name, or give one flight at a time."
            )
        claims[best.file].append((best.fit, image))
    return {file: _best(file, claims[file]) for file in sorted(claims)}


def _parts(name: str) -> tuple[list[str], str, str]:
    """A path's telling folders, its stem, and its suffix, which may be double as in `.jpg.txt`."""
    *folders, last = re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())
    stem = _SUFFIX.sub("", _SUFFIX.sub("", last))
    return [folder for folder in folders if folder not in _KINDS], stem, last[len(stem) :]


def _fit(folders: list[str], own_folders: list[str]) -> tuple[int, int]:
    """How many folders two paths share at their ends, and how many anywhere."""
    trailing = 0
    for folder, own_folder in zip(reversed(folders), reversed(own_folders), strict=False):
        if folder != own_folder:
            break
        trailing += 1
    return trailing, len(set(folders) & set(own_folders))


def _best(file: str, claims: list[tuple[tuple[int, int], Annotated]]) -> Annotated:
    """Join the entries that spell one name differently; refuse those from different folders."""
    best = max(fit for fit, _ in claims)
    first, *others = (image for fit, image in claims if fit == best)
    for other in others:
        if _parts(other.file)[0] != _parts(first.file)[0] or other.size_wh != first.size_wh:
            raise FormatError(
                f"Both {first.file} and {other.file} may be the annotations of {file}; "
                "give only the annotations of these images."
            )
    shapes = [shape for image in (first, *others) for shape in image.shapes]
    return Annotated(file, first.size_wh, shapes)


def resized(image: Annotated, size_wh: tuple[int, int]) -> Annotated:
    """The same shapes on the image at its real, upright size."""
    width, height = image.size_wh or size_wh
    real_width, real_height = size_wh
    is_turned = (width > height and real_width < real_height) or (
        width < height and real_width > real_height
    )
    if is_turned:
        raise FormatError(
            f"{image.file} is {real_width} by {real_height} when upright, but was annotated as "
            f"{width} by {height}; annotate it upright, or remove its EXIF orientation."
        )
    shapes = [shape.scaled(real_width / width, real_height / height) for shape in image.shapes]
    return Annotated(image.file, size_wh, shapes)


def check_within(images: list[Annotated]) -> list[str]:
    """Refuse annotations that often lie off their images, and return a note on a few that do."""
    outside = [
        (shape, image)
        for image in images
        for shape in image.shapes
        if _is_outside(shape.xyxy, image.known_size_wh)
    ]
    if not outside:
        return []
    shape, image = outside[0]
    width, height = image.known_size_wh
    example = f"{shape.origin} ({image.file} is {width} by {height})"
    total = sum(len(image.shapes) for image in images)
    if len(outside) > max(MAX_OUTSIDE_SHARE * total, min(STRAY_SHAPES, total / 2)):
        raise FormatError(
            f"{len(outside):,} of {total:,} annotations lie outside their images, such as "
            f"{example}; use the images that were annotated, or state their size in the "
            "annotations (in a table, as image_width and image_height)."
        )
    return [
        f"Annotations that lie outside their images: {len(outside):,}, such as {example}. "
        "If that is a resized copy, its other annotations are misplaced too."
    ]


def _is_outside(xyxy: tuple[float, ...], size_wh: tuple[int, int]) -> bool:
    return any(min(xyxy[axis::2]) > size_wh[axis] or max(xyxy[axis::2]) < 0 for axis in (0, 1))
