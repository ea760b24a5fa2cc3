//! Finding cards by when something happened to them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use rusqlite::named_params;

use super::pages::Total;
use crate::model::{Millis, Result, Status, Summary};
use crate::store::engine::Tx;

/// Counting stops here, so that it costs the same on any board.
pub(crate) const ARRIVALS_COUNTED: usize = 500;

/// The cards within reach that came to a column at some time, and are still there.
#[derive(Clone, Debug)]
pub struct Arrivals {
    pub status: Status,
    pub during: RangeInclusive<Millis>,
    pub include_archived: bool,
}

macro_rules! select_arrivals {
    () => {
        "SELECT coalesce(status_changed_at, completed_at, created_at) AS since, row FROM cards
         INDEXED BY cards_by_arrival
         WHERE board = :board AND status = :status AND (archived_at IS NOT NULL) = :archived
           AND since BETWEEN :first AND :last
         ORDER BY since DESC LIMIT :limit"
    };
}

impl Tx<'_> {
    /// The latest `limit` of them, and how many there are.
    pub fn arrivals(&self, which: &Arrivals, limit: usize) -> Result<(Vec<Summary>, Total)> {
        let (mut found, mut count): (Vec<(Millis, i64)>, usize) = (Vec::new(), 0);
        for board in self.board_ids(None)? {
            for archived in [false, true]
                .into_iter()
                .filter(|archived| which.include_archived || !archived)
            {
                let key = named_params! {
                    ":board": board,
                    ":status": which.status,
                    ":archived": archived,
                    ":first": which.during.start(),
                    ":last": which.during.end(),
                };
                let (shown, counted) = (limit as i64, (ARRIVALS_COUNTED + 1 - count) as i64);
                let values = [key, named_params! { ":limit": shown }].concat();
                found.extend(self.all(select_arrivals!(), values, |columns| {
                    Ok((columns.next()?, columns.next()?))
                })?);
                let values = [key, named_params! { ":limit": counted }].concat();
                let sql = concat!("SELECT count(*) FROM (", select_arrivals!(), ")");
                count += self.number(sql, values)?.unwrap_or(0) as usize;
            }
        }
        found.sort_unstable_by_key(|&key| Reverse(key));
        let latest = found.iter().take(limit).map(|&(_, row)| self.summary_at(row));
        Ok((latest.collect::<Result<_>>()?, Total::up_to(count, ARRIVALS_COUNTED)))
    }

    /// The `limit` cards within reach that failed last, wherever they are now, and how many failed from `since` on.
    pub fn failures(&self, since: Millis, limit: usize) -> Result<(Vec<Summary>, Total)> {
        let sql = "SELECT at, card FROM events INDEXED BY events_of_failure
                   WHERE board = :board AND at >= :since AND ending IS NOT NULL
                     AND ending IN ('failed', 'unusable', 'unsaved', 'check_failed', 'released', 'not_landed')
                   ORDER BY at DESC LIMIT :limit";
        let mut found: Vec<(Millis, i64)> = Vec::new();
        for board in self.board_ids(None)? {
            let values = named_params! { ":board": board, ":since": since, ":limit": ARRIVALS_COUNTED as i64 + 1 };
            found.extend(self.all(sql, values, |columns| Ok((columns.next()?, columns.next()?)))?);
        }
        let (exact, mut seen) = (found.len() <= ARRIVALS_COUNTED, HashSet::new());
        found.sort_unstable_by_key(|&key| Reverse(key));
        found.retain(|&(_, row)| seen.insert(row));
        let latest = found.iter().take(limit).map(|&(_, row)| self.summary_at(row));
        let mut latest: Vec<_> = latest.collect::<Result<_>>()?;
        latest.retain(|card| self.grant().sees(&card.board));
        Ok((
            latest,
            Total {
                count: found.len() as u64,
                exact,
            },
        ))
    }
}
