//! Carrying out a request once, however often it is delivered.
//!
//! The receipt is written in the transaction of the request's first change, so a crash keeps both or neither.

use rusqlite::named_params;

use super::tx::{Tx, WriteTx};
use crate::model::{Error, HOUR, Millis, Result};

/// Longer than any platform delivers again, and than any offer can be taken up.
const KEPT: Millis = 8 * 24 * HOUR;

impl Tx<'_> {
    /// Refuses a request that another delivery has carried out.
    pub fn check_not_repeated(&self) -> Result<()> {
        let Some(receipt) = self.grant().receipt() else {
            return Ok(());
        };
        let sql = "SELECT 1 FROM receipts WHERE key = :key AND delivery != :delivery";
        match self.number(
            sql,
            named_params! { ":key": receipt.key, ":delivery": receipt.delivery },
        )? {
            Some(_) => Err(Error::refused("That has been done already, so I did not do it again.")),
            None => Ok(()),
        }
    }
}

impl WriteTx<'_> {
    pub(super) fn write_receipt(&self) -> Result<()> {
        let Some(receipt) = self.grant().receipt() else {
            return Ok(());
        };
        let params = named_params! { ":key": receipt.key, ":delivery": receipt.delivery, ":now": self.now() };
        match self.run("INSERT OR IGNORE INTO receipts VALUES (:key, :delivery, :now)", params)? {
            0 => self.check_not_repeated(),
            _ => Ok(()),
        }
    }

    pub(in crate::store) fn forget_old_receipts(&self) -> Result<()> {
        let sql = "DELETE FROM receipts WHERE at < :oldest";
        self.run(sql, named_params! { ":oldest": self.now() - KEPT }).map(drop)
    }
}
