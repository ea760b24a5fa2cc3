//! What a button or a form stands for. Its id is this, as JSON.
//!
//! Buttons stay in chat for years, so a name or a shape here must keep its meaning.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::actions::Action;
use crate::commands::context::Quoted;
use crate::commands::filters::ListFilters;
use crate::commands::input::Delivery;
use crate::commands::offer::{Offer, Way};
use crate::model::{Access, Card, Lasting, Millis, Seen, Status};

/// The first 48 bits of a UUID. With the whole of it, Approve would not fit Telegram's 64 bytes.
const UUID_BYTES: usize = 13;
/// Any other id, which only an import can bring, is named by this much of its start.
const CARD_ID_BYTES: usize = 36;
/// The usual action goes without these around it, for the same reason.
const AROUND_CARD: [&str; 2] = [r#"{"card":"#, "}"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ButtonAction {
    /// The page of a list at a cursor.
    List(String, ListFilters),
    /// One part of a card too long for a message.
    Show(CardRef, usize),
    /// A card with its whole history.
    All(CardRef),
    Follow(CardRef),
    /// Opens the changes of the attempt with this number.
    Changes(CardRef, u32),
    /// Goes to another view of them.
    Diff(CardRef, u32, ChangesView),
    Card(Action, CardRef, Seen),
    /// The form that `Answer` or `Request changes` opened, and whether it was on a private message.
    Note(Action, CardRef, Seen, bool),
    /// Allows or denies a worker's request.
    Decide(String, bool),
    /// Allows a request, and the same again.
    Allow(String, Lasting),
    /// The page of allowances below this id.
    Allowances(i64),
    Withdraw(i64),
    /// Archives the cards that came to a column no later than this time.
    Archive(Status, Millis),
    /// Retries the cards that were blocked at this instant, after a crash.
    RetryAll(Millis),
    /// The form that makes a card of this message.
    Capture(Box<Quoted>),
    /// Makes a card, or several, of text that was no command.
    Take(Box<Offer>, Way),
    /// Requests the changes that a comment has already asked for.
    Back(CardRef, Seen),
}

/// A page, and whether it is of only what is new since the last review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ChangesView(pub bool, pub ChangesPage);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangesPage {
    List(usize),
    /// A file, and a part of its hunks.
    File(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CardRef(String);

impl ButtonAction {
    pub(crate) fn parse(id: &str) -> Option<Self> {
        let [before, after] = if id.starts_with('[') { AROUND_CARD } else { ["", ""] };
        serde_json::from_str(&[before, id, after].concat()).ok()
    }

    pub(crate) fn id(&self) -> String {
        let json = serde_json::to_string(self).expect("an action holds only strings and numbers");
        let [before, after] = AROUND_CARD;
        let bare = json.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        bare.map(str::to_owned).unwrap_or(json)
    }

    /// What the log calls it, and what it needs.
    pub(crate) fn declaration(&self) -> (&'static str, Access) {
        match self {
            Self::List(..) => ("list", Access::Read),
            Self::Show(..) | Self::All(_) | Self::Changes(..) | Self::Diff(..) => ("show", Access::Read),
            Self::Follow(_) => ("follow", Access::Read),
            Self::Card(action, ..) | Self::Note(action, ..) => (verb_of(*action), Access::Write),
            Self::Decide(_, true) | Self::Allow(..) => ("allow", Access::Admin),
            Self::Allowances(_) => ("status", Access::Read),
            Self::Archive(..) => ("archive", Access::Write),
            Self::RetryAll(_) => ("retry", Access::Write),
            Self::Withdraw(_) => ("withdraw", Access::Write),
            Self::Decide(_, false) => ("deny", Access::Write),
            Self::Capture(_) | Self::Take(..) => ("create", Access::Write),
            Self::Back(..) => ("retry", Access::Write),
        }
    }

    /// Where its answer goes, if the channel may see it.
    pub(crate) fn delivery(&self) -> Delivery {
        match self {
            Self::List(..) | Self::Show(..) | Self::Diff(..) | Self::Allowances(_) => Delivery::Replace,
            Self::All(_) | Self::Follow(_) | Self::Changes(..) => Delivery::Private,
            Self::Card(..) | Self::Note(..) | Self::Decide(..) | Self::Allow(..) => Delivery::Settle,
            Self::Archive(..) | Self::RetryAll(_) => Delivery::Settle,
            Self::Take(..) | Self::Back(..) => Delivery::Settle,
            Self::Capture(_) | Self::Withdraw(_) => Delivery::Public,
        }
    }

    pub(crate) fn uses_up(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Card(_, card, _) | Self::Note(_, card, ..), Self::Card(_, other, _)) => card == other,
            (Self::Take(..), Self::Take(..)) | (Self::Back(..), Self::Back(..)) => true,
            (Self::Card(Action::Approve, card, _), Self::Follow(other)) => card == other,
            (Self::Decide(request, _) | Self::Allow(request, _), Self::Decide(other, _) | Self::Allow(other, _)) => {
                request == other
            }
            (Self::Archive(..) | Self::RetryAll(_), _) => self == other,
            _ => false,
        }
    }
}

