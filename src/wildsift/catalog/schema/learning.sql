-- A random sample of the events that one model version called empty.
CREATE TABLE audits (
    id INTEGER PRIMARY KEY,
    model_version TEXT NOT NULL,
    population INTEGER NOT NULL,  -- the events that it was drawn from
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
