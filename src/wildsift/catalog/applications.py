"""Queries on the changes that used a probe for verdicts, and on what they replaced."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypedDict

from wildsift.catalog.database import Catalog, open_catalog
from wildsift.catalog.settings import Choices

_REHEARSED_TABLES = ("settings", "models", "predictions", "sifts")
_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)


class StoredModel(TypedDict):
    """A model by its name and version, because the id of one that is pruned is given out again."""

    name: str
    version: str
    targets: str | None


class Earlier(TypedDict):
    """The settings before a probe was applied.

    `files` has the digest of each of the project's model files, by name. `rescored` says that the
    probe wrote over another probe's verdicts, so that those must be computed again.
    """

    run_model: StoredModel | None
    veto_model: StoredModel | None
    learnt_here: bool
    find: list[str]
    results_choices: Choices
    next_choices: Choices
    files: dict[str, str]
    rescored: bool


class Application(NamedTuple):
    change: int
    digest: str
    earlier: Earlier


def add(catalog: Catalog, application: Application, embedding_model: int) -> None:
    change, digest, earlier = application
    query = "INSERT INTO applications VALUES (?, ?, ?)"
    catalog.execute(query, (change, digest, json.dumps(earlier)))
    if not earlier["rescored"]:
        catalog.execute(
            """INSERT INTO earlier_flags SELECT frame_id, ?, has_person, has_vehicle
               FROM predictions WHERE model_id = ? AND coalesce(has_person, has_vehicle) NOTNULL""",
            (change, embedding_model),
        )


def standing(catalog: Catalog) -> list[Application]:
    """Those that have not been undone, the oldest first."""
    rows = catalog.execute("SELECT change_id, digest, earlier FROM applications ORDER BY 1")
    return [Application(change, digest, json.loads(earlier)) for change, digest, earlier in rows]


def remove(catalog: Catalog, change: int) -> None:
    catalog.execute("DELETE FROM applications WHERE change_id = ?", (change,))


def restore_flags(catalog: Catalog, change: int, embedding_model: int) -> None:
    catalog.execute(
        """UPDATE predictions SET (has_person, has_vehicle) = (
               SELECT has_person, has_vehicle FROM earlier_flags
               WHERE earlier_flags.frame_id = predictions.frame_id AND change_id = ?)
           WHERE model_id = ?""",
        (change, embedding_model),
    )


def stored_model(catalog: Catalog, model: int | None) -> StoredModel | None:
    query = "SELECT name, version, targets FROM models WHERE id = ?"
    row = catalog.execute(query, (model,)).fetchone()
    return StoredModel(name=row[0], version=row[1], targets=row[2]) if row else None


def id_of(catalog: Catalog, model: StoredModel | None) -> int | None:
    """None if the project no longer has that model's results."""
    query = "SELECT id FROM models WHERE name = :name AND version = :version"
    row = catalog.execute(query, model).fetchone() if model else None
    return row[0] if row else None


@contextmanager
def rehearsal(project: Path) -> Iterator[Catalog]:
    """A catalog on which a model can be tried out, while the project stays as it is.

    SQLite looks for a table among the temporary ones first, so copies there take every write.
    """

    def only_copies(action: int, *names: str | None) -> int:
        table, _, schema, _ = names
        # SQLite asks for its own table when it first meets a function such as `json_each`.
        is_real = action in _WRITES and schema == "main" and table != "sqlite_master"
        return sqlite3.SQLITE_DENY if is_real else sqlite3.SQLITE_OK

    with open_catalog(project) as catalog:
        catalog.execute("PRAGMA foreign_keys = OFF")  # they cannot reach out of the copies
        with catalog:
            catalog.execute("BEGIN")
            for table in _REHEARSED_TABLES:
                query = "SELECT sql FROM main.sqlite_master WHERE name = ?"
                (definition,) = catalog.execute(query, (table,)).fetchone()
                catalog.execute(definition.replace("TABLE", "TEMP TABLE", 1))
                catalog.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
        catalog.set_authorizer(only_copies)
        yield catalog
