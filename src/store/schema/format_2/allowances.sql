-- Workers' requests that someone has allowed for one card, or with no card for the whole board.
CREATE TABLE allowances (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    board TEXT NOT NULL,
    agent TEXT NOT NULL,
    card INTEGER REFERENCES cards ON DELETE CASCADE,
    kind TEXT NOT NULL,
    what TEXT NOT NULL,
    given_by TEXT NOT NULL,
    given_at INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX allowances_by_request ON allowances (board, agent, kind, what, coalesce(card, 0));
CREATE INDEX allowances_by_card ON allowances (card) WHERE card IS NOT NULL;

CREATE TRIGGER allowances_end_with_their_card AFTER UPDATE OF status ON cards WHEN NEW.status = 'done'
BEGIN
    DELETE FROM allowances WHERE card = NEW.row;
END;
