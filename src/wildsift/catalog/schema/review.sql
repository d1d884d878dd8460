CREATE INDEX files_by_event ON files (event);
CREATE INDEX labels_by_content ON labels (content_hash);

-- One action on the review page, kept so that it can be undone. Undoing is a change too.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    tab TEXT NOT NULL,  -- each browser tab undoes only its own
    summary TEXT NOT NULL,
    undoable INTEGER NOT NULL
);
CREATE INDEX changes_to_undo ON changes (tab) WHERE undoable;

-- A file's standing labels on each side of a change, as JSON.
CREATE TABLE changed_files (
    change_id INTEGER NOT NULL REFERENCES changes,
    content_hash TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (change_id, content_hash)
) WITHOUT ROWID;

-- Files that no model may call empty, because a person saw an animal in their background.
CREATE TABLE recalls (
    content_hash TEXT PRIMARY KEY,
    change_id INTEGER NOT NULL REFERENCES changes
) WITHOUT ROWID;

-- The chips of an aerial frame in which a person's boxes are all the animals there are.
CREATE TABLE checked_chips (
    content_hash TEXT NOT NULL,
    chip INTEGER NOT NULL,
    change_id INTEGER NOT NULL REFERENCES changes,
    PRIMARY KEY (content_hash, chip)
) WITHOUT ROWID;
