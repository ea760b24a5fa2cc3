-- Times are Unix milliseconds. Small nested values are JSON, in the shape they have on the wire.

CREATE TABLE cards (
    row INTEGER PRIMARY KEY,
    -- What a list shows comes first, so that reading it never follows a long note onto another page.
    id TEXT NOT NULL UNIQUE,
    board TEXT NOT NULL,
    title TEXT NOT NULL CHECK (title <> ''),
    status TEXT NOT NULL,
    priority TEXT NOT NULL,
    labels TEXT,
    agent_id TEXT,
    position INTEGER NOT NULL CHECK (position >= 0),
    updated_at INTEGER NOT NULL,
    archived_at INTEGER,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    completed_at INTEGER,
    status_changed_at INTEGER,
    lifecycle_reported_at INTEGER,
    failure_count INTEGER NOT NULL,
    template TEXT,
    placement TEXT,
    creator_id TEXT,
    creator_name TEXT,
    session_key TEXT,
    run_id TEXT,
    task_id TEXT,
    -- Derived from the card on every save, for the indexes below.
    open_parents INTEGER NOT NULL CHECK (open_parents >= 0),
    session TEXT,
    idempotency_key TEXT,
    tenant TEXT,
    due_at INTEGER,
    finding_at INTEGER,
    slot_owner TEXT,
    slot_until INTEGER,
    tally TEXT NOT NULL,
    claim TEXT,
    execution TEXT,
    worker_protocol TEXT,
    stale TEXT,
    diagnostics TEXT,
    automation TEXT,
    source_url TEXT,
    notes TEXT
) STRICT;

CREATE INDEX cards_by_board ON cards (board, id);
CREATE INDEX cards_by_change ON cards (board, updated_at);
CREATE INDEX cards_by_session ON cards (session, updated_at) WHERE session IS NOT NULL;
CREATE INDEX cards_by_task ON cards (task_id, updated_at) WHERE task_id IS NOT NULL;
CREATE INDEX cards_by_run ON cards (coalesce(run_id, execution ->> 'runId'), updated_at)
    WHERE run_id IS NOT NULL OR execution IS NOT NULL;
CREATE INDEX cards_by_idempotency_key ON cards (idempotency_key, board) WHERE idempotency_key IS NOT NULL;
CREATE INDEX cards_due ON cards (board, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX cards_with_findings ON cards (board, finding_at) WHERE finding_at IS NOT NULL;
CREATE INDEX cards_with_stored_findings ON cards (board) WHERE diagnostics IS NOT NULL;
CREATE INDEX cards_in_slots ON cards (slot_owner, slot_until) WHERE slot_owner IS NOT NULL;
CREATE INDEX cards_ready ON cards (board, updated_at) WHERE status = 'ready' AND archived_at IS NULL;
CREATE INDEX cards_done_by_agent ON cards (agent_id, board, updated_at) WHERE status = 'done' AND agent_id IS NOT NULL;

-- The hash of the key to a card's claim. Only a key that we generated may serve as a bearer.
CREATE TABLE claim_keys (
    card INTEGER PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    hash BLOB NOT NULL,
    generated INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX claim_keys_by_hash ON claim_keys (hash) WHERE generated;

CREATE TABLE dependencies (
    child INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    parent INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    PRIMARY KEY (child, parent),
    CHECK (child <> parent)
) STRICT, WITHOUT ROWID;

CREATE INDEX dependencies_by_parent ON dependencies (parent);

-- Every list, ready sorted and ready counted. `shelves.rs` says what a facet and a lane are.
CREATE TABLE shelves (
    facet TEXT NOT NULL,
    board TEXT NOT NULL,
    lane INTEGER NOT NULL,
    position INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    card INTEGER NOT NULL,
    PRIMARY KEY (facet, board, lane, position, created_at, card)
) STRICT, WITHOUT ROWID;

CREATE TABLE shelf_counts (
    facet TEXT NOT NULL,
    board TEXT NOT NULL,
    lane INTEGER NOT NULL,
    cards INTEGER NOT NULL CHECK (cards > 0),
    PRIMARY KEY (facet, board, lane)
) STRICT, WITHOUT ROWID;

-- Trigrams find part of a word in any script. It only proposes candidates, so it keeps no text and no positions.
CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1'
);

-- A search opens every segment and seeks within its pages, so keep the segments few and the pages small.
INSERT INTO search (search, rank) VALUES ('automerge', 2), ('pgsz', 1000);

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The last card row in `search`, and the last notification's sequence.
INSERT INTO counters VALUES ('searchable', 0), ('notification', 0);
