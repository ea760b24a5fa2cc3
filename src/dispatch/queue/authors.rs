//! A repeat acts for its author, so it starts only while they could still start it themselves.

use crate::board;
use crate::dispatch::attempt::MayWrite;
use crate::dispatch::dispatcher::Dispatcher;
use crate::model::{Card, CardId, Result};

impl Dispatcher {
    /// Says how to find out whether an author may still write. Until then, every repeat goes on.
    pub(crate) fn check_authors_with(&self, may_write: Box<MayWrite>) {
        // A process takes charge only once.
        let _ = self.0.may_write.set(may_write);
    }

    /// Returns the repeating cards among these that may start, and ends the repeats of the others.
    pub(super) async fn vouch_for(&self, cards: Vec<Card>) -> Result<Vec<CardId>> {
        let (context, mut vouched) = (&self.0, Vec::new());
        for Card {
            id, board, metadata, ..
        } in cards
        {
            let Some(repeat) = metadata.repeat else { continue };
            let may_write = match context.may_write.get() {
                Some(may_write) => may_write(repeat.author, board).await,
                None => true,
            };
            if may_write {
                vouched.push(id);
            } else {
                context
                    .store
                    .write(&context.system, move |tx| board::end_repeat(tx, &id))
                    .await?;
            }
        }
        Ok(vouched)
    }
}
