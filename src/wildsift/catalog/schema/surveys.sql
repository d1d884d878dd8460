-- Where an aerial frame's camera was, as JSON. The fields of a flight log win over the file's own.
CREATE TABLE poses (
    file_id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    recorded TEXT NOT NULL DEFAULT '{}',
    logged TEXT NOT NULL DEFAULT '{}'
);

-- The part of an orthomosaic that holds a picture, as WKB in pixels, and where it lies, as JSON.
CREATE TABLE mosaics (
    file_id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    outline_px BLOB NOT NULL,
    georeference TEXT
);

-- The last label audit, worst first. `labels` and `proposed` are JSON lists of class and box.
CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    kind TEXT NOT NULL,
    severity REAL NOT NULL,
    detail TEXT NOT NULL,
    labels TEXT NOT NULL,
    proposed TEXT NOT NULL
);
