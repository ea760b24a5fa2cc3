//! Telling a board, once, of what stops its work while nobody is asking.

use super::holdups::{Stuck, stuck_on};
use crate::board;
use crate::dispatch::attempt::Context;
use crate::dispatch::day;
use crate::dispatch::reason::Reason;
use crate::model::{Announcement, Card, CardId, Millis, Result};
use crate::store::{Tx, WriteTx};

/// An announcement that the board of `card` has not had yet.
pub(super) struct Untold {
    card: CardId,
    announcement: Announcement,
    /// The subjects that it covers, each with its occasion.
    subjects: Vec<(String, String)>,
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
            subjects: vec![(subject, occasion)],
        }))
    }

    /// One for each cause that has stuck a card since the last. It leaves out cards that were queued before `since`.
    pub(super) fn of_stuck(context: &Context, tx: &Tx, since: Millis) -> Result<Vec<Self>> {
        let mut untold = Vec::new();
        for board in tx.board_ids(None)? {
            for Stuck { reason, cards } in stuck_on(context, tx, &board)? {
                let (mut first, mut subjects) = (None, Vec::new());
                for card in cards {
                    let Some(queued) = card.metadata.queued.filter(|queued| queued.at >= since) else {
                        continue;
                    };
                    let (subject, occasion) =
                        (format!("stuck {}", card.id), format!("{} {}", reason.code(), queued.at));
                    if !tx.is_announced(&board, &subject, &occasion)? {
                        first.get_or_insert(card);
                        subjects.push((subject, occasion));
                    }
                }
                let Some(first) = first else { continue };
                let announcement = match reason {
                    Reason::ParentArchived(parent) => Announcement::ParentArchived(parent),
                    // Whoever archived the board meant its work to stop.
                    Reason::BoardArchived(_) => continue,
                    _ => Announcement::NoAgent(first.agent_id),
                };
                untold.push(Self {
                    card: first.id,
                    announcement,
                    subjects,
                });
            }
        }
        Ok(untold)
    }

    pub(super) fn tell(self, tx: &WriteTx) -> Result<()> {
        let card = tx.card(&self.card)?;
        let mut is_news = false;
        for (subject, occasion) in &self.subjects {
            is_news |= tx.mark_announced(&card.board, subject, occasion)?;
        }
        if is_news {
            board::announce(tx, card, &self.announcement)?;
        }
        Ok(())
    }
}
