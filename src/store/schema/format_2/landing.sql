-- A person's approval of a commit. `landing_at` is its time, for as long as it waits to be landed.
ALTER TABLE cards ADD COLUMN approval TEXT;
ALTER TABLE cards ADD COLUMN landing_at INTEGER;
CREATE INDEX cards_to_land ON cards (landing_at) WHERE landing_at IS NOT NULL;

-- What is new since the attempt that was reviewed last.
ALTER TABLE attempt_outputs ADD COLUMN new_diff TEXT;

CREATE TABLE board_holds (
    board TEXT PRIMARY KEY,
    cause TEXT NOT NULL
) STRICT, WITHOUT ROWID;
