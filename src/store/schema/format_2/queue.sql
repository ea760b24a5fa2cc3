-- A start that waits. `queued_at` and `line_rank` are derived, and only a ready card has a rank.
ALTER TABLE cards ADD COLUMN queued TEXT;
ALTER TABLE cards ADD COLUMN queued_at INTEGER;
ALTER TABLE cards ADD COLUMN line_rank INTEGER;
CREATE INDEX cards_in_line ON cards (board, agent_id, line_rank, queued_at) WHERE line_rank IS NOT NULL;
CREATE INDEX cards_queued ON cards (board, due_at) WHERE queued_at IS NOT NULL;

ALTER TABLE cards ADD COLUMN repeat TEXT;
ALTER TABLE cards ADD COLUMN is_plan INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cards ADD COLUMN root_id TEXT;
CREATE INDEX cards_by_root ON cards (root_id) WHERE root_id IS NOT NULL;

-- Each agent's latest rest, which may be over.
CREATE TABLE agent_rests (
    agent TEXT PRIMARY KEY,
    rest TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The last occasion on which each board was told of a subject, such as the day on which a cap was reached.
CREATE TABLE announcements (
    board TEXT NOT NULL,
    subject TEXT NOT NULL,
    occasion TEXT NOT NULL,
    PRIMARY KEY (board, subject)
) STRICT, WITHOUT ROWID;

-- For finding the queued cards that cannot start.
CREATE INDEX cards_queued_by_agent ON cards (board, agent_id) WHERE queued_at IS NOT NULL;
CREATE INDEX cards_queued_behind_parents ON cards (board) WHERE queued_at IS NOT NULL AND open_parents > 0;

-- For finding a repeat from its first card or its last.
CREATE INDEX repeats_by_first ON cards (repeat ->> 'first') WHERE repeat IS NOT NULL;
CREATE INDEX repeats_by_last ON cards (repeat ->> 'last') WHERE repeat IS NOT NULL;
