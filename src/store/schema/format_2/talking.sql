-- A file's bytes are kept in chunks, so that no write is long and no read holds a whole file.
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    -- Null until the file is put on a card.
    card INTEGER REFERENCES cards ON DELETE CASCADE,
    received_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX files_by_card ON files (card, received_at);

CREATE TABLE file_chunks (
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    ordinal INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (file, ordinal)
) STRICT;

INSERT INTO files SELECT id, card, 0 FROM attachment_contents;
INSERT INTO file_chunks SELECT id, 0, content FROM attachment_contents;
DROP TABLE attachment_contents;

CREATE TABLE conversations (
    card INTEGER PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;
