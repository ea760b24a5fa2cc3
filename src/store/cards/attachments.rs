//! The bytes of attachments, in chunks. Their records are entries on the card.

use rusqlite::named_params;

use crate::model::{Attachment, Card, Error, HOUR, List, Millis, Result};
use crate::store::engine::{Tx, WriteTx};

/// Also the most that RPC and MCP hand out.
pub(super) const CHUNK_BYTES: usize = 256 * 1024;
/// How long a file may wait to be put on a card.
const UPLOAD_LIFE: Millis = 24 * HOUR;

impl Tx<'_> {
    /// A small file, whole. [`Store::read_file`](crate::store::Store::read_file) reads one of any size.
    pub fn attachment(&self, id: &str) -> Result<(Attachment, Vec<u8>)> {
        match self.stored_attachment(id)? {
            (record, 0 | 1) => Ok((record, self.chunk(id, 0)?.unwrap_or_default())),
            (Attachment { file_name, .. }, _) => Err(Error::refused(format!(
                "{file_name} is over the {} KiB that can be read this way. A worker finds it at the path in its \
                 prompt, and anyone else on the card's web page.",
                CHUNK_BYTES >> 10
            ))),
        }
    }

    /// The copies of the artifacts that an attempt left, oldest first.
    pub fn artifact_files(&self, card: &Card, attempt: &str) -> Result<Vec<Attachment>> {
        let mut files: Vec<Attachment> = self.newest(card, List::Attachments.limit())?;
        files.retain(|file| file.copy_of.as_ref().is_some_and(|source| source.attempt_id == attempt));
        Ok(files)
    }

    /// Its record, and how many chunks it has.
    pub(super) fn stored_attachment(&self, id: &str) -> Result<(Attachment, u32)> {
        let missing = || Error::not_found("Attachment", id);
        let sql = "SELECT card, (SELECT count(*) FROM file_chunks WHERE file = :id) FROM files
                   WHERE id = :id AND card IS NOT NULL";
        let (row, chunks) = self
            .one(sql, named_params! { ":id": id }, |columns| {
                Ok((columns.next()?, columns.next()?))
            })?
            .ok_or_else(missing)?;
        let card = self.if_reached(Some(self.card_at(row)?))?.ok_or_else(missing)?;
        Ok((self.entry(&card, id)?.ok_or_else(missing)?, chunks))
    }

    /// It does not check the grant's reach.
    pub(in crate::store) fn chunk(&self, file: &str, ordinal: u32) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM file_chunks WHERE file = :file AND ordinal = :ordinal";
        self.one(sql, named_params! { ":file": file, ":ordinal": ordinal }, |columns| {
            columns.next()
        })
    }
}

impl WriteTx<'_> {
    pub fn insert_attachment_content(&self, card: &Card, id: &str, content: &[u8]) -> Result<()> {
        self.add_file(id)?;
        (0..)
            .zip(content.chunks(CHUNK_BYTES))
            .try_for_each(|(ordinal, bytes)| self.add_chunk(id, ordinal, bytes))?;
        self.give_file_to(card, id).map(drop)
    }

    /// Gives `card` the bytes of the file `from`, as the file `id`.
    pub fn copy_attachment_content(&self, card: &Card, id: &str, from: &str) -> Result<()> {
        self.add_file(id)?;
        let sql = "INSERT INTO file_chunks SELECT :id, ordinal, bytes FROM file_chunks WHERE file = :from";
        self.run(sql, named_params! { ":id": id, ":from": from })?;
        self.give_file_to(card, id).map(drop)
    }

    pub fn delete_attachment_content(&self, card: &Card, id: &str) -> Result<()> {
        let sql = "DELETE FROM files WHERE id = :id AND card = :card";
        self.run(sql, named_params! { ":id": id, ":card": card.row }).map(drop)
    }

    /// Whether the file was still waiting for a card.
    pub fn give_file_to(&self, card: &Card, id: &str) -> Result<bool> {
        let sql = "UPDATE files SET card = :card WHERE id = :id AND card IS NULL";
        Ok(self.run(sql, named_params! { ":id": id, ":card": card.row })? > 0)
    }

    pub(super) fn add_file(&self, id: &str) -> Result<()> {
        let sql = "INSERT INTO files (id, received_at) VALUES (:id, :now)";
        self.run(sql, named_params! { ":id": id, ":now": self.now() }).map(drop)
    }

    pub(super) fn add_chunk(&self, file: &str, ordinal: u32, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO file_chunks (file, ordinal, bytes) VALUES (:file, :ordinal, :bytes)";
        self.run(
            sql,
            named_params! { ":file": file, ":ordinal": ordinal, ":bytes": bytes },
        )
        .map(drop)
    }

    pub(super) fn discard_upload(&self, id: &str) -> Result<()> {
        let sql = "DELETE FROM files WHERE id = :id AND card IS NULL";
        self.run(sql, named_params! { ":id": id }).map(drop)
    }

    /// Two for each new upload is enough to catch up, and keeps the write short.
    pub(super) fn discard_old_uploads(&self) -> Result<()> {
        let sql = "DELETE FROM files
                   WHERE id IN (SELECT id FROM files WHERE card IS NULL AND received_at < :before LIMIT 2)";
        self.run(sql, named_params! { ":before": self.now() - UPLOAD_LIFE })
            .map(drop)
    }
}
