-- A board may hold cards without having a row here.
CREATE TABLE boards (
    id TEXT PRIMARY KEY,
    name TEXT,
    description TEXT,
    icon TEXT,
    color TEXT,
    automation_job_id TEXT,
    default_workspace TEXT,
    default_workspace_access TEXT,
    orchestration TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    archived_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE paused_boards (
    board TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Channels bound from chat. Those in the config are not stored.
CREATE TABLE bindings (
    channel TEXT PRIMARY KEY,
    board TEXT NOT NULL,
    bound_at INTEGER NOT NULL,
    -- The end of the event log at that moment: nothing up to here is news to the channel.
    after_event INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE subscriptions (
    id TEXT NOT NULL UNIQUE,
    board TEXT NOT NULL,
    card_id TEXT,
    session_key TEXT,
    run_id TEXT,
    target TEXT,
    event_kinds TEXT,
    last_event_at INTEGER,
    last_event_id TEXT,
    last_event_sequence INTEGER,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
