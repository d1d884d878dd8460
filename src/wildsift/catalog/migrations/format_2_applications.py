"""From format 1 to format 2: using a probe for verdicts can be undone."""

import sqlite3

_STATEMENTS = [
    """CREATE TABLE applications (
           change_id INTEGER PRIMARY KEY REFERENCES changes,
           digest TEXT NOT NULL, earlier TEXT NOT NULL)""",
    """CREATE TABLE earlier_flags (
           frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
           change_id INTEGER NOT NULL REFERENCES applications ON DELETE CASCADE,
           has_person INTEGER, has_vehicle INTEGER,
           PRIMARY KEY (frame_id, change_id)) WITHOUT ROWID""",
]


def migrate(catalog: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        catalog.execute(statement)
