//! What a button or a form stands for. Its id is this, as JSON.
//!
//! Buttons stay in chat for years, so a name or a shape here must keep its meaning.

use serde::{Deserialize, Serialize};

use crate::commands::command::ListFilters;
use crate::commands::input::Delivery;
use crate::model::{Access, Card, Error, List, Millis, Result, Status};

/// Discord's limit, in UTF-16 units to be safe.
const MAX_ID: usize = 100;
/// A whole UUID. A longer id, which only an import can bring, is named by its start.
const CARD_ID_BYTES: usize = 36;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ButtonAction {
    /// The page of a list at a cursor.
    List(String, FiltersRef),
    /// One part of a card too long for a message.
    Show(CardRef, usize),
    /// A card with its whole history.
    All(CardRef),
    Follow(CardRef),
    Card(CardAction, CardRef, Shown),
    /// The form that `Answer` or `Request changes` opened, and whether it was on a private message.
    Note(CardAction, CardRef, Shown, bool),
    /// Allows or denies a worker's request.
    Decide(String, bool),
    /// The form that makes a card of a message.
    Capture,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FiltersRef {
    /// The key under which the store keeps filters that are too long for an id.
    Saved(String),
    Inline(ListFilters),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CardAction {
    Start,
    Stop,
    Approve,
    Answer,
    #[serde(rename = "changes")]
    RequestChanges,
    Retry,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardRef(String);

/// The moment in a card's life that a button was offered for: how many attempts it had, and since when its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown(u32, Millis);

impl ButtonAction {
    pub fn parse(id: &str) -> Option<Self> {
        serde_json::from_str(id).ok()
    }

    pub fn id(&self) -> String {
        serde_json::to_string(self).expect("an action holds only strings and numbers")
    }

    pub fn fits_an_id(&self) -> bool {
        self.id().encode_utf16().count() <= MAX_ID
    }

    /// What the log calls it, and what it needs.
    pub fn declaration(&self) -> (&'static str, Access) {
        match self {
            Self::List(..) => ("list", Access::Read),
            Self::Show(..) | Self::All(_) => ("show", Access::Read),
            Self::Follow(_) => ("follow", Access::Read),
            Self::Card(action, ..) | Self::Note(action, ..) => (action.verb(), Access::Write),
            Self::Decide(_, true) => ("allow", Access::Admin),
            Self::Decide(_, false) => ("deny", Access::Write),
            Self::Capture => ("create", Access::Write),
        }
    }

    /// Where its answer goes, if the channel may see it.
    pub fn delivery(&self) -> Delivery {
        match self {
            Self::List(..) | Self::Show(..) => Delivery::Replace,
            Self::All(_) | Self::Follow(_) => Delivery::Private,
            Self::Card(..) | Self::Note(..) | Self::Decide(..) => Delivery::Settle,
            Self::Capture => Delivery::Public,
        }
    }

    pub fn uses_up(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Card(_, card, _) | Self::Note(_, card, ..), Self::Card(_, other, _)) => card == other,
            (Self::Card(CardAction::Approve, card, _), Self::Follow(other)) => card == other,
            (Self::Decide(request, _), Self::Decide(other, _)) => request == other,
            _ => false,
        }
    }
}

impl CardAction {
    pub const ALL: [Self; 6] = [
        Self::Start,
        Self::Stop,
        Self::Approve,
        Self::Answer,
        Self::RequestChanges,
        Self::Retry,
    ];

    pub fn verb(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Approve => "approve",
            Self::Answer | Self::RequestChanges | Self::Retry => "retry",
        }
    }

    pub fn suits(self, card: &Card) -> bool {
        let suits_status = match self {
            Self::Start => card.status.is_startable() && card.tally.open_parents == 0,
            Self::Stop => card.status == Status::Running,
            Self::Approve | Self::RequestChanges => card.status == Status::Review,
            Self::Answer | Self::Retry => card.status == Status::Blocked,
        };
        suits_status && !card.is_archived()
    }
}

