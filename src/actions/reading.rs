//! Reading what an attempt said and did.

use super::service::Actions;
use crate::auth::Grant;
use crate::model::{Access, Attempt, CardId, Error, Result};

/// The end of what an attempt's worker said and did.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    pub attempt: Attempt,
    /// Empty if the worker was silent, or was not ours.
    pub text: String,
}

impl Actions {
    /// That of the attempt named, or else of the latest. `None` if the card has never run.
    ///
    /// It takes a writer, since it can quote any file or output that the worker saw.
    pub fn transcript(&self, grant: &Grant, id: &CardId, attempt: Option<&str>) -> Result<Option<Transcript>> {
        grant.require(Access::Write)?;
        self.store.read(grant, |tx| {
            let card = tx.card(id)?;
            let attempt = match attempt {
                Some(named) => Some(
                    tx.entry(&card, named)?
                        .ok_or_else(|| Error::not_found("Attempt", named))?,
                ),
                None => tx.newest::<Attempt>(&card, 1)?.pop(),
            };
            let Some(attempt) = attempt else { return Ok(None) };
            let text = match self.dispatcher.live_transcript(id, &attempt.id) {
                Some(so_far) => so_far,
                None => tx.transcript(&card, &attempt.id)?.unwrap_or_default(),
            };
            Ok(Some(Transcript { attempt, text }))
        })
    }
}
