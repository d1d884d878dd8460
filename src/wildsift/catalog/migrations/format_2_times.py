"""From format 1 to format 2: which times came from an import."""

import sqlite3


def migrate(catalog: sqlite3.Connection) -> None:
    catalog.execute("ALTER TABLE files ADD COLUMN time_is_imported INTEGER NOT NULL DEFAULT 0")
