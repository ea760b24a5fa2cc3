//! The hashes of claim keys, and the slots that running cards fill.

use rusqlite::named_params;

use crate::model::{Card, KeyHash, Result};
use crate::store::engine::{Tx, WriteTx};

impl Tx<'_> {
    pub fn key_proves_claim(&self, card: &Card, key: &KeyHash) -> Result<bool> {
        let sql = "SELECT 1 FROM claim_keys WHERE card = :card AND hash = :hash";
        Ok(self
            .number(sql, named_params! { ":card": card.row, ":hash": &key.0[..] })?
            .is_some())
    }

    /// How many of `owner`'s slots are filled, over all boards, counting no further than `limit`.
    pub fn filled_slots(&self, owner: &str, limit: u32) -> Result<u32> {
        let sql =
            "SELECT count(*) FROM (SELECT 1 FROM cards WHERE slot_owner = :owner AND slot_until > :now LIMIT :limit)";
        Ok(self
            .one(
                sql,
                named_params! { ":owner": owner, ":now": self.now(), ":limit": limit },
                |columns| columns.next(),
            )?
            .unwrap_or(0))
    }
}

impl WriteTx<'_> {
    pub fn delete_claim_key(&self, card: &Card) -> Result<()> {
        let sql = "DELETE FROM claim_keys WHERE card = :card";
        self.run(sql, named_params! { ":card": card.row }).map(drop)
    }

    /// The key lasts until the card is saved without a claim, or gets another key.
    pub fn set_claim_key(&self, card: &Card, key: &KeyHash, generated: bool) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO claim_keys (card, hash, generated) VALUES (:card, :hash, :generated)";
        self.run(
            sql,
            named_params! { ":card": card.row, ":hash": &key.0[..], ":generated": generated },
        )
        .map(drop)
    }
}
