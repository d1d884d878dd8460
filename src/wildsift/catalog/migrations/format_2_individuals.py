"""From format 1 to format 2: coats, and the matches between them."""

import sqlite3

_STATEMENTS = [
    """CREATE TABLE coats (
           id INTEGER PRIMARY KEY,
           frame_id INTEGER NOT NULL UNIQUE REFERENCES frames ON DELETE CASCADE,
           version TEXT NOT NULL, quality REAL, placing TEXT,
           grey BLOB, parts BLOB, embedding BLOB)""",
    """CREATE TABLE coat_matches (
           species TEXT NOT NULL,
           coat_id INTEGER NOT NULL REFERENCES coats ON DELETE CASCADE,
           other_id INTEGER NOT NULL REFERENCES coats ON DELETE CASCADE,
           score REAL NOT NULL, patches TEXT NOT NULL,
           PRIMARY KEY (coat_id, other_id, species)) WITHOUT ROWID""",
    "CREATE INDEX coat_matches_by_other ON coat_matches (other_id)",
    """CREATE TABLE rejected_matches (
           content_hash TEXT NOT NULL, other_hash TEXT NOT NULL,
           change_id INTEGER NOT NULL REFERENCES changes)""",
]


def migrate(catalog: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        catalog.execute(statement)
