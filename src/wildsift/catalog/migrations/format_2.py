"""From format 1 to format 2."""

import sqlite3

from wildsift.catalog.migrations import (
    format_2_applications,
    format_2_audits,
    format_2_choices,
    format_2_individuals,
    format_2_mosaics,
    format_2_observations,
    format_2_pictures,
    format_2_stations,
    format_2_times,
)

# Format 1 hashed the program's version into each model's. These are the embeddings that the probes
# of 0.1.0 read, and the version that they have by their networks and rules alone.
_SAME_RESULTS = ("probe", "12b74c16dc825558b63609de7977780b", "8e481b046dff9ecf")

_STATEMENTS = [
    "ALTER TABLE settings ADD COLUMN version INTEGER NOT NULL DEFAULT 1",
    """UPDATE settings SET version = 2, value = json_object(
           'name', json_extract(value, '$[0]'),
           'side_px', json_extract(value, '$[1]'),
           'min_size_wh', json_extract(value, '$[2]'))
       WHERE name = 'detector'""",
    "ALTER TABLE models ADD COLUMN choice TEXT",
    "ALTER TABLE models ADD COLUMN head TEXT DEFAULT ''",
    "ALTER TABLE models ADD COLUMN targets TEXT",
    "ALTER TABLE models ADD COLUMN concluded TEXT",
    """UPDATE models SET head = json_extract(settings.value, '$') FROM settings
       WHERE settings.name = 'head of model ' || models.id""",
    """UPDATE models SET targets = settings.value FROM settings
       WHERE settings.name = 'targets of model ' || models.id""",
    "DELETE FROM settings WHERE name GLOB 'head of model *' OR name GLOB 'targets of model *'",
    "ALTER TABLE predictions ADD COLUMN kept_for TEXT",
    "ALTER TABLE sifts ADD COLUMN stretches TEXT NOT NULL DEFAULT '[]'",
]


def migrate(catalog: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        catalog.execute(statement)
    catalog.execute(
        "UPDATE models SET version = ?3, choice = '' WHERE name = ?1 AND version = ?2",
        _SAME_RESULTS,
    )
    format_2_applications.migrate(catalog)
    format_2_audits.migrate(catalog)
    format_2_observations.migrate(catalog)
    format_2_individuals.migrate(catalog)
    format_2_mosaics.migrate(catalog)
    format_2_choices.migrate(catalog)
    format_2_pictures.migrate(catalog)
    format_2_stations.migrate(catalog)
    format_2_times.migrate(catalog)
