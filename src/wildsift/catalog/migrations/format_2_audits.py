"""From format 1 to format 2: an audit draws from every species."""

import sqlite3

_STATEMENTS = [
    """CREATE TABLE audit_strata (
           audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
           number INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
           PRIMARY KEY (audit_id, number)) WITHOUT ROWID""",
    """CREATE TABLE audit_units (
           audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
           number INTEGER NOT NULL, stratum INTEGER NOT NULL, place INTEGER, unseen_by TEXT,
           file_ids TEXT NOT NULL, PRIMARY KEY (audit_id, number)) WITHOUT ROWID""",
]


def migrate(catalog: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        catalog.execute(statement)
