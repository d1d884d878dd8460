"""Queries on audits: random samples of events, for people to label."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.names import Subject
from wildsift.records import EMPTY_LABEL


class EventSpan(NamedTuple):
    """`first_file` is its lowest file id. `deployment_id` is that file's, for `Stations`."""

    name: str
    first_file: int
    deployment_id: int
    starts_at: str | None
    ends_at: str | None


class Stratum(NamedTuple):
    """`name` is the guess that its events share, if they do."""

    kind: str
    name: str = ""


def event_spans(catalog: Catalog) -> Iterator[EventSpan]:
    rows = catalog.execute(
        """SELECT spans.event, first_file, stay_id, starts_at, ends_at FROM (
               SELECT event, min(id) AS first_file, min(captured_at) AS starts_at,
                   max(captured_at) AS ends_at
               FROM counted WHERE event NOTNULL GROUP BY event) AS spans
           CROSS JOIN files ON files.id = first_file"""
    )
    return map(EventSpan._make, rows)


def guessed_names(catalog: Catalog, model: int) -> set[str]:
    """All that a model has called anything, as the species list spells it."""
    present = SpeciesList(catalog).guesses()
    rows = catalog.execute("SELECT DISTINCT label FROM predictions WHERE model_id = ?", (model,))
    labels = filter(None, (present[row[0]] for row in rows.fetchall()))
    flags = {Subject.PERSON.value, Subject.VEHICLE.value}
    return {name for label in labels for name in label.split("; ")} - {EMPTY_LABEL} | flags


def latest_of_species(catalog: Catalog) -> int | None:
    return catalog.execute("SELECT max(audit_id) FROM audit_strata").fetchone()[0]


def strata(catalog: Catalog, audit: int) -> dict[int, Stratum]:
    query = "SELECT number, kind, name FROM audit_strata WHERE audit_id = ?"
    return {number: Stratum(kind, name) for number, kind, name in catalog.execute(query, (audit,))}


def units(
    catalog: Catalog, audit: int
) -> Iterator[tuple[int, int, int | None, str | None, list[int]]]:
    """The number, stratum, place, `unseen_by` and file ids of each."""
    rows = catalog.execute(
        "SELECT number, stratum, place, unseen_by, file_ids FROM audit_units WHERE audit_id = ?",
        (audit,),
    )
    for number, stratum, place, unseen_by, file_ids in rows:
        yield number, stratum, place, unseen_by, json.loads(file_ids)


def add(catalog: Catalog) -> int:
    """Start an audit with nothing in it. What earlier ones did not draw is of no more use."""
    catalog.execute("DELETE FROM audit_units WHERE place IS NULL")
    query = "INSERT INTO audits (model_version, population) VALUES ('', 0) RETURNING id"
    return catalog.execute(query).fetchone()[0]


def set_version(catalog: Catalog, audit: int, model_version: str) -> None:
    catalog.execute("UPDATE audits SET model_version = ? WHERE id = ?", (model_version, audit))


def add_stratum(
    catalog: Catalog, audit: int, stratum: Stratum, file_ids: Sequence[Sequence[int]]
) -> tuple[int, range]:
    """`file_ids` has those of each unit. Returns its number, and theirs."""
    number = _next(catalog, audit, "audit_strata", "number")
    first = _next(catalog, audit, "audit_units", "number")
    catalog.execute("INSERT INTO audit_strata VALUES (?, ?, ?, ?)", (audit, number, *stratum))
    catalog.executemany(
        "INSERT INTO audit_units VALUES (?, ?, ?, NULL, NULL, ?)",
        ((audit, unit, number, json.dumps(ids)) for unit, ids in enumerate(file_ids, first)),
    )
    return number, range(first, first + len(file_ids))


def next_place(catalog: Catalog, audit: int) -> int:
    return _next(catalog, audit, "audit_units", "place")


def _next(catalog: Catalog, audit: int, table: str, column: str) -> int:
    query = f"SELECT coalesce(max({column}) + 1, 0) FROM {table} WHERE audit_id = ?"
    return catalog.execute(query, (audit,)).fetchone()[0]


def set_drawn(catalog: Catalog, audit: int, unit: int, place: int, unseen_by: str | None) -> None:
    query = "UPDATE audit_units SET place = ?, unseen_by = ? WHERE audit_id = ? AND number = ?"
    catalog.execute(query, (place, unseen_by, audit, unit))


def file_ids(catalog: Catalog) -> dict[str, list[int]]:
    """Those of each event."""
    rows = catalog.execute("SELECT event, json_group_array(id) FROM counted GROUP BY event")
    return {event: json.loads(ids) for event, ids in rows}


def paths(catalog: Catalog, events: Sequence[str]) -> dict[str, list[str]]:
    """Those of each of these events, in time order."""
    found: dict[str, list[str]] = {event: [] for event in events}
    rows = catalog.execute(
        """SELECT event, counted.path FROM json_each(?) AS wanted
           CROSS JOIN counted ON event = wanted.value ORDER BY captured_at, counted.path""",
        (json.dumps(list(found)),),
    )
    for event, path in rows:
        found[event].append(path)
    return found


def latest(catalog: Catalog) -> sqlite3.Row | None:
    return catalog.execute("SELECT * FROM audits ORDER BY id DESC LIMIT 1").fetchone()


def files(catalog: Catalog, audit: int) -> list[sqlite3.Row]:
    """The `place`, `event` and `path` of each file in an audit of format 1.

    `animal` is whether labels say that it holds one, and is null for a file with no label.
    """
    return catalog.execute(
        """SELECT place, event, path, (
               SELECT max(name != ?) FROM labels
               WHERE content_hash = audited_files.content_hash AND retracted_at IS NULL) AS animal
           FROM audited_files WHERE audit_id = ? ORDER BY place, path""",
        (EMPTY_LABEL, audit),
    ).fetchall()
