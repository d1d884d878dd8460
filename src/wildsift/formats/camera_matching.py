"""Find the files of a sheet that names each row's camera, since every card has an IMG_0001."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from wildsift.errors import FormatError
from wildsift.formats.labels import COUNTED_NAME, Matching, match_files
from wildsift.names import class_key
from wildsift.records import Label


def match_by_camera(
    labels: Sequence[Label],
    cameras: Sequence[str],
    files: Sequence[str],
    root_name: str,
    copies: Mapping[str, str],
) -> Matching:
    """As `match_files`, with each label's camera, which is a folder at any depth or is blank.

    A row of a camera that has no folder is left out, unless its own path or name tells its file.
    """
    folders = defaultdict(list)
    if any(cameras):
        for file in (*files, *copies):
            folders[_key(f"{root_name}/{file.rpartition('/')[0]}")].append(file)
    by_camera: dict[str, list[Label]] = defaultdict(list)
    for label, camera in zip(labels, cameras, strict=True):
        by_camera["" if "/" in label.file or "\\" in label.file else camera].append(label)
    placed = by_camera.pop("", [])
    unmatched: list[str] = []
    ambiguous: dict[str, list[str]] = {}
    lacking = []
    for camera, rows in by_camera.items():
        key = _key(camera)
        own = [file for folder, members in folders.items() if key in folder for file in members]
        if own:
            own_copies = {file: copies[file] for file in own if file in copies}
            found = match_files(rows, own, copies=own_copies, may_be_none=True)
            placed += found.labels
            unmatched += [f"{camera}/{row}" for row in found.unmatched]
            ambiguous |= {f"{camera}/{row}": meant for row, meant in found.ambiguous.items()}
            continue
        placed += [label for label in rows if not _is_counted(label.file)]
        if left := [f"{camera}/{label.file}" for label in rows if _is_counted(label.file)]:
            unmatched += dict.fromkeys(left)
            lacking.append(camera)
    absent = f"No folder is named after these cameras: {', '.join(lacking[:10])}"
    if lacking and not placed:
        raise FormatError(f"{absent}; name cameras by their folders, or delete the camera column.")
    if not placed:
        problems = "; ".join(Matching([], unmatched, ambiguous).problems(1))
        raise FormatError(f"No label could be matched to a file ({problems}); give their paths.")
    matching = match_files(placed, files, root_name=root_name, copies=copies)
    notes = [f"{absent}. Their rows are left out."] if lacking else []
    return replace(
        matching,
        unmatched=matching.unmatched + unmatched,
        ambiguous=matching.ambiguous | ambiguous,
        notes=matching.notes + notes,
    )


def _key(folder: str) -> str:
    """A folder as `/site/camera/`, so that any run of whole folder names is a part of it."""
    names = filter(None, map(class_key, re.split(r"[\\/]", folder)))
    return f"/{'/'.join(names)}/"


def _is_counted(file: str) -> bool:
    return bool(COUNTED_NAME.fullmatch(PurePosixPath(file).stem))
