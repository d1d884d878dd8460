"""Bring the catalog up to date with a folder, reading only the start of each new file."""

import os
import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from wildsift.catalog import absences, files, identity, settings
from wildsift.catalog.database import CATALOG_FILE, Catalog, open_catalog
from wildsift.errors import ProjectError, SourceError
from wildsift.intake import edits, moves, true_times
from wildsift.intake.cards import folder_of
from wildsift.intake.grouping import Layout, naming_of, regroup, store_layout, stored_layout
from wildsift.intake.hashing import (
    FILES_PER_COMMIT,
    hash_files,
    hash_inherited,
    hash_possible_copies,
)
from wildsift.intake.kinship import refuse_unrelated
from wildsift.intake.undated import read_times_again
from wildsift.media.scan import scan
from wildsift.progress import Progress, silent
from wildsift.records import Found, Header, Skipped
from wildsift.workers import in_processes, process_count

PATIENCE_SECONDS = 8.0  # of listing, after which a person wants something to look at
HEADER_READERS = 4  # more would only make a slow disk seek, and wait for the one writer
HEADERS_A_FRAME = 50  # that can be read in the time that judging one frame takes


@contextmanager
def ingested(
    folder: Path,
    project: Path,
    progress: Progress = silent,
    *,
    camera_level: int | None = None,
    event_gap_seconds: float | None = None,
    clock_shifts: Mapping[str, str] | None = None,
    may_be_part: bool = True,
    forget: Sequence[str] = (),
    on_accepting: Callable[[Catalog], None] | None = None,
    on_first_files: Callable[[Catalog], None] | None = None,
    mosaics: bool = False,
) -> Iterator[Catalog]:
    """Start a job: yield the project's catalog, with every file in its camera and event.

    Options left out keep the values that the project last used. Content hashes and damage are
    stored by whoever next reads the whole file. A folder with nothing to work on leaves no project.
    If `folder` `may_be_part` of the project's, the rest stays, and paths start at `source_folder`.
    `forget` names folders that were taken away, and whose records are to go too.
    `on_accepting` is called once the folder proves to be the project's, before it is listed.
    `on_first_files` is called if listing a new project takes long, with the files so far in place.
    """
    folder, project = folder.resolve(), project.resolve()
    if project == folder:
        raise ProjectError("The project cannot be the source folder; choose another --project.")
    found, skipped = _survey(folder, project, mosaics)
    with open_catalog(project, job=True) as catalog:
        stored = files.stamps(catalog)
        root = moves.root_of(catalog, folder, found, stored) if may_be_part else folder
        if prefix := moves.prefix_of(folder, root):
            found = [replace(each, path=prefix + each.path) for each in found]
            skipped = [replace(each, path=prefix + each.path) for each in skipped]
            skipped += [each for each in files.skipped(catalog) if not each.path.startswith(prefix)]
        else:
            refuse_unrelated(catalog, folder, found, stored)
        earlier_layout = stored_layout(catalog)
        layout = earlier_layout.updated(camera_level, event_gap_seconds)
        if not stored:
            with catalog:
                files.set_root(catalog, root)
        if on_accepting:
            on_accepting(catalog)
        read_times_again(
            catalog,
            root,
            (each.path for each in found if _unchanged(each, stored.get(each.path))),
            is_whole=not prefix,
        )
        last_known_id = absences.last_file_id(catalog)
        changed = [each for each in found if not _unchanged(each, stored.get(each.path))]
        listed = progress
        if on_first_files and not stored:
            listed = _pausing(progress, partial(_show_first, catalog, root, layout, on_first_files))
        skipped += _read_headers(catalog, root, changed, stored, listed)
        gone = _gone(root, prefix, found, skipped, stored)
        del found, changed, stored
        with catalog:
            files.set_skipped(catalog, skipped)
            followed = _follow(catalog, root, earlier_layout, gone, last_known_id)
            moves.forget_away(catalog, forget)
        layout = replace(layout, top=followed.top, renames=followed.renames)
        if clock_shifts:
            naming = naming_of(catalog, root.name, layout)
            layout = layout.with_shifts(true_times.by_folder(clock_shifts, naming))
        hash_inherited(catalog, root, identity.inherited_at_stake(catalog), progress)
        if not settings.GROUPED.get(catalog) or layout != earlier_layout:
            hash_possible_copies(catalog, root, progress)
            with catalog:
                regroup(catalog, root.name, layout)
                store_layout(catalog, layout)
                settings.GROUPED.set(catalog, True)
        yield catalog


def _pausing(progress: Progress, pause: Callable[[], None]) -> Progress:
    """`progress`, which makes one `pause` if the listing has gone on long and is far from done."""
    due, is_past = time.monotonic() + PATIENCE_SECONDS, False

    def listed(stage: str, done: int, total: int) -> None:
        nonlocal is_past
        progress(stage, done, total)
        if not is_past and time.monotonic() >= due:
            is_past = True
            if 2 * done < total:
                pause()

    return listed


def _show_first(
    catalog: Catalog, root: Path, layout: Layout, show: Callable[[Catalog], None]
) -> None:
    """Group the files that are listed so far. They are grouped again with the rest."""
    with catalog:
        regroup(catalog, root.name, layout)
    show(catalog)


