-- What has been said in chat unasked, and what is still owed. None of it is part of a board's data.

-- How far the event log has been turned into rows of `notices`. There is no row until a bot first runs.
CREATE TABLE notice_cursor (
    only INTEGER PRIMARY KEY CHECK (only = 0),
    after_event INTEGER NOT NULL
) STRICT;

-- When each channel that the config binds was first seen, as `bindings.after_event` is for the others.
CREATE TABLE configured_channels (
    channel TEXT PRIMARY KEY,
    board TEXT NOT NULL,
    after_event INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Each destination's place in the log: the events that it is owed, and those whose message may yet gain facts.
CREATE TABLE notices (
    destination TEXT NOT NULL,
    event INTEGER NOT NULL,
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    queued_at INTEGER NOT NULL,
    -- Shared by the notices that go out as one message. Set before it is sent, so that a retry sends the same one.
    digest TEXT,
    posted TEXT,
    -- The message shows the log up to `shown`, and should show it up to `wanted`.
    shown INTEGER NOT NULL DEFAULT 0,
    wanted INTEGER NOT NULL,
    problem TEXT,
    PRIMARY KEY (destination, event)
) STRICT, WITHOUT ROWID;

CREATE INDEX notices_by_card ON notices (card);
CREATE INDEX notices_due ON notices (destination, event) WHERE shown < wanted;
CREATE INDEX notices_kept ON notices (queued_at) WHERE posted IS NOT NULL;

CREATE TABLE live_boards (
    channel TEXT PRIMARY KEY,
    state TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE card_threads (
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    channel TEXT NOT NULL,
    thread TEXT NOT NULL,
    -- The progress message that still says that the card is running.
    progress TEXT,
    PRIMARY KEY (card, channel)
) STRICT, WITHOUT ROWID;

CREATE INDEX card_threads_in_progress ON card_threads (card) WHERE progress IS NOT NULL;

-- Channels that have been told that the bot may not open threads in them.
CREATE TABLE threadless_channels (
    channel TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
