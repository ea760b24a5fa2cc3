//! `show --diff`, and the `Changes` button.

use crate::auth::Grant;
use crate::commands::buttons::ChangesView;
use crate::commands::command::Room;
use crate::commands::service::Commands;
use crate::commands::views::Changes;
use crate::model::{Attempt, CardId, List, Result};
use crate::present::{Reply, Tone, short_id};

impl Commands {
    /// Of the attempt with this `number`, or else of the last that was committed. With no `view`, its first file.
    pub(super) fn changes(
        &self,
        grant: &Grant,
        id: &CardId,
        number: Option<u32>,
        view: Option<ChangesView>,
        room: Room,
    ) -> Result<Reply> {
        let changes = self.store.read(grant, |tx| {
            let card = tx.card(id)?;
            let total = card.tally.of(List::Attempts);
            let (last, count) = number.map_or((total, List::Attempts.window()), |number| (number.min(total), 1));
            let attempts = tx.entries::<Attempt>(&card, total - last, count)?;
            let mut numbered = (1..=last).rev().zip(attempts.into_iter().rev());
            let Some((number, attempt)) = numbered.find(|(_, attempt)| attempt.changes.is_some()) else {
                return Ok(None);
            };
            let (diff, new_diff) = (
                tx.diff(&card, &attempt.id)?.unwrap_or_default(),
                tx.new_diff(&card, &attempt.id)?,
            );
            Ok(Some(Changes {
                card,
                attempt,
                number,
                diff,
                new_diff,
            }))
        })?;
        Ok(match (changes, view, room) {
            (None, ..) => Reply::saying(Tone::Neutral, short_id(id).text(" has no committed work.")),
            (Some(changes), _, Room::Unlimited) => changes.whole(),
            (Some(changes), Some(view), _) => changes.view(view),
            (Some(changes), None, _) => changes.first_file(),
        })
    }
}
