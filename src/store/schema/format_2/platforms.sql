-- Those who became owners by sending a code from `workboard pair`.
CREATE TABLE paired_owners (
    person TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    paired_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE pairing_codes (
    hash BLOB PRIMARY KEY,
    platform TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What `grant` gave. It can never make an owner.
CREATE TABLE board_grants (
    board TEXT NOT NULL,
    who TEXT NOT NULL,
    access TEXT NOT NULL CHECK (access IN ('operator.read', 'operator.write', 'operator.admin')),
    giver_id TEXT NOT NULL,
    giver_name TEXT NOT NULL,
    given_at INTEGER NOT NULL,
    PRIMARY KEY (board, who)
) STRICT, WITHOUT ROWID;

-- Requests that have been carried out, and may be delivered again. `delivery` is the one that was carried out.
CREATE TABLE receipts (
    key TEXT PRIMARY KEY,
    delivery TEXT NOT NULL,
    at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What the bot remembers of its own messages, such as the card that one is about.
CREATE TABLE chat_memory (
    key TEXT NOT NULL UNIQUE,
    value TEXT NOT NULL,
    -- It holds people's words, so a backup that must forget a deleted card leaves it out.
    has_words INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE INDEX chat_memory_by_expiry ON chat_memory (expires_at);

DROP TABLE saved_filters;

CREATE TABLE moved_channels (
    old TEXT PRIMARY KEY,
    new TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Each destination has three queues, so that no question waits behind finished cards or edits.
ALTER TABLE notices ADD COLUMN lane TEXT NOT NULL DEFAULT 'question';

UPDATE notices SET lane = 'result' WHERE (SELECT to_status FROM events WHERE sequence = event) = 'done';
UPDATE notices SET lane = 'edit' WHERE posted IS NOT NULL;

DROP INDEX notices_due;
CREATE INDEX notices_due ON notices (destination, lane, event) WHERE shown < wanted;
