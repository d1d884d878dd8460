"""From format 1 to format 2: where orthomosaics lie."""

import sqlite3

_TABLE = """CREATE TABLE mosaics (
    file_id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    outline_px BLOB NOT NULL,
    georeference TEXT
)"""


def migrate(catalog: sqlite3.Connection) -> None:
    catalog.execute(_TABLE)
