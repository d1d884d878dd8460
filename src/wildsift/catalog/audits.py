"""Queries on audits: random samples of events, for people to label."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wildsift.catalog import verdicts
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


def empty_events(catalog: Catalog, model: int) -> list[str]:
    """The events that left review on the model's word alone: all empty, and none labelled."""
    rows = catalog.execute(
        f"""SELECT event FROM originals LEFT JOIN frames ON originals.id = file_id
           LEFT JOIN predictions ON frames.id = frame_id AND model_id = ?
           GROUP BY event HAVING min({verdicts.columns().verdict} = 'empty' AND content_hash NOT IN
               (SELECT content_hash FROM labels WHERE retracted_at IS NULL))
           ORDER BY event""",
        (model,),
    )
    return [row[0] for row in rows]


def add(catalog: Catalog, model_version: str, population: int, events: Sequence[str]) -> None:
    """Store a sample of events, in the order drawn."""
    query = "INSERT INTO audits (model_version, population) VALUES (?, ?)"
    audit = catalog.execute(query, (model_version, population)).lastrowid
    catalog.execute(
        """WITH drawn AS MATERIALIZED (SELECT key, value FROM json_each(?))
           INSERT INTO audited_files SELECT ?, key, event, path, content_hash
           FROM originals JOIN drawn ON event = value""",
        (json.dumps(list(events)), audit),
    )


def latest(catalog: Catalog) -> sqlite3.Row | None:
    return catalog.execute("SELECT * FROM audits ORDER BY id DESC LIMIT 1").fetchone()


def files(catalog: Catalog, audit: int) -> list[sqlite3.Row]:
    """The `place`, `event` and `path` of each file, and whether labels say it holds an `animal`.

    That is null for a file with no label.
    """
    return catalog.execute(
        """SELECT place, event, path, (
               SELECT max(name != ?) FROM labels
               WHERE content_hash = audited_files.content_hash AND retracted_at IS NULL) AS animal
           FROM audited_files WHERE audit_id = ? ORDER BY place, path""",
        (EMPTY_LABEL, audit),
    ).fetchall()
