"""What became of the files that are no longer where they were: moved, deleted or taken away."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from pathlib import Path, PurePosixPath

from wildsift.catalog import absences, files, settings
from wildsift.catalog.database import Catalog
from wildsift.errors import WildsiftError
from wildsift.intake.cards import lineage
from wildsift.intake.kinship import holds_stored_file
from wildsift.records import Found

Move = tuple[str, str]
"""A file's old path and its new one."""


def root_of(
    catalog: Catalog, folder: Path, found: Sequence[Found], stored: dict[str, files.Stamp]
) -> Path:
    """The project's source folder: `folder`, unless that is only a part of it."""
    known = files.root(catalog)
    if known is None or known == folder or not stored or settings.LISTED_ONLY.get(catalog):
        return folder
    if folder.is_relative_to(known):
        return known
    # The drive may have another letter as well.
    for root in (folder, *folder.parents):
        prefix = prefix_of(folder, root)
        namesakes = [each for each in found if prefix + each.path in stored]
        if holds_stored_file(catalog, folder, namesakes, stored):
            return root
    return folder


def prefix_of(folder: Path, root: Path) -> str:
    """What the paths of a folder's files start with, from `root`."""
    return "".join(f"{name}/" for name in folder.relative_to(root).parts)


def account_for(catalog: Catalog, gone: Collection[int], last_known_id: int) -> list[Move]:
    """Settle the files that were not found, and any that are away, and return those that moved.

    One that is unchanged at a new path keeps its results. One whose whole folder has gone, and
    whose picture is nowhere else, is away: its records stay. Files after `last_known_id` are new.
    """
    rows, gone = absences.traits(catalog), set(gone)
    absent = [row for row in rows if row["id"] in gone or row["away"]]
    there = [row for row in rows if row["id"] not in gone and not row["away"]]
    new = [row for row in there if row["id"] > last_known_id]
    unchanged = _pairs(absent, [row for row in there if not row["content_hash"]], _stamp)
    unchanged = {old: row for old, row in unchanged.items() if row["id"] > old}
    edited = _pairs(absent, new, _image) | _pairs(absent, new, _name_and_time)
    copied = _twins(absent, there, _picture) | _twins(absent, there, _image_and_time)
    directories = {_directory(row) for row in there}
    moves, deleted, away = [], [], []
    for row in absent:
        file_id = row["id"]
        twin = unchanged.get(file_id) or copied.get(file_id) or edited.get(file_id)
        if twin:
            moves.append((row["path"], twin["path"]))
        if file_id in unchanged:
            absences.move(catalog, file_id, unchanged[file_id]["path"])
        elif twin or row["duplicate_of"] or (_directory(row) in directories and not row["away"]):
            deleted.append(file_id)
        elif not row["away"]:
            away.append(file_id)
    absences.mark_missing(catalog, deleted)
    absences.mark_missing(catalog, away, away=True)
    return moves


_Key = Callable[[sqlite3.Row], Hashable]


def _stamp(row: sqlite3.Row) -> Hashable:
    return row["head_hash"] and (row["head_hash"], row["size_bytes"], row["modified_ns"])


def _picture(row: sqlite3.Row) -> Hashable:
    return row["size_bytes"] and row["content_hash"]


def _image(row: sqlite3.Row) -> Hashable:
    return not row["is_video"] and row["image_head_hash"]  # Clips can start with the same padding.


def _image_and_time(row: sqlite3.Row) -> Hashable:
    start = row["image_head_hash"] or (row["size_bytes"] and row["head_hash"])
    return start and (start, row["camera_time"], row["serial"])


def _name_and_time(row: sqlite3.Row) -> Hashable:
    name = row["path"].rpartition("/")[2]
    return row["camera_time"] and (name, row["camera_time"], row["serial"])


def _directory(row: sqlite3.Row) -> str:
    return row["path"].rpartition("/")[0]


def _twins(
    absent: Iterable[sqlite3.Row], there: Iterable[sqlite3.Row], key: _Key
) -> dict[int, sqlite3.Row]:
    """By an absent file's id, a present one with the same key. A false key matches nothing."""
    by_key = {value: row for row in there if (value := key(row))}
    return {row["id"]: by_key[value] for row in absent if (value := key(row)) in by_key}


def _pairs(
    absent: Sequence[sqlite3.Row], there: Sequence[sqlite3.Row], key: _Key
) -> dict[int, sqlite3.Row]:
    """As `_twins`, where no third file has that key."""
    uses = Counter(map(key, [*absent, *there]))
    return _twins([row for row in absent if uses[key(row)] == 2], there, key)


def renamed_folders(
    moves: Iterable[Move], before: Iterable[str], after: Iterable[str]
) -> list[list[str]]:
    """The old and new name of each folder that has gone, and whose files are in a new one.

    All are given as the folders of files. Moving a card to another camera's folder renames nothing.
    """
    existed, exists = (
        {part for each in side for part in lineage(each)} for side in (before, after)
    )
    targets: dict[str, Counter[str]] = defaultdict(Counter)
    for (old, new), count in Counter(moves).items():
        for ancestor in lineage(old):
            rest = old[len(ancestor) :]
            target = new.removesuffix(rest)
            if ancestor not in exists and new.endswith(rest) and target not in existed:
                targets[ancestor][target] += count
                break
    return [[old, new] for old, found in sorted(targets.items()) for new in sorted(found)]


def forget_away(catalog: Catalog, folders: Iterable[str]) -> None:
    """Stop counting the records of those folders, which were taken away."""
    away = absences.away(catalog)
    for folder in folders:
        wanted = PurePosixPath(folder.replace("\\", "/"))
        file_ids = [away[path] for path in away if wanted in PurePosixPath(path).parents]
        if not file_ids:
            example = f", such as {PurePosixPath(min(away)).parent}" if away else ""
            raise WildsiftError(
                f"No files are away from '{folder}'; --forget takes a folder that has been taken"
                f" out of the source folder{example}."
            )
        absences.mark_missing(catalog, file_ids)
        settings.GROUPED.set(catalog, False)
