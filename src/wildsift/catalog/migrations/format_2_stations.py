"""From format 1 to format 2: a sheet's rows apart from the deployments that files belong to."""

import sqlite3

_STATEMENTS = [
    "ALTER TABLE files ADD COLUMN away INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE files ADD COLUMN stay_id INTEGER",
    """CREATE VIEW counted AS
       SELECT * FROM files WHERE (NOT missing OR away) AND duplicate_of IS NULL""",
    "CREATE TEMP TABLE earlier AS SELECT rowid AS place, * FROM placements",
    "DROP TABLE placements",
    """CREATE TABLE placements (
           id INTEGER PRIMARY KEY, name TEXT NOT NULL, camera TEXT NOT NULL, station TEXT NOT NULL,
           starts_at TEXT, ends_at TEXT, time_zone TEXT, latitude REAL, longitude REAL,
           pauses TEXT NOT NULL, details TEXT NOT NULL, folders TEXT NOT NULL,
           found_in TEXT NOT NULL, covariates TEXT NOT NULL, clock_shift TEXT, clock_photo TEXT,
           clock_time TEXT, true_time TEXT, clock_zone TEXT, sheet INTEGER NOT NULL)""",
    """CREATE TABLE stays (
           id INTEGER PRIMARY KEY, name TEXT NOT NULL, camera TEXT NOT NULL, station TEXT NOT NULL,
           placement_id INTEGER, folders TEXT NOT NULL, clock_shift TEXT)""",
    # Format 1 repeated a row for each folder of its files, and named it after the folder or its id.
    """INSERT INTO placements
       SELECT row_number() OVER (ORDER BY min(place)) - 1, name, camera, station, starts_at,
           ends_at, time_zone, latitude, longitude, pauses, details, json_group_array(camera),
           '[]', '{}', NULL, NULL, NULL, NULL, NULL, 0
       FROM earlier GROUP BY name""",
    """INSERT INTO stays
       SELECT id, name, json_extract(folders, '$[0]'), station, id, folders, NULL
       FROM placements""",
    """INSERT INTO stays (name, camera, station, folders)
       SELECT DISTINCT camera, camera, camera, json_array(camera)
       FROM counted JOIN deployments ON deployments.id = deployment_id
       WHERE camera NOT IN (SELECT camera FROM earlier) ORDER BY camera""",
    """CREATE TEMP TABLE choices AS
       SELECT deployments.id AS deployment, stays.id AS stay, starts_at, ends_at
       FROM stays CROSS JOIN json_each(stays.folders) AS folder
       JOIN deployments ON deployments.camera = folder.value
       LEFT JOIN placements ON placements.id = placement_id""",
    "CREATE INDEX temp.choices_by_deployment ON choices (deployment)",
    # As format 1 chose: the row that covers a file's time, or else the last before it.
    """UPDATE files SET stay_id = (
           SELECT stay FROM (
               SELECT stay, starts_at, coalesce(starts_at, '') <= captured_at AS has_begun,
                   substr(captured_at, 1, length(ends_at)) > ends_at IS 1 AS is_over
               FROM choices WHERE deployment = deployment_id)
           ORDER BY has_begun AND NOT is_over DESC, has_begun DESC, starts_at DESC LIMIT 1)""",
    "DROP TABLE earlier",
    "DROP TABLE choices",
    "UPDATE settings SET value = 'false' WHERE name = 'grouped'",
]


def migrate(catalog: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        catalog.execute(statement)