impl CardRef {
    pub(crate) fn to(card: &Card) -> Self {
        let id = card.id.as_str();
        let is_random = Uuid::try_parse(id).is_ok_and(|uuid| matches!(uuid.get_version_num(), 4 | 8));
        let bytes = if is_random { UUID_BYTES } else { CARD_ID_BYTES };
        Self(id[..id.floor_char_boundary(bytes)].to_owned())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn short(&self) -> String {
        self.0.chars().take(8).collect()
    }
}

/// The command that does the same.
pub(super) fn verb_of(action: Action) -> &'static str {
    match action {
        Action::Start => "start",
        Action::Stop => "stop",
        Action::Approve => "approve",
        Action::Answer | Action::RequestChanges | Action::Retry => "retry",
    }
}
#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::commands::buttons::offers::card_buttons;
    use crate::model::{Attempt, CardId, Commits, List};

    fn card(id: &str, status: Status, attempts: u32, since: Millis) -> Card {
        let mut card = Card::new(id.parse::<CardId>().unwrap(), "Title".parse().unwrap(), since);
        card.status = status;
        card.tally.entries[List::Attempts as usize] = attempts;
        let commits = Commits {
            project: "ab".into(),
            base: "0".repeat(40),
            head: "f".repeat(40),
        };
        card.attempt = Some(Attempt {
            commits: Some(commits),
            ..Attempt::default()
        });
        card
    }

    fn second_attempt() -> Seen {
        Seen {
            attempt: 2,
            since: Some(1000),
            commit: None,
        }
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
                ButtonAction::Card(Action::RequestChanges, target(), second_attempt()),
            ),
            (
                r#"{"list":["n1.2.3.4",{"s":"ready","x":true}]}"#,
                ButtonAction::List("n1.2.3.4".into(), ready),
            ),
            (r#"{"show":["7f4a",1]}"#, ButtonAction::Show(target(), 1)),
            (r#"{"all":"7f4a"}"#, ButtonAction::All(target())),
            (r#"{"follow":"7f4a"}"#, ButtonAction::Follow(target())),
        ];
        for (id, action) in known {
            assert_eq!(ButtonAction::parse(id), Some(action));
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(256))]

        #[test]
        fn every_button_of_a_card_fits_and_reads_back(
            id in "[\\p{L}\\p{So}0-9:-]{1,120}",
            status in prop::sample::select(Status::ALL),
            attempts in 0..=List::Attempts.limit(),
            since in 0..10_000_000_000_000_i64,
            is_ours: bool,
        ) {
            let id = if is_ours { CardId::random().to_string() } else { id };
            let card = card(&id, status, attempts, since);
            for button in card_buttons(&card) {
                let action = ButtonAction::parse(&button.id).unwrap();
                prop_assert!(action.id() == button.id && (!is_ours || button.id.len() <= 64));
                if let ButtonAction::Card(action, target, seen) = action {
                    prop_assert!(id.starts_with(target.as_str()) && action.check(&card, &seen).is_ok());

                }
            }
        }

        #[test]
        fn filters_read_back_whatever_they_hold(agent in ".{0,20}", search in ".{0,40}") {
            let filters = ListFilters { agent: Some(agent), search: Some(search), ..ListFilters::default() };
            let action = ButtonAction::List("n1.2.3.4".into(), filters);
            prop_assert_eq!(ButtonAction::parse(&action.id()), Some(action));
        }

        #[test]
        fn a_damaged_id_is_never_taken_for_the_original(cut in 0..27_usize, junk in "[^ \t\r\n]") {
            let original = ButtonAction::Card(Action::Approve, CardRef("7f4a".into()), second_attempt());
            let mut id = original.id();
            id.insert_str(cut, &junk);
            prop_assert_ne!(ButtonAction::parse(&id), Some(original));
        }
    }
}
