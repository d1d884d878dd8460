"""Find the image file that each annotated name means, and bring its shapes to that file's size."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from wildsift.errors import FormatError
from wildsift.formats.annotations.shapes import Annotated
from wildsift.media.scan import STILL_SUFFIXES

_SUFFIX = re.compile(rf"\.({'|'.join(STILL_SUFFIXES)}|txt|xml)$")
# Folders that say what kind of file they hold, not which flight it is from.
_KINDS = frozenset({"", ".", "images", "labels", "annotations", "jpegimages", "obj_train_data"})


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
        fits = [
            (_fit(folders, own_folders, suffix == own_suffix), file)
            for file, own_folders, own_suffix in by_stem.get(stem)
            or by_stem.get(_parts(image.other_name)[1], [])
            # Another flight's DJI_0001 must not take the labels of this one's.
            if not folders or folders[-1] in own_folders or own_folders[-1] not in named_folders
        ]
        fits.sort(reverse=True)
        if len(fits) > 1 and fits[0][0] == fits[1][0]:
            raise FormatError(
                f"The annotations of {Path(image.file).name} fit both {fits[1][1]} and "
                f"{fits[0][1]}; put the folder in the name, or give one flight at a time."
            )
        if fits:
            claims[fits[0][1]].append((fits[0][0][:2], image))
    return {file: _best(file, claims[file]) for file in sorted(claims)}


def _parts(name: str) -> tuple[list[str], str, str]:
    *folders, last = re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())
    stem = _SUFFIX.sub("", _SUFFIX.sub("", last))
    return [folder for folder in folders if folder not in _KINDS], stem, last[len(stem) :]


def _fit(folders: list[str], own_folders: list[str], same_suffix: bool) -> tuple[int, int, bool]:
    trailing = sum(takewhile(bool, map(str.__eq__, folders[::-1], own_folders[::-1])))
    return trailing, len(set(folders) & set(own_folders)), same_suffix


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
    return Annotated(file, first.size_wh, [s for each in (first, *others) for s in each.shapes])


def resized(image: Annotated, size_wh: tuple[int, int]) -> Annotated:
    """The same shapes on the image at its real, upright size."""
    width, height = image.size_wh or size_wh
    if width != height and (width > height) == (size_wh[0] < size_wh[1]) and len(set(size_wh)) > 1:
        raise FormatError(
            f"{image.file} is {size_wh[0]} by {size_wh[1]} when upright, but was annotated as "
            f"{width} by {height}; annotate it upright, or remove its EXIF orientation."
        )
    shapes = [shape.scaled(size_wh[0] / width, size_wh[1] / height) for shape in image.shapes]
    return Annotated(image.file, size_wh, shapes)
