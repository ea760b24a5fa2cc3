//! Which card a message is about, going by its buttons.

use super::action::ButtonAction;
use crate::commands::resolve::find_card;
use crate::commands::service::Commands;
use crate::present::About;

impl Commands {
    /// `None` unless the buttons that act on a card all name the same one. It grants nothing: a reply still passes the gate.
    pub(crate) fn subject_of(&self, button_ids: impl Iterator<Item = impl AsRef<str>>) -> Option<About> {
        let mut named = button_ids.filter_map(|id| match ButtonAction::parse(id.as_ref())? {
            ButtonAction::Card(_, card, seen) => Some((card, seen)),
            _ => None,
        });
        let (card, seen) = named
            .next()
            .filter(|(first, _)| named.all(|(other, _)| other == *first))?;
        let card = self
            .store
            .read(&self.gate.system(), |tx| find_card(tx, card.as_str()))
            .ok()?
            .id;
        Some(About { card, seen: Some(seen) })
    }
}
