-- Times are ISO 8601 text. Boxes are in pixels of the upright, full-size image.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL,  -- JSON
    version INTEGER NOT NULL DEFAULT 1  -- of the value's shape
);

CREATE TABLE roots (id INTEGER PRIMARY KEY, path TEXT NOT NULL);

-- One camera in one place, over all its visits: the unit that shares a background.
CREATE TABLE deployments (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    site TEXT NOT NULL,
    camera TEXT NOT NULL,
    clock_warning TEXT
);

-- A file gets a new row when its results no longer hold, and ids are never used again.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id INTEGER NOT NULL DEFAULT 1 REFERENCES roots,
    path TEXT NOT NULL,
    is_video INTEGER NOT NULL,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    head_hash TEXT NOT NULL,
    content_hash TEXT,  -- the key of its picture; null until something has read the whole file
    width_px INTEGER,
    height_px INTEGER,
    camera_time TEXT,  -- as recorded
    captured_at TEXT,  -- after the camera's clock correction
    camera_model TEXT,
    serial TEXT,
    latitude REAL,
    longitude REAL,
    frame_rate REAL,
    duration_seconds REAL,
    problem TEXT,
    duplicate_of INTEGER,
    missing INTEGER NOT NULL DEFAULT 0,  -- gone from the folder; what is known of it is kept
    deployment_id INTEGER REFERENCES deployments,
    event TEXT,
    burst INTEGER,  -- counts from 0 in each deployment, in time order
    status TEXT GENERATED ALWAYS AS (
        CASE WHEN duplicate_of IS NOT NULL THEN 'duplicate'
             WHEN problem IS NOT NULL THEN 'damaged' ELSE 'ok' END
    ),
    image_head_hash TEXT,  -- of the start of the coded image data; null as format 1 left it
    orientation INTEGER,  -- as in EXIF; null as format 1 left it
    away INTEGER NOT NULL DEFAULT 0,  -- missing with its whole folder, so its records still count
    stay_id INTEGER,
    time_is_imported INTEGER NOT NULL DEFAULT 0,  -- its camera_time, which a later import may correct
    UNIQUE (path, root_id)
);
CREATE INDEX files_by_content ON files (content_hash);
CREATE INDEX files_by_image_head ON files (image_head_hash);
CREATE INDEX files_by_time ON files (camera_time);
CREATE INDEX files_by_deployment ON files (deployment_id, burst);

-- What is known of each picture, under the hash that its file had when it was first read.
CREATE TABLE pictures (
    content_hash TEXT PRIMARY KEY,
    image_hash TEXT,  -- of the coded image data alone, which no edit of metadata changes
    path TEXT NOT NULL,  -- this and the rest: as last seen
    camera_time TEXT,
    serial TEXT,
    width_px INTEGER,
    height_px INTEGER,
    orientation INTEGER
) WITHOUT ROWID;
CREATE INDEX pictures_by_image ON pictures (image_hash, camera_time);

-- The files that count: present, and not copies.
CREATE VIEW originals AS SELECT * FROM files WHERE NOT missing AND duplicate_of IS NULL;

-- The files whose records count: the originals, and those that are away.
CREATE VIEW counted AS SELECT * FROM files WHERE (NOT missing OR away) AND duplicate_of IS NULL;

CREATE TABLE skipped (path TEXT PRIMARY KEY, reason TEXT NOT NULL, unreadable INTEGER NOT NULL);

-- A still has the one frame number 0.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    number INTEGER NOT NULL,
    offset_seconds REAL NOT NULL,
    UNIQUE (file_id, number)
);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    card TEXT NOT NULL,  -- JSON
    choice TEXT,  -- what its user chose; a new version of the same name and choice supersedes it
    head TEXT DEFAULT '',  -- the probe that scored its embeddings; null while the scores change
    targets TEXT,  -- JSON: the classes that its target scores sum
    concluded TEXT,  -- the key of the names that its labels are for; null until they are set
    UNIQUE (name, version)
);

-- A model's own word. The verdict that users see is `final_verdict` of it.
CREATE TABLE predictions (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    verdict TEXT,
    reason TEXT,
    occupied_score REAL,
    target_score REAL,
    label TEXT,
    label_score REAL,
    has_person INTEGER,
    settled INTEGER NOT NULL DEFAULT 0,
    has_vehicle INTEGER,
    kept_for TEXT,  -- 'day' or 'week', if this is the frame to look at in an empty one
    PRIMARY KEY (frame_id, model_id)
) WITHOUT ROWID;

-- Bulky outputs by name, such as class probabilities and embeddings: little-endian float16.
CREATE TABLE vectors (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (frame_id, model_id, name)
);

CREATE TABLE boxes (
    id INTEGER PRIMARY KEY,
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    x_min REAL NOT NULL,
    y_min REAL NOT NULL,
    x_max REAL NOT NULL,
    y_max REAL NOT NULL
);
CREATE INDEX boxes_by_frame ON boxes (frame_id, model_id);

-- What a model's predictions for a deployment were computed from.
CREATE TABLE sifts (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    deployment_id INTEGER NOT NULL REFERENCES deployments,
    fingerprint TEXT NOT NULL,
    background_file_ids TEXT NOT NULL DEFAULT '[]',  -- JSON
    finished INTEGER NOT NULL DEFAULT 0,
    stretches TEXT NOT NULL DEFAULT '[]',  -- JSON: the fingerprint of each
    PRIMARY KEY (model_id, deployment_id)
);

-- People's labels belong to pictures, not to paths. They are retracted, never deleted.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    content_hash TEXT NOT NULL,
    frame_number INTEGER,  -- null for the whole file
    name TEXT NOT NULL,
    count INTEGER,
    x_min REAL,
    y_min REAL,
    x_max REAL,
    y_max REAL,
    origin TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    retracted_at TEXT,
    sex TEXT NOT NULL DEFAULT '',
    age TEXT NOT NULL DEFAULT '',
    individual TEXT NOT NULL DEFAULT '',
    flank TEXT NOT NULL DEFAULT '',
    fields TEXT NOT NULL DEFAULT '',  -- JSON: the study's own, by heading; blank for none
    observer TEXT NOT NULL DEFAULT '',
    scope TEXT NOT NULL DEFAULT 'event',
    given_at TEXT,  -- by the observer, perhaps in another copy of the project
    is_undone INTEGER NOT NULL DEFAULT 0  -- retracted by an undo, as if it had never been given
);
CREATE INDEX current_names ON labels (name) WHERE retracted_at IS NULL;
CREATE INDEX former_names ON labels (name) WHERE retracted_at IS NOT NULL;
CREATE INDEX current_labels ON labels (content_hash) WHERE retracted_at IS NULL;