def _follow(
    catalog: Catalog, root: Path, layout: Layout, gone: list[int], last_known_id: int
) -> Layout:
    """Store what became of the files that are `gone`, and the layout by which names outlast it."""
    old_root, new = files.root(catalog) or root, layout
    files.set_root(catalog, root)
    if old_root != root and old_root.is_relative_to(root):
        new = replace(layout, top=(moves.prefix_of(old_root, root) + layout.top).strip("/"))
    old_name, new_name = layout.top_name(old_root.name), new.top_name(root.name)
    renames = [] if old_name == new_name else [[old_name, new_name]]
    if gone or (not settings.GROUPED.get(catalog) and absences.away(catalog)):
        known = [row["path"] for row in files.to_group(catalog) if row["deployment_id"]]
        moved = moves.account_for(catalog, gone, last_known_id)
        renames += moves.renamed_folders(
            (
                (folder_of(old, layout.top) or old_name, folder_of(path, new.top) or new_name)
                for old, path in moved
            ),
            (folder_of(path, layout.top) or old_name for path in known),
            (folder_of(row["path"], new.top) or new_name for row in files.to_group(catalog)),
        )
    if gone or renames or new != layout:
        new = replace(new, renames=layout.renames + renames)
        store_layout(catalog, new)
        settings.GROUPED.set(catalog, False)
    return new


def source_folder(catalog: Catalog) -> Path:
    """Where the project's media were last seen."""
    if (root := files.root(catalog)) is None:
        raise ProjectError("The project has no files yet; fill it with `wildsift run` first.")
    return root


def _survey(folder: Path, project: Path, mosaics: bool) -> tuple[list[Found], list[Skipped]]:
    found: list[Found] = []
    skipped: list[Skipped] = []
    for entry in scan(folder, exclude=project, mosaics=mosaics):
        if isinstance(entry, Found):
            found.append(entry)
        else:
            skipped.append(entry)
    if found:
        return found, skipped
    if skipped:
        worst = max(skipped, key=lambda entry: entry.unreadable)
        raise SourceError(
            f"No photo or video could be read in {folder}: {len(skipped):,} skipped, such as "
            f"{worst.path} ({worst.reason}); check the folder and its permissions."
        )
    known = " and that its drive is plugged in" if (project / CATALOG_FILE).exists() else ""
    raise SourceError(f"{folder} holds no files; check the path{known}.")


def _unchanged(found: Found, stamp: files.Stamp | None) -> bool:
    return stamp is not None and stamp[1:] == (found.size_bytes, found.modified_ns, False)


def _read_headers(
    catalog: Catalog,
    folder: Path,
    changed: list[Found],
    stored: dict[str, files.Stamp],
    progress: Progress,
) -> list[Skipped]:
    """Store new and altered files, and return the known ones that can no longer be read."""
    unreadable = []
    starts = range(0, len(changed), FILES_PER_COMMIT)

    def with_rows(start: int) -> list[tuple[Found, identity.Stored | None]]:
        return [
            (each, identity.stored_at(catalog, each.path) if each.path in stored else None)
            for each in changed[start : start + FILES_PER_COMMIT]
        ]

    tasks = (partial(_look_at_each, folder, with_rows(start)) for start in starts)
    with in_processes(process_count(len(changed) // HEADERS_A_FRAME)) as workers:
        for start, looks in zip(starts, workers.run(tasks, HEADER_READERS), strict=True):
            with catalog:
                settings.GROUPED.set(catalog, False)
                for found, look in zip(changed[start : start + len(looks)], looks, strict=True):
                    if isinstance(look, edits.Look):
                        edits.store(catalog, found, look)
                    elif found.path in stored:
                        unreadable.append(look)
                    else:  # it gets a row, and is damaged until it reads
                        files.add(catalog, replace(found, modified_ns=-1), Header(head_hash=""))
            progress("Listing", start + len(looks), len(changed))
    return unreadable


def _look_at_each(
    folder: Path, batch: Sequence[tuple[Found, identity.Stored | None]]
) -> list[edits.Look | Skipped]:
    return [edits.look_at(folder, found, row) for found, row in batch]


def _gone(
    root: Path,
    prefix: str,
    found: list[Found],
    skipped: list[Skipped],
    stored: dict[str, files.Stamp],
) -> list[int]:
    """The stored files that are no longer there. Those that merely cannot be read are not.

    Only the paths that start with `prefix` were listed. The others are gone if their folder is.
    """
    hidden = tuple(f"{entry.path}/" for entry in skipped if entry.unreadable)
    absent = stored.keys() - {each.path for each in found}
    is_there = cache(lambda directory: os.path.isdir(root / directory))  # noqa: PTH112
    return [
        stored[path].id
        for path in absent
        if not stored[path].missing
        and not f"{path}/".startswith(hidden)
        and (path.startswith(prefix) or not is_there(path.rpartition("/")[0]))
    ]


def hash_labelled(catalog: Catalog, paths: Container[str], progress: Progress) -> None:
    """Labels belong to pictures, so read those of `paths` that have no image hash yet."""
    folder = source_folder(catalog)
    inherited = [
        (file.id, file.path)
        for file in identity.without_image_hash(catalog)
        if file.path in paths and file.image_head_hash is None
    ]
    if folder.is_dir() and not settings.LISTED_ONLY.get(catalog):
        hash_inherited(catalog, folder, inherited, progress)
    unread = [row[:2] for row in identity.unhashed_sizes(catalog) if row[1] in paths]
    hash_files(catalog, folder, unread, progress)


def ensure_hashed(catalog: Catalog, unread: Sequence[tuple[int, str]]) -> None:
    """Labels belong to pictures, so read the files, by id and path, that no job has read yet."""
    if not unread:
        return
    try:
        hash_files(catalog, files.root(catalog) or Path(), unread)
    except OSError as error:
        raise SourceError(
            f"{error.filename} has never been read, so it cannot be labelled; plug its drive in."
        ) from error
