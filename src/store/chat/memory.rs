//! What the bot remembers of its own messages, by key and for a limited time.

use rusqlite::named_params;

use crate::model::{Access, Millis, Result};
use crate::store::engine::{Tx, WriteTx};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remembered {
    /// JSON.
    pub value: String,
    pub has_words: bool,
    pub expires_at: Millis,
}

impl Tx<'_> {
    pub fn remembered(&self, key: &str) -> Result<Option<String>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT value FROM chat_memory WHERE key = :key AND expires_at > :now";
        self.one(sql, named_params! { ":key": key, ":now": self.now() }, |columns| {
            columns.next()
        })
    }

    /// The keys that start with `start`, which ends in a space, and their values.
    pub fn remembered_under(&self, start: &str) -> Result<Vec<(String, String)>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT key, value FROM chat_memory
                   WHERE key >= :start AND key < rtrim(:start) || '!' AND expires_at > :now ORDER BY key";
        self.all(sql, named_params! { ":start": start, ":now": self.now() }, |columns| {
            Ok((columns.next()?, columns.next()?))
        })
    }
}

impl WriteTx<'_> {
    pub fn remember(&self, key: &str, it: &Remembered) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO chat_memory VALUES (:key, :value, :has_words, :expires_at)",
            named_params! { ":key": key, ":value": it.value, ":has_words": it.has_words, ":expires_at": it.expires_at },
        )
        .map(drop)
    }

    pub fn forget(&self, key: &str) -> Result<()> {
        self.run(
            "DELETE FROM chat_memory WHERE key = :key",
            named_params! { ":key": key },
        )
        .map(drop)
    }

    pub fn forget_expired(&self) -> Result<()> {
        self.run(
            "DELETE FROM chat_memory WHERE expires_at <= :now",
            named_params! { ":now": self.now() },
        )
        .map(drop)
    }
}
