-- A deletion logs an event of its own before the card's events go, so `sequence` is never used twice.
CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    card INTEGER REFERENCES cards ON DELETE CASCADE,
    board TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    from_status TEXT,
    to_status TEXT,
    session_key TEXT,
    run_id TEXT,
    actor_id TEXT,
    actor_name TEXT,
    origin TEXT,
    imported INTEGER NOT NULL,
    detail TEXT
) STRICT;

CREATE INDEX events_by_card ON events (card);

-- Attempts, comments, links, proof, artifacts, attachment records and worker logs, each card's side by side.
CREATE TABLE entries (
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    list TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    id TEXT NOT NULL,
    -- For a link, the id of the card that it points to.
    target TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (card, list, ordinal)
) STRICT, WITHOUT ROWID;

CREATE INDEX entries_by_target ON entries (target) WHERE target IS NOT NULL;

CREATE TABLE attachment_contents (
    id TEXT NOT NULL UNIQUE,
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;

CREATE INDEX attachment_contents_by_card ON attachment_contents (card);

CREATE TABLE notifications (
    -- The sequence, or for an imported notification without one, its time in microseconds.
    rank INTEGER NOT NULL,
    id TEXT NOT NULL,
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    board TEXT NOT NULL,
    kind TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    sequence INTEGER,
    message TEXT NOT NULL,
    session_key TEXT,
    run_id TEXT,
    PRIMARY KEY (rank, id, card)
) STRICT, WITHOUT ROWID;

CREATE INDEX notifications_by_card ON notifications (card);
CREATE INDEX notifications_by_board ON notifications (board);
