-- An animal's coat, cut out of a frame. All but the first three are null where no body was found.
CREATE TABLE coats (
    id INTEGER PRIMARY KEY,
    frame_id INTEGER NOT NULL UNIQUE REFERENCES frames ON DELETE CASCADE,
    version TEXT NOT NULL,
    quality REAL,
    placing TEXT,  -- JSON: the matrix from shares of the frame to the coat's pixels
    grey BLOB,  -- JPEG
    parts BLOB,  -- PNG
    embedding BLOB  -- float32, by a network that the user named
);

-- What `identify` proposes. Only labels say who an animal is.
CREATE TABLE coat_matches (
    species TEXT NOT NULL,
    coat_id INTEGER NOT NULL REFERENCES coats ON DELETE CASCADE,
    other_id INTEGER NOT NULL REFERENCES coats ON DELETE CASCADE,
    score REAL NOT NULL,
    patches TEXT NOT NULL,  -- JSON: rows of x and y on the coat, then on the other
    PRIMARY KEY (coat_id, other_id, species)
) WITHOUT ROWID;
CREATE INDEX coat_matches_by_other ON coat_matches (other_id);

-- A person's word that two pictures show different animals. It holds until its change is undone.
CREATE TABLE rejected_matches (
    content_hash TEXT NOT NULL,
    other_hash TEXT NOT NULL,
    change_id INTEGER NOT NULL REFERENCES changes
);
