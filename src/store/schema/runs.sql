-- A worker that the dispatcher launched and has not seen end. It outlives its card, since the worker may too.
CREATE TABLE open_runs (
    card_id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    session_key TEXT NOT NULL,
    board TEXT NOT NULL,
    agent TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    -- What `daily_use` already holds of this run's cost, in millionths of a dollar.
    booked INTEGER
) STRICT, WITHOUT ROWID;

-- By the host's day. Deleting a card gives nothing back.
CREATE TABLE daily_use (
    day TEXT NOT NULL,
    board TEXT NOT NULL,
    agent TEXT NOT NULL,
    starts INTEGER NOT NULL,
    -- Millionths of a dollar; null until a run reports a cost.
    spent INTEGER,
    -- Runs that ended without reporting one.
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (day, board, agent)
) STRICT, WITHOUT ROWID;

CREATE TABLE agent_holds (
    agent TEXT PRIMARY KEY,
    cause TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The parts of an attempt that are too long to travel with its card.
CREATE TABLE run_outputs (
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    transcript TEXT NOT NULL,
    diff TEXT,
    UNIQUE (card, run_id)
) STRICT;
