//! Carrying out a request once, however often it is delivered.
//!
//! The receipt is written in the transaction of the request's first change, so a crash keeps both or neither.

use rusqlite::named_params;

use super::tx::{Tx, WriteTx};
use crate::model::{Error, HOUR, Millis, Result};

/// Longer than any platform delivers again, and than any offer can be taken up.
const KEPT: Millis = 8 * 24 * HOUR;

impl Tx<'_> {
    /// Whether another delivery has carried out the request.
    pub fn is_repeated(&self) -> Result<bool> {
        let Some(receipt) = self.grant().receipt() else {
            return Ok(false);
        };
        let sql = "SELECT 1 FROM receipts WHERE key = :key AND delivery != :delivery";
        let params = named_params! { ":key": receipt.key, ":delivery": receipt.delivery };
        Ok(self.number(sql, params)?.is_some())
    }

    pub fn check_not_repeated(&self) -> Result<()> {
        if self.is_repeated()? {
            return Err(Error::refused("That has been done already, so I did not do it again."));
        }
        Ok(())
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
            _ => self.forget_old_receipts(),
        }
    }

    fn forget_old_receipts(&self) -> Result<()> {
        let sql = "DELETE FROM receipts WHERE at < :oldest";
        self.run(sql, named_params! { ":oldest": self.now() - KEPT }).map(drop)
    }
}
