-- What each compared network makes of a frame. A model's version covers its target classes.
CREATE TABLE rankings (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    target_probability REAL NOT NULL,  -- summed over the target classes
    target_rank INTEGER NOT NULL,  -- of the likeliest target class; 1 is the top
    top_five TEXT NOT NULL,  -- JSON: [[class name, probability], ...]
    seconds REAL NOT NULL,  -- in the network, divided by the frames that ran at once
    PRIMARY KEY (model_id, frame_id)
) WITHOUT ROWID;
CREATE INDEX rankings_by_frame ON rankings (frame_id);
