CREATE INDEX cards_by_arrival
    ON cards (board, status, archived_at IS NOT NULL, coalesce(status_changed_at, completed_at, created_at));

-- Most events have no ending, and the first test spares them the table that SQLite builds for the second.
CREATE INDEX events_of_failure ON events (board, at)
    WHERE ending IS NOT NULL AND ending IN ('failed', 'unusable', 'unsaved', 'check_failed', 'released', 'not_landed');

-- Findings on finished and archived cards are listed last.
UPDATE cards SET finding_at = -1 WHERE finding_at IS NOT NULL AND (status = 'done' OR archived_at IS NOT NULL);

-- A facet for each person, of the cards that they made or follow.
INSERT INTO list_index
SELECT 'p:' || person, listed.board, lane, listed.position, listed.created_at, row
FROM (
    SELECT row AS own, creator_id AS person FROM cards WHERE creator_id <> 'system' AND creator_id NOT GLOB 'agent:*'
    UNION SELECT card, person FROM followers
)
JOIN cards ON row = own
JOIN list_index AS listed ON facet = '' AND listed.card = own;

INSERT INTO list_counts
SELECT facet, board, lane, count(*) FROM list_index WHERE facet GLOB 'p:*' GROUP BY facet, board, lane;

-- The done cards that are not archived, newest first. `lists.rs` explains these numbers.
INSERT INTO list_index
SELECT facet, listed.board, lane | 128, (1 << 42) - coalesce(status_changed_at, completed_at, cards.created_at), 0, card
FROM list_index AS listed JOIN cards ON row = card
WHERE lane >> 2 = 8;
