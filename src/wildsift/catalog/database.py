"""Open a project's catalog. Queries, in the modules beside this one, take the connection.

They never commit: callers group their writes with `with catalog:`.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any

from wildsift.atomic import is_writable
from wildsift.catalog import migrations
from wildsift.catalog.verdicts import register_verdicts
from wildsift.errors import ProjectError, remedy

CATALOG_FILE = "catalog.sqlite"
FORMAT_VERSION = len(migrations.STEPS) + 1

BUSY_SECONDS = 30  # to wait for another command's transaction

_RESTORE = "restore it from a backup, or move it away to start afresh"
_WRITABLE = "make the folder writable or copy it to another drive"
_REMEDIES = {
    sqlite3.SQLITE_FULL: "free some space and run the same command again",
    sqlite3.SQLITE_IOERR: "check its drive and free space, and run the same command again",
    sqlite3.SQLITE_BUSY: "wait for the other wildsift command to end",
    sqlite3.SQLITE_READONLY: _WRITABLE,
    sqlite3.SQLITE_CANTOPEN: f"free some space, or {_WRITABLE}",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}


class Catalog(sqlite3.Connection):
    """A connection that knows its project's folder, and whether that takes changes."""

    project: Path
    is_read_only = False


def _open(address: Path | str, *, uri: bool = False) -> Catalog:
    # The app opens a catalog in one of its threads, and closes it in another.
    return sqlite3.connect(
        address, timeout=BUSY_SECONDS, uri=uri, factory=Catalog, check_same_thread=False
    )


@contextmanager
def open_catalog(project: Path, *, job: bool = False) -> Iterator[Catalog]:
    """Yield the catalog of `project`.

    A `job` creates the project if need be, and keeps other jobs out until it ends. Without it
    the project must exist, and can be read and labelled while a job runs. A read-only project
    can be read. One of an earlier format is upgraded, after a backup.
    """
    path = project / CATALOG_FILE
    with ExitStack() as stack:
        if job:
            _make_folder(project)
        elif not path.exists():
            raise _no_project(project)
        try:
            if job:
                stack.enter_context(_job_lock(project, wait_seconds=0))
            catalog = stack.enter_context(closing(connect(path)))
            if 0 < _format(catalog) < FORMAT_VERSION and catalog.is_read_only:
                catalog = stack.enter_context(closing(_scratch_copy(catalog)))
            _prepare(catalog, job)
            yield catalog
        except sqlite3.Error as error:
            advice = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if advice is None:
                raise
            raise ProjectError(f"Cannot use the project {project} ({error}); {advice}.") from error


def plain_rows(
    catalog: Catalog, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
) -> sqlite3.Cursor:
    """A query's rows as tuples, which are much quicker to make and take apart than named ones."""
    cursor = catalog.cursor()
    cursor.row_factory = None
    return cursor.execute(query, parameters)


def is_project(folder: Path) -> bool:
    return os.path.isfile(folder / CATALOG_FILE)  # noqa: PTH113, as it never raises


def _no_project(project: Path) -> ProjectError:
    return ProjectError(
        f"There is no project at {project}; make one with `wildsift run`, "
        "or name it with --project."
    )


def _make_folder(project: Path) -> None:
    try:
        project.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ProjectError(
            f"Cannot make the project {project} ({error.strerror}); {remedy(error)}."
        ) from error
    if not is_writable(project):
        raise ProjectError(f"The project {project} is read-only; {_WRITABLE}.")


def connect(path: Path) -> Catalog:
    """Even a reader makes files beside the catalog, unless it is told that no one writes."""
    if path.with_name(f"{path.name}-wal").exists() or is_writable(path.parent):
        catalog = _open(path)
    else:
        address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        catalog = _open(address, uri=True)
        catalog.is_read_only = True
    catalog.project = path.parent.absolute()
    return catalog


def _scratch_copy(catalog: Catalog) -> Catalog:
    """A read-only project is upgraded in a temporary file, which SQLite deletes on closing."""
    copy = _open("")
    copy.project, copy.is_read_only = catalog.project, True
    catalog.backup(copy)
    migrations.upgrade(copy, backups=None)
    return copy


@contextmanager
def _job_lock(project: Path, wait_seconds: float) -> Iterator[None]:
    """Hold SQLite's own lock, which is portable and dies with the process."""
    with closing(sqlite3.connect(project / "job.lock", timeout=wait_seconds)) as lock:
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _format(catalog: Catalog) -> int:
    return catalog.execute("PRAGMA user_version").fetchone()[0]


def _prepare(catalog: Catalog, job: bool) -> None:
    project, version = catalog.project, _format(catalog)
    if version > FORMAT_VERSION:
        raise ProjectError(f"{project} was made by a newer wildsift; upgrade to open it.")
    if version == 0:
        if not job:  # a job is making it, or was killed at that
            raise _no_project(project)
        _create(catalog)
    elif version < FORMAT_VERSION:
        # The lock keeps out a job of the earlier wildsift, which would write on in its own format.
        with nullcontext() if job else _job_lock(project, BUSY_SECONDS):
            migrations.upgrade(catalog, backups=project)
    catalog.row_factory = sqlite3.Row
    catalog.execute("PRAGMA foreign_keys = ON")
    catalog.execute(f"PRAGMA query_only = {catalog.is_read_only}")
    register_verdicts(catalog)


def _create(catalog: Catalog) -> None:
    parts = sorted((files(__package__) / "schema").iterdir(), key=lambda part: part.name)
    schema = "\n".join(part.read_text("utf-8") for part in parts if part.name.endswith(".sql"))
    catalog.execute("PRAGMA page_size = 16384")  # 4 KB pages would hold one vector each
    catalog.execute("PRAGMA journal_mode = WAL")
    catalog.executescript(f"BEGIN; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
