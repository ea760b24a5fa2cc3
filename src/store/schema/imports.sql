-- Boards on which an import left cards that would start or time out by themselves. Resuming the board lifts the hold.
CREATE TABLE import_holds (
    board TEXT PRIMARY KEY REFERENCES paused_boards ON DELETE CASCADE,
    -- A person had paused it already. Only such a pause is exported.
    paused_before INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The ids of deleted cards, so that repeating an import does not bring them back.
CREATE INDEX deletions ON events (detail) WHERE card IS NULL;
