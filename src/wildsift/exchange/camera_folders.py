"""Tell a folder of cameras from folders named by class, whose names would become labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from wildsift.errors import FormatError
from wildsift.formats.labels import COUNTED_NAME
from wildsift.formats.traps.folders import GROUPS
from wildsift.formats.traps.tags import DEFAULT_GROUP
from wildsift.intake.folder_names import PLACE, is_known_class
from wildsift.media.cameras import camera_folder
from wildsift.media.header import read_header
from wildsift.names import Subject, class_key, subject
from wildsift.records import Header, Label, Verdict

HEADERS_READ = 20  # for each folder: enough to meet a second camera among sorted photos


def check_are_classes(
    folder: Path, labels: Sequence[Label], tag_groups: Sequence[str], is_source: bool
) -> None:
    """Refuse unless the subfolders that gave `labels` may be classes.

    They are if they have the names of animals, or if nothing suggests that they are cameras.
    `tag_groups` are those that the photos have tags in. A project's own folder `is_source`.
    """
    files = defaultdict(list)
    for label in labels:
        files[label.name].append(label.file)
    if files.keys() <= set(GROUPS) and files.keys() & {Verdict.UNSURE, "damaged"}:
        raise FormatError(
            f"{folder} looks like an export of wildsift's, whose guesses are not labels; if you"
            " have checked every file, add --folders."
        )
    if _are_known_classes(list(files)):
        return
    sign = "the photos have tags" if tag_groups else _sign_of_cameras(folder, files, is_source)
    if sign is None:
        return
    found = f"The tag groups found are: {', '.join(tag_groups)}" if tag_groups else ""
    raise FormatError(
        f"No photo in {folder} has a tag below {DEFAULT_GROUP}, and its folders"
        f" ({', '.join(sorted(files)[:5])}) look like cameras rather than classes: {sign}."
        f" {found or 'No tag groups were found'}. Name the group of the species with --tags GROUP"
        " or, if the folders' names are the labels, add --folders."
    )


def _are_known_classes(names: Sequence[str]) -> bool:
    return any(subject(name) is Subject.EMPTY for name in names) or _half(
        [is_known_class(name) for name in names]
    )


def _sign_of_cameras(folder: Path, files: Mapping[str, list[str]], is_source: bool) -> str | None:
    """What suggests that these subfolders, given with their files, are cameras or sites."""
    if _half([any(map(str.isdigit, name)) for name in files]):
        return "their names have numbers"
    if _half([all(map(_is_on_card, own)) for own in files.values()]):
        return "they hold the folders that a camera makes"
    if all(len(own) == 1 for own in files.values()):  # A camera takes more than one photo.
        return None
    if _half([bool(PLACE.search(class_key(name))) for name in files]):
        return "they are named like places"
    headers = [_headers(folder, own) for own in files.values()]
    serials = [{header.serial for header in each} for each in headers]
    every_serial = [serial for each in serials for serial in each]
    if None not in every_serial and len(set(every_serial)) == len(every_serial) >= len(files) > 1:
        return "no two have photos from the same camera"
    is_dated = all(header.camera_time for each in headers for header in each)
    if is_dated and _half(list(map(_is_unbroken_run, files.values()))) and _share_names(files):
        return "each has its own unbroken run of numbered photos"
    if is_source and is_dated and not _were_dealt_out(files):
        return "they hold dated photos, and their names are not those of known animals"
    return None


def _is_on_card(file: str) -> bool:
    return camera_folder(file) != file.rpartition("/")[0]


def _headers(folder: Path, files: Sequence[str]) -> list[Header]:
    step = max(len(files) // HEADERS_READ, 1)
    return [read_header(folder / file) for file in files[::step]]


def _is_unbroken_run(files: Sequence[str]) -> bool:
    """Sorting by class takes photos out of a camera's count, and leaves gaps."""
    stems = [PurePosixPath(file).stem for file in files]
    if not all(map(COUNTED_NAME.fullmatch, stems)):
        return False
    numbers = {int(re.sub(r"\D", "", stem)) for stem in stems}
    return max(numbers) - min(numbers) + 1 == len(numbers)


def _were_dealt_out(files: Mapping[str, list[str]]) -> bool:
    """Whether one series of names was sorted into these folders, and goes to and fro among them."""
    by_name = sorted((PurePosixPath(file).name, key) for key, own in files.items() for file in own)
    runs = [key for key, _ in groupby(key for _, key in by_name)]
    return len(runs) > len(files) and not _share_names(files)


def _share_names(files: Mapping[str, list[str]]) -> bool:
    names = (name for own in files.values() for name in {PurePosixPath(f).name for f in own})
    return max(Counter(names).values()) > 1


def _half(answers: Sequence[bool]) -> bool:
    """Whether at least half are true."""
    return 2 * sum(answers) >= len(answers)
