//! Access that was given from chat and not in the config: owners who paired, and what `grant` gave.

use ring::digest::{SHA256, digest};
use rusqlite::named_params;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use super::bindings::board_of;
use crate::auth::{Gate, Policy, Scope, Stored};
use crate::model::{
    Access, Actor, BoardId, ChannelId, Error, MINUTE, Millis, PersonId, PlatformId, Result, Who, new_secret,
};
use crate::store::engine::{Store, Tx, WriteTx};

pub(crate) const PAIRING_MINUTES: i64 = 10;
/// The gate looks through a board's grants at each command. A role covers any number of people.
const MOST_GRANTS: i64 = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardGrant {
    pub who: Who,
    pub access: Access,
    pub giver: Actor,
    pub given_at: Millis,
}

impl FromSql for Access {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value.as_str()? {
            "owner" => Ok(Self::Owner),
            scope => (scope.parse().ok().and_then(Scope::access)).ok_or(FromSqlError::InvalidType),
        }
    }
}

impl Store {
    /// The gate to this store, which knows the bindings and the access that are kept in it.
    pub fn gate(&self, policy: Policy) -> Gate {
        Gate::new(policy, self.clone())
    }
}

impl Stored for Store {
    fn board_of(&self, channel: &ChannelId) -> Result<Option<BoardId>> {
        board_of(&*self.lend()?, channel)
    }

    fn access_on(&self, board: Option<&BoardId>, person: Option<&PersonId>) -> Result<Vec<(Who, Access)>> {
        let sql = "SELECT person, 'owner' FROM paired_owners WHERE :person IS NULL OR person = :person
                   UNION ALL
                   SELECT who, access FROM board_grants
                   WHERE board = :board AND (:person IS NULL OR who = :person OR instr(who, ':role:'))";
        let connection = self.lend()?;
        let mut statement = connection.prepare_cached(sql)?;
        let params = named_params! { ":person": person, ":board": board };
        let rows = statement.query_map(params, |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

impl Tx<'_> {
    /// Each with the name that they had when they paired.
    pub fn paired_owners(&self) -> Result<Vec<(PersonId, String)>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT person, name FROM paired_owners ORDER BY paired_at";
        self.all(sql, [], |columns| Ok((columns.next()?, columns.next()?)))
    }

    pub fn board_grants(&self, board: &BoardId) -> Result<Vec<BoardGrant>> {
        self.grant().require(Access::Owner)?;
        let sql = "SELECT who, access, giver_id, giver_name, given_at FROM board_grants WHERE board = :board
                   ORDER BY given_at";
        self.all(sql, named_params! { ":board": board }, |columns| {
            Ok(BoardGrant {
                who: columns.next()?,
                access: columns.next()?,
                giver: Actor {
                    id: columns.next()?,
                    name: columns.next()?,
                },
                given_at: columns.next()?,
            })
        })
    }
}

impl WriteTx<'_> {
    /// A code that makes one person on `platform` an owner. Only its hash is kept.
    pub fn new_pairing_code(&self, platform: PlatformId) -> Result<String> {
        self.grant().require(Access::Owner)?;
        let code = new_secret::<12>()?;
        self.run(
            "DELETE FROM pairing_codes WHERE expires_at <= :now",
            named_params! { ":now": self.now() },
        )?;
        self.run(
            "INSERT INTO pairing_codes VALUES (:hash, :platform, :expires_at)",
            named_params! {
                ":hash": hash(&code),
                ":platform": platform,
                ":expires_at": self.now() + PAIRING_MINUTES * MINUTE,
            },
        )?;
        Ok(code)
    }

    /// Spends `code` to make `person` an owner. Returns whether it was a live code for their platform.
    pub fn pair(&self, code: &str, person: &PersonId, name: &str) -> Result<bool> {
        self.grant().require(Access::Owner)?;
        let spent = self.run(
            "DELETE FROM pairing_codes WHERE hash = :hash AND platform = :platform AND expires_at > :now",
            named_params! { ":hash": hash(code), ":platform": person.platform(), ":now": self.now() },
        )?;
        if spent > 0 {
            self.run(
                "INSERT OR REPLACE INTO paired_owners VALUES (:person, :name, :now)",
                named_params! { ":person": person, ":name": name, ":now": self.now() },
            )?;
        }
        Ok(spent > 0)
    }

    /// Returns whether they were a paired owner.
    pub fn unpair(&self, person: &PersonId) -> Result<bool> {
        self.grant().require(Access::Owner)?;
        Ok(self.run(
            "DELETE FROM paired_owners WHERE person = :person",
            named_params! { ":person": person },
        )? > 0)
    }

    /// Replaces what `who` was granted on `board`. Returns whether they had been granted anything.
    pub fn set_board_grant(&self, board: &BoardId, who: &Who, access: Option<Access>) -> Result<bool> {
        self.grant().require(Access::Owner)?;
        let sql = "DELETE FROM board_grants WHERE board = :board AND who = :who";
        let had_one = self.run(sql, named_params! { ":board": board, ":who": who })? > 0;
        let Some(access) = access else { return Ok(had_one) };
        let sql = "SELECT count(*) FROM board_grants WHERE board = :board";
        if self.number(sql, named_params! { ":board": board })? >= Some(MOST_GRANTS) {
            return Err(Error::refused(format!(
                "A board takes at most {MOST_GRANTS} grants. Take one back, or grant to a role."
            )));
        }
        let giver = self.grant().actor();
        self.run(
            "INSERT INTO board_grants VALUES (:board, :who, :access, :giver_id, :giver_name, :now)",
            named_params! {
                ":board": board,
                ":who": who,
                ":access": access.as_str(),
                ":giver_id": giver.id,
                ":giver_name": giver.name,
                ":now": self.now(),
            },
        )?;
        Ok(had_one)
    }
}

fn hash(code: &str) -> Vec<u8> {
    digest(&SHA256, code.to_ascii_lowercase().as_bytes()).as_ref().to_vec()
}
