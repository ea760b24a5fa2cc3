//! Telling a board, once, of what stops its work while nobody is asking.

use crate::board;
use crate::dispatch::day;
use crate::dispatch::reason::Reason;
use crate::model::{Announcement, Card, CardId, Result};
use crate::store::{Tx, WriteTx};

/// An announcement that the board of `card` has not had yet.
pub(super) struct Untold {
    card: CardId,
    announcement: Announcement,
    subject: String,
    occasion: String,
}

impl Untold {
    /// `card` is the first that waits for `reason`.
    pub(super) fn find(tx: &Tx, card: &Card, reason: &Reason) -> Result<Option<Self>> {
        let today = || day::of(tx.now());
        let (announcement, subject, occasion) = match reason.clone() {
            Reason::Resting(rest) => {
                let (subject, occasion) = (format!("rest {}", rest.agent), rest.since.to_string());
                (Announcement::Rest(rest), subject, occasion)
            }
            Reason::DailyStarts(cap) => (
                Announcement::DailyStarts(cap),
                "starts".into(),
                format!("{} {cap}", today()),
            ),
            Reason::DailySpend(cap) => (
                Announcement::DailySpend(cap),
                "spend".into(),
                format!("{} {cap}", today()),
            ),
            // One notice stands for all that the same worker made.
            Reason::WiderThanMaker { agent, maker } => {
                let from = card.metadata.automation.created_by_card_id.as_ref().unwrap_or(&card.id);
                let subject = format!("made by {from} for {agent}");
                (Announcement::WiderThanMaker { agent, maker }, subject, String::new())
            }
            _ => return Ok(None),
        };
        let is_told = tx.is_announced(&card.board, &subject, &occasion)?;
        Ok((!is_told).then(|| Self {
            card: card.id.clone(),
            announcement,
            subject,
            occasion,
        }))
    }

    pub(super) fn tell(self, tx: &WriteTx) -> Result<()> {
        let card = tx.card(&self.card)?;
        if tx.mark_announced(&card.board, &self.subject, &self.occasion)? {
            board::announce(tx, card, &self.announcement)?;
        }
        Ok(())
    }
}
