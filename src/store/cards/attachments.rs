//! The bytes of attachments. Their records are entries on the card.

use rusqlite::named_params;

use crate::model::{Attachment, Card, Error, Result};
use crate::store::engine::{Tx, WriteTx};

impl Tx<'_> {
    pub fn attachment(&self, id: &str) -> Result<(Attachment, Vec<u8>)> {
        let missing = || Error::not_found("Attachment", id);
        let sql = "SELECT card, content FROM attachment_contents WHERE id = :id";
        let (row, content) = self
            .one(sql, named_params! { ":id": id }, |columns| {
                Ok((columns.next()?, columns.next()?))
            })?
            .ok_or_else(missing)?;
        let card = self.if_reached(Some(self.card_at(row)?))?.ok_or_else(missing)?;
        Ok((self.entry(&card, id)?.ok_or_else(missing)?, content))
    }
}

impl WriteTx<'_> {
    pub fn insert_attachment_content(&self, card: &Card, id: &str, content: &[u8]) -> Result<()> {
        let sql = "INSERT INTO attachment_contents (id, card, content) VALUES (:id, :card, :content)";
        self.run(sql, named_params! { ":id": id, ":card": card.row, ":content": content })
            .map(drop)
    }

    pub fn delete_attachment_content(&self, card: &Card, id: &str) -> Result<()> {
        self.run(
            "DELETE FROM attachment_contents WHERE id = :id AND card = :card",
            named_params! { ":id": id, ":card": card.row },
        )
        .map(drop)
    }
}
