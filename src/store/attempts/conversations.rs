//! Each card's conversation with its agent, and the comments that are to go into it.

use rusqlite::named_params;

use crate::model::{Card, CardId, Comment, Conversation, List, Result};
use crate::store::engine::{Json, Tx, WriteTx};

impl Tx<'_> {
    pub fn conversation(&self, card: &Card) -> Result<Option<Conversation>> {
        let sql = "SELECT body FROM conversations WHERE card = :card";
        self.one(sql, named_params! { ":card": card.row }, |columns| columns.json())
    }

    /// The position after the card's last comment.
    pub fn end_of_comments(&self, card: &Card) -> Result<u32> {
        let sql = "SELECT ordinal + 1 FROM entries WHERE card = :card AND list = :list ORDER BY ordinal DESC LIMIT 1";
        let end = self.one(
            sql,
            named_params! { ":card": card.row, ":list": List::Comments },
            |columns| columns.next(),
        );
        Ok(end?.unwrap_or(0))
    }

    /// The first `limit` comments from `position` on that neither an agent nor we wrote, each with the position after it.
    pub fn comments_by_people(&self, card: &Card, position: u32, limit: u32) -> Result<Vec<(u32, Comment)>> {
        let sql = "SELECT ordinal + 1, body FROM entries WHERE card = :card AND list = :list AND ordinal >= :position
                       AND body ->> '$.author.id' NOT GLOB 'agent:*' AND body ->> '$.author.id' <> 'system'
                   ORDER BY ordinal LIMIT :limit";
        self.all(
            sql,
            named_params! { ":card": card.row, ":list": List::Comments, ":position": position, ":limit": limit },
            |columns| Ok((columns.next()?, columns.json()?)),
        )
    }
}

impl WriteTx<'_> {
    /// Does nothing if the card is gone.
    pub fn save_conversation(&self, card: &CardId, conversation: &Conversation) -> Result<()> {
        let sql = "INSERT INTO conversations (card, body) SELECT row, :body FROM cards WHERE id = :id
                   ON CONFLICT DO UPDATE SET body = :body";
        self.run(sql, named_params! { ":id": card, ":body": Json(conversation) })
            .map(drop)
    }
}
