-- The rows of deployments sheets, as `Placement` describes them.
CREATE TABLE placements (
    id INTEGER PRIMARY KEY,  -- counts from 0
    name TEXT NOT NULL,
    camera TEXT NOT NULL,
    station TEXT NOT NULL,
    starts_at TEXT,  -- a date, or a date and time, on the camera's corrected clock
    ends_at TEXT,
    time_zone TEXT,
    latitude REAL,
    longitude REAL,
    pauses TEXT NOT NULL,  -- JSON: the [start, end] of each time that it did not work
    details TEXT NOT NULL,  -- JSON: its row in an imported Camtrap DP
    folders TEXT NOT NULL,  -- JSON
    found_in TEXT NOT NULL,  -- JSON
    covariates TEXT NOT NULL,  -- JSON
    clock_shift TEXT,
    clock_photo TEXT,
    clock_time TEXT,
    true_time TEXT,
    clock_zone TEXT,
    sheet INTEGER NOT NULL
);

-- One camera at one station for one period, which the manual calls a deployment. Grouping makes
-- these afresh from the rows above and the files.
CREATE TABLE stays (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    camera TEXT NOT NULL,
    station TEXT NOT NULL,
    placement_id INTEGER,
    folders TEXT NOT NULL,  -- JSON
    clock_shift TEXT
);

CREATE TABLE taxa (label TEXT PRIMARY KEY, scientific_name TEXT NOT NULL);

-- Other names for a species. `key` is the `species_key` of `spelling`.
CREATE TABLE synonyms (key TEXT PRIMARY KEY, spelling TEXT NOT NULL, name TEXT NOT NULL);

-- What an imported Camtrap DP says of a file beyond its labels, to be written out again.
CREATE TABLE package_rows (content_hash TEXT PRIMARY KEY, content TEXT NOT NULL);  -- JSON
