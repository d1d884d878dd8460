"""Where an export of folders put each file, so that its guesses are not read back as labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wildsift.atomic import replacing
from wildsift.errors import FormatError
from wildsift.formats.annotations.shapes import read_bytes
from wildsift.formats.given_labels import GivenLabels
from wildsift.formats.traps.entry import write_json_list
from wildsift.formats.traps.folders import GROUPS
from wildsift.formats.untrusted import parse_json
from wildsift.names import Subject, class_name
from wildsift.records import Details, Found, Label, Scope, Verdict

MANIFEST_FILE = "wildsift-export.json"

_GROUP_LABELS = {
    "people": [Subject.PERSON.value],
    "vehicles": [Subject.VEHICLE.value],
    "damaged": [],
    Verdict.UNSURE.value: [],
}


class Sorted(NamedTuple):
    """A file, the folder that it was put in, and what people had said of it."""

    file: str
    folder: str
    size_bytes: int
    labels: Sequence[Label]


def write(out: Path, files: Iterable[Sorted]) -> None:
    with replacing(out / MANIFEST_FILE) as scratch, scratch.open("w", encoding="utf-8") as stream:
        write_json_list(stream, map(_item, files))


def _item(each: Sorted) -> dict[str, Any]:
    labels = [
        {
            "name": label.name,
            "count": label.count,
            **label.details._asdict(),
            "observer": label.observer,
            "scope": label.scope,
            "labelled_at": label.given_at,
        }
        for label in each.labels
    ]
    return each._asdict() | {"labels": labels}


def _label(file: str, item: Mapping[str, Any]) -> Label:
    fields = tuple((heading, value) for heading, value in item["fields"])
    details = Details(item["sex"], item["age"], item["individual"], item["flank"], fields)
    scope = Scope(item["scope"])
    return Label(
        file, item["name"], item["count"], details, item["observer"], scope, item["labelled_at"]
    )


def _read(path: Path) -> list[Sorted]:
    try:
        return [
            Sorted(
                str(item["file"]),
                str(item["folder"]),
                int(item["size_bytes"]),
                [_label(item["file"], label) for label in item["labels"]],
            )
            for item in parse_json(read_bytes(path))
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError(
            f"{path} is damaged, so guesses cannot be told from labels; export the folders again."
        ) from error


def export_holding(folder: Path) -> Path | None:
    """The export that `folder` is, or is a sorted part of."""
    folder = folder.resolve()
    if (folder / MANIFEST_FILE).is_file():
        return folder
    for group in (folder, *folder.parents):
        if group.name in GROUPS and (group.parent / MANIFEST_FILE).is_file():
            return group.parent
    return None


def read_labels(export: Path, folder: Path, found: Iterable[Found]) -> GivenLabels:
    """The labels of the files `found` in `folder`, which is `export` or a part of it.

    A file that is where it was put has the labels that it had then. A moved one has its folder's.
    """
    origins = _Origins(_read(export / MANIFEST_FILE))
    below = folder.resolve().relative_to(export)
    labels, guesses, unnamed = [], 0, 0
    for each in found:
        path = (below / each.path).as_posix()
        if origin := origins.unmoved(path, each.size_bytes):
            labels += [replace(label, file=each.path) for label in origin.labels]
            guesses += not origin.labels
        elif names := origins.names_at(path):
            labels += [Label(each.path, name) for name in names]
        else:
            unnamed += 1
    notes = []
    if guesses:
        notes.append(f"{guesses:,} files are where wildsift's guess put them, and are left out.")
    if unnamed:
        notes.append(f"{unnamed:,} files were moved to no species' folder, and are left out.")
    if not labels:
        raise FormatError(
            f"{folder} was sorted by wildsift's guesses, which are not labels, and no file has been"
            f" moved since; move files to correct them or, if you have checked them all, delete"
            f" {export / MANIFEST_FILE}."
        )
    return GivenLabels(labels, notes)


class _Origins:
    def __init__(self, files: Sequence[Sorted]) -> None:
        self.by_path = {f"{each.folder}/{each.file}": each for each in files}
        self.files = {each.file for each in files}
        self.by_name: dict[str, list[Sorted]] = defaultdict(list)
        self.by_size: dict[int, list[Sorted]] = defaultdict(list)
        for each in files:
            self.by_name[each.file.rpartition("/")[2]].append(each)
            self.by_size[each.size_bytes].append(each)

    def unmoved(self, path: str, size_bytes: int) -> Sorted | None:
        """What was exported as the file at `path`, if it is still somewhere in that folder.

        There it may have been renamed or had its tags edited, but not both.
        """
        namesakes = self.by_name.get(path.rpartition("/")[2], [])
        same = [each for each in namesakes if each.size_bytes == size_bytes]
        in_place = self.by_path.get(path)
        if in_place and (in_place in same or not same):
            return in_place
        candidates = same or self.by_size.get(size_bytes) or namesakes
        return next((each for each in candidates if path.startswith(f"{each.folder}/")), None)

    def names_at(self, path: str) -> list[str]:
        """The labels that a person gives a file by moving it to `path`."""
        group, _, rest = path.partition("/")
        if group == Verdict.OCCUPIED:
            if rest in self.files:  # Its camera's folder was moved here, and names no species.
                return []
            group, _, rest = rest.partition("/")
        if not rest:
            return []
        return _GROUP_LABELS.get(group, [class_name(name) for name in group.split(" + ")])
