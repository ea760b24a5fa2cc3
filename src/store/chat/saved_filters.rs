//! The filters of a list, kept under a short key for paging buttons that cannot hold them.

use ring::digest::{SHA256, digest};
use rusqlite::named_params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::auth::Grant;
use crate::model::{Error, Result};
use crate::store::engine::{Store, Tx};

const KEPT: i64 = 10_000;
const KEY_BYTES: usize = 12;

impl Tx<'_> {
    pub fn saved_filters<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.one(
            "SELECT filters FROM saved_filters WHERE key = :key",
            named_params! { ":key": key },
            |columns| columns.json(),
        )
    }
}

impl Store {
    /// Returns their key. It depends only on the filters, so turning a page writes nothing.
    pub async fn save_filters(&self, grant: &Grant, filters: &impl Serialize) -> Result<String> {
        let filters = serde_json::to_string(filters).map_err(Error::internal)?;
        let key = hex::encode(&digest(&SHA256, filters.as_bytes()).as_ref()[..KEY_BYTES]);
        if self
            .read(grant, |tx| {
                tx.number(
                    "SELECT row FROM saved_filters WHERE key = :key",
                    named_params! { ":key": &key },
                )
            })?
            .is_some()
        {
            return Ok(key);
        }
        self.write_for_reader(grant, move |tx| {
            tx.run(
                "INSERT OR IGNORE INTO saved_filters (key, filters) VALUES (:key, :filters)",
                named_params! { ":key": key, ":filters": filters },
            )?;
            tx.run(
                "DELETE FROM saved_filters WHERE row <= (SELECT max(row) FROM saved_filters) - :kept",
                named_params! { ":kept": KEPT },
            )?;
            Ok(key)
        })
        .await
    }
}