impl CardRef {
    pub fn to(card: &Card) -> Self {
        let id = card.id.as_str();
        Self(id[..id.floor_char_boundary(CARD_ID_BYTES)].to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> String {
        self.0.chars().take(8).collect()
    }
}

impl Shown {
    pub fn of(card: &Card) -> Self {
        Self(
            card.tally.of(List::Attempts),
            card.status_changed_at.unwrap_or(card.created_at),
        )
    }

    /// Refuses a press meant for an earlier attempt, or for a state that the card has left.
    pub fn check(self, action: CardAction, card: &Card) -> Result<()> {
        let now = Self::of(card);
        // Moving between the waiting columns does not change what `Start` means.
        if action.suits(card) && (now == self || (action == CardAction::Start && now.0 == self.0)) {
            return Ok(());
        }
        let (id, state) = (
            card.id.short(),
            if card.is_archived() {
                "archived"
            } else {
                card.status.as_str()
            },
        );
        Err(Error::refused(format!(
            "{id} has moved on since this button was shown, so nothing was done. Its status is {state}: \
             /workboard show {id} has the buttons for that."
        )))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::commands::buttons::offers::card_buttons;
    use crate::model::CardId;

    fn card(id: &str, status: Status, attempts: u32, since: Millis) -> Card {
        let mut card = Card::new(id.parse::<CardId>().unwrap(), "Title".parse().unwrap(), since);
        card.status = status;
        card.tally.entries[List::Attempts as usize] = attempts;
        card
    }

    #[test]
    fn ids_that_are_already_in_chat_keep_their_meaning() {
        let target = || CardRef("7f4a".into());
        let ready = ListFilters {
            status: Some(Status::Ready),
            include_archived: true,
            ..ListFilters::default()
        };
        let known = [
            (
                r#"{"card":["changes","7f4a",[2,1000]]}"#,
                ButtonAction::Card(CardAction::RequestChanges, target(), Shown(2, 1000)),
            ),
            (
                r#"{"list":["n1.2.3.4",{"s":"ready","x":true}]}"#,
                ButtonAction::List("n1.2.3.4".into(), FiltersRef::Inline(ready)),
            ),
            (
                r#"{"list":["n1.2.3.4","ab12"]}"#,
                ButtonAction::List("n1.2.3.4".into(), FiltersRef::Saved("ab12".into())),
            ),
            (r#"{"show":["7f4a",1]}"#, ButtonAction::Show(target(), 1)),
            (r#"{"all":"7f4a"}"#, ButtonAction::All(target())),
            (r#"{"follow":"7f4a"}"#, ButtonAction::Follow(target())),
        ];
        for (id, action) in known {
            assert_eq!(ButtonAction::parse(id), Some(action));
        }
    }

    #[test]
    fn a_button_from_one_attempt_cannot_act_on_the_next() {
        let first = card("7f4a", Status::Review, 1, 1000);
        let shown = Shown::of(&first);
        assert!(shown.check(CardAction::Approve, &first).is_ok());
        assert!(
            shown
                .check(CardAction::Approve, &card("7f4a", Status::Review, 2, 1000))
                .is_err()
        );
        assert!(
            shown
                .check(CardAction::Approve, &card("7f4a", Status::Review, 1, 2000))
                .is_err()
        );
        assert!(
            shown
                .check(CardAction::Approve, &card("7f4a", Status::Done, 1, 1000))
                .is_err()
        );
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(256))]

        #[test]
        fn every_button_of_a_card_fits_and_reads_back(
            id in "[\\p{L}\\p{So}0-9:-]{1,120}",
            status in prop::sample::select(Status::ALL),
            attempts in 0..=List::Attempts.limit(),
            since in 0..1_i64 << 53,
        ) {
            let card = card(&id, status, attempts, since);
            for button in card_buttons(&card) {
                let action = ButtonAction::parse(&button.id).unwrap();
                prop_assert!(action.fits_an_id() && action.id() == button.id);
                if let ButtonAction::Card(action, target, shown) = action {
                    prop_assert!(id.starts_with(target.as_str()) && shown.check(action, &card).is_ok());
                    prop_assert!(ButtonAction::Note(action, target, shown, false).fits_an_id());
                }
            }
        }

        #[test]
        fn filters_read_back_whatever_they_hold(agent in ".{0,20}", search in ".{0,40}") {
            let filters = ListFilters { agent: Some(agent), search: Some(search), ..ListFilters::default() };
            let action = ButtonAction::List("n1.2.3.4".into(), FiltersRef::Inline(filters));
            prop_assert_eq!(ButtonAction::parse(&action.id()), Some(action));
        }

        #[test]
        fn a_damaged_id_is_never_taken_for_the_original(cut in 0..36_usize, junk in "[^ \t\r\n]") {
            let original = ButtonAction::Card(CardAction::Approve, CardRef("7f4a".into()), Shown(2, 1000));
            let mut id = original.id();
            id.insert_str(cut, &junk);
            prop_assert_ne!(ButtonAction::parse(&id), Some(original));
        }
    }
}
