//! A transaction, with the grant that it acts under and the instant at which it happens.

use std::borrow::Cow;
use std::ops::Deref;

use rusqlite::{CachedStatement, Connection, OptionalExtension, ToSql, named_params};

use super::columns::Columns;
use crate::auth::{Grant, Reach};
use crate::model::{Access, BoardId, Card, Claim, Error, KeyHash, Millis, Result};

/// A parameter's name and its value, as `named_params!` writes them.
type Param<'a> = (&'a str, &'a dyn ToSql);

pub struct Tx<'a> {
    pub(crate) connection: &'a Connection,
    grant: Cow<'a, Grant>,
    now: Millis,
    /// For a worker, the row of its card. It is looked up once, so the worker still reaches the card after finishing
    /// it.
    claimed: Option<i64>,
}

/// A transaction that may write. Only the writer thread has one.
pub struct WriteTx<'a>(Tx<'a>);

impl<'a> Tx<'a> {
    pub(crate) fn new(connection: &'a Connection, grant: &'a Grant, now: Millis) -> Result<Self> {
        let mut tx = Self {
            connection,
            grant: Cow::Borrowed(grant),
            now,
            claimed: None,
        };
        if let Reach::Claim(key) = grant.reach() {
            let (row, owner) = live_claim_of(&tx, key)?;
            tx.claimed = Some(row);
            tx.grant = Cow::Owned(grant.as_claim_owner(&owner));
        }
        Ok(tx)
    }

    pub fn grant(&self) -> &Grant {
        &self.grant
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    /// The card of the worker that this transaction acts for.
    pub fn claimed_card(&self) -> Result<Option<Card>> {
        self.claimed.map(|row| self.card_at(row)).transpose()
    }

    pub fn is_worker(&self) -> bool {
        self.claimed.is_some()
    }

    /// Whether a worker's transaction is about a card other than the worker's own.
    pub fn is_others(&self, card: &Card) -> bool {
        self.claimed.is_some_and(|own| own != card.row)
    }

    pub(crate) fn reaches(&self, row: i64, board: &BoardId) -> Result<bool> {
        match self.claimed {
            Some(own) => Ok(own == row || self.depends(own, row)? || self.depends(row, own)?),
            None => Ok(self.grant.sees(board)),
        }
    }

    /// Fails if `params` leaves a parameter out, because SQLite would silently bind it to null.
    fn prepare(&self, sql: &str, params: &[Param]) -> Result<CachedStatement<'a>> {
        let statement = self.connection.prepare_cached(sql)?;
        match statement.parameter_count() {
            wanted if wanted == params.len() => Ok(statement),
            wanted => Err(rusqlite::Error::InvalidParameterCount(params.len(), wanted).into()),
        }
    }

    pub(crate) fn one<'p, T>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'p>]>,
        read: impl FnOnce(&mut Columns) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .prepare(sql, params.as_ref())?
            .query_row(params.as_ref(), |row| read(&mut Columns::new(row)))
            .optional()?)
    }

    pub(crate) fn all<'p, T>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'p>]>,
        mut read: impl FnMut(&mut Columns) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.prepare(sql, params.as_ref())?;
        let rows = statement.query_map(params.as_ref(), |row| read(&mut Columns::new(row)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// As [`Self::all`], for more rows than should be held at once.
    pub(crate) fn each<'p, T, E: From<Error>>(
        &self,
        sql: &str,
        params: impl AsRef<[Param<'p>]>,
        mut read: impl FnMut(&mut Columns) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self.prepare(sql, params.as_ref())?;
        let mut rows = statement
            .query_map(params.as_ref(), |row| read(&mut Columns::new(row)))
            .map_err(Error::from)?;
        rows.try_for_each(|row| visit(row.map_err(Error::from)?))
    }

    /// The first column of the first row, unless there is none or it is null.
    pub(crate) fn number<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<Option<i64>> {
        Ok(self.one(sql, params, |columns| columns.next())?.flatten())
    }
}

impl<'a> WriteTx<'a> {
    pub(crate) fn new(connection: &'a Connection, grant: &'a Grant, now: Millis) -> Result<Self> {
        Tx::new(connection, grant, now).map(Self)
    }

    /// The number of rows changed.
    pub(crate) fn run<'p>(&self, sql: &str, params: impl AsRef<[Param<'p>]>) -> Result<usize> {
        Ok(self.prepare(sql, params.as_ref())?.execute(params.as_ref())?)
    }
}

impl<'a> Deref for WriteTx<'a> {
    type Target = Tx<'a>;

    fn deref(&self) -> &Tx<'a> {
        &self.0
    }
}

/// The row of the card that a generated key claims now, and the claim's owner.
fn live_claim_of(tx: &Tx, key: &KeyHash) -> Result<(i64, String)> {
    let sql = "SELECT row, claim FROM claim_keys JOIN cards ON row = card
               WHERE hash = :hash AND generated AND claim IS NOT NULL AND archived_at IS NULL";
    match tx.one(sql, named_params! { ":hash": &key.0[..] }, |columns| {
        Ok((columns.next()?, columns.json::<Claim>()?))
    })? {
        Some((row, claim)) if claim.is_live(tx.now()) => Ok((row, claim.owner_id)),
        _ => Err(Error::denied(
            Access::Write,
            "This claim key is not valid: its claim has ended, or never was.",
        )),
    }
}
