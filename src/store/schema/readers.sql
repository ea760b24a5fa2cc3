-- Who is pinged on a card's notices, beside its creator.
CREATE TABLE followers (
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    person TEXT NOT NULL,
    PRIMARY KEY (card, person)
) STRICT, WITHOUT ROWID;

-- The filters of lists that are too long for a paging button's id. Only the newest are kept.
CREATE TABLE saved_filters (
    row INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    filters TEXT NOT NULL
) STRICT;
