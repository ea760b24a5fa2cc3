//! The lists on a card. Each write counts itself in the card's tally, which the caller then saves.

use rusqlite::named_params;

use crate::model::{Attempt, Card, Entry, List, ProofStatus, Result};
use crate::store::engine::{Json, Tx, WriteTx};

impl Tx<'_> {
    pub fn attempt(&self, card: &Card, id: &str) -> Result<Option<Attempt>> {
        match &card.attempt {
            Some(latest) if latest.id == id => Ok(Some(latest.clone())),
            _ => self.entry(card, id),
        }
    }

    /// The newest attempt that got as far as the card's branch.
    pub fn last_attempt_on_branch(&self, card: &Card) -> Result<Option<Attempt>> {
        let is_on_branch = |attempt: &Attempt| attempt.branch.is_some();
        match card.attempt.clone().filter(is_on_branch) {
            Some(latest) => Ok(Some(latest)),
            None => Ok(self
                .newest(card, List::Attempts.window())?
                .into_iter()
                .rfind(is_on_branch)),
        }
    }

    /// The newest `limit` entries, after leaving out the newest `skip`, oldest first.
    pub fn entries<E: Entry>(&self, card: &Card, skip: u32, limit: u32) -> Result<Vec<E>> {
        if card.tally.of(E::LIST) <= skip {
            return Ok(Vec::new());
        }
        let sql = "SELECT body FROM entries WHERE card = :card AND list = :list ORDER BY ordinal DESC
                   LIMIT :limit OFFSET :skip";
        let mut entries = self.all(
            sql,
            named_params! { ":card": card.row, ":list": E::LIST, ":limit": limit, ":skip": skip },
            |columns| columns.json(),
        )?;
        entries.reverse();
        Ok(entries)
    }

    /// The newest `limit` entries, oldest first.
    pub fn newest<E: Entry>(&self, card: &Card, limit: u32) -> Result<Vec<E>> {
        self.entries(card, 0, limit)
    }

    pub fn entry<E: Entry>(&self, card: &Card, id: &str) -> Result<Option<E>> {
        let sql =
            "SELECT body FROM entries WHERE card = :card AND list = :list AND id = :id ORDER BY ordinal DESC LIMIT 1";
        self.one(
            sql,
            named_params! { ":card": card.row, ":list": E::LIST, ":id": id },
            |columns| columns.json(),
        )
    }
}

impl WriteTx<'_> {
    pub fn append_entry<E: Entry>(&self, card: &mut Card, entry: &E) -> Result<()> {
        let sql = "INSERT INTO entries (card, list, ordinal, id, target, body) VALUES (
                       :card, :list, coalesce((SELECT max(ordinal) + 1 FROM entries WHERE card = :card
                           AND list = :list), 0),
                       :id, :target, :body
                   )";
        self.run(
            sql,
            named_params! {
                ":card": card.row,
                ":list": E::LIST,
                ":id": entry.id(),
                ":target": entry.target(),
                ":body": Json(entry),
            },
        )?;
        card.tally.entries[E::LIST as usize] += 1;
        self.recount_failed_proof::<E>(card)
    }

    /// Puts `entry` in the place of the one with its id.
    pub fn replace_entry<E: Entry>(&self, card: &mut Card, entry: &E) -> Result<()> {
        let sql =
            "UPDATE entries SET target = :target, body = :body WHERE card = :card AND list = :list AND ordinal = (
                       SELECT ordinal FROM entries WHERE card = :card AND list = :list AND id = :id
                           ORDER BY ordinal DESC
                   )";
        self.run(
            sql,
            named_params! {
                ":card": card.row,
                ":list": E::LIST,
                ":id": entry.id(),
                ":target": entry.target(),
                ":body": Json(entry),
            },
        )?;
        self.recount_failed_proof::<E>(card)
    }

    /// Whether the card had such an entry.
    pub fn remove_entry<E: Entry>(&self, card: &mut Card, id: &str) -> Result<bool> {
        let sql = "DELETE FROM entries WHERE card = :card AND list = :list AND id = :id";
        let removed = self.run(sql, named_params! { ":card": card.row, ":list": E::LIST, ":id": id })?;
        card.tally.entries[E::LIST as usize] -= removed as u32;
        self.recount_failed_proof::<E>(card)?;
        Ok(removed > 0)
    }

    fn recount_failed_proof<E: Entry>(&self, card: &mut Card) -> Result<()> {
        if E::LIST == List::Proof {
            let sql =
                "SELECT count(*) FROM entries WHERE card = :card AND list = :list AND body ->> 'status' = :status";
            let values = named_params! { ":card": card.row, ":list": E::LIST, ":status": ProofStatus::Failed.as_str() };
            card.tally.failed_proof = self.one(sql, values, |columns| columns.next())?.unwrap_or(0);
        }
        Ok(())
    }
}
