-- A random sample of events. In format 1 it was of those that one model version called empty.
CREATE TABLE audits (
    id INTEGER PRIMARY KEY,
    model_version TEXT NOT NULL,
    population INTEGER NOT NULL,  -- the events that one of format 1 was drawn from
    drawn_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);

-- The files of the sampled events, by content, so that the sample survives regrouping.
CREATE TABLE audited_files (
    audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
    place INTEGER NOT NULL,  -- of the event, in the order drawn
    event TEXT NOT NULL,
    path TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    PRIMARY KEY (audit_id, place, path)
) WITHOUT ROWID;

-- A change that used a probe for verdicts, and can still be undone.
CREATE TABLE applications (
    change_id INTEGER PRIMARY KEY REFERENCES changes,
    digest TEXT NOT NULL,  -- of the probe
    earlier TEXT NOT NULL  -- JSON: what gave the results before
);

-- The embeddings' flags before such a change. Any model's flags count, so an undo puts them back.
CREATE TABLE earlier_flags (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    change_id INTEGER NOT NULL REFERENCES applications ON DELETE CASCADE,
    has_person INTEGER,
    has_vehicle INTEGER,
    PRIMARY KEY (frame_id, change_id)
) WITHOUT ROWID;

-- The groups within which an audit draws at random. Each card that is added brings new ones.
CREATE TABLE audit_strata (
    audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,  -- the guess that its events share, or blank
    PRIMARY KEY (audit_id, number)
) WITHOUT ROWID;

-- Every run of events that an audit could draw. An audit of format 1 has `audited_files` instead.
CREATE TABLE audit_units (
    audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
    number INTEGER NOT NULL,
    stratum INTEGER NOT NULL,
    place INTEGER,  -- in the order drawn; null if it has not been
    unseen_by TEXT,  -- the trained model that gave the results, if it had no label when drawn
    file_ids TEXT NOT NULL,  -- JSON
    PRIMARY KEY (audit_id, number)
) WITHOUT ROWID;
