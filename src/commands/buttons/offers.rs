//! Which buttons go on a message.

use super::action::{ButtonAction, CardRef};
use crate::actions::{Action, offered};
use crate::model::{Allowance, Attempt, Card, Lasting, List, Millis, Status, shorten};
use crate::present::{Button, ButtonStyle, action_label, lasting_label};

/// Of a card's title on a button.
const TITLE_CHARS: usize = 30;
const STARTS_OFFERED: usize = 10;

/// What can be done to the card as it is now.
pub(crate) fn card_buttons(card: &Card) -> Vec<Button> {
    let follow = (card.status != Status::Done && !card.is_archived())
        .then(|| plain_button("Follow", &ButtonAction::Follow(CardRef::to(card))));
    let has_work_to_review = card.status == Status::Review && card.attempt.as_ref().is_some_and(Attempt::has_changes);
    let changes = has_work_to_review.then(|| {
        plain_button(
            "Changes",
            &ButtonAction::Changes(CardRef::to(card), card.tally.of(List::Attempts)),
        )
    });
    offered(card)
        .iter()
        .map(|&action| card_button(action, card))
        .chain(changes)
        .chain(follow)
        .collect()
}

/// `Start` for each of the first few cards that can take it.
pub(crate) fn start_buttons(cards: &[Card]) -> Vec<Button> {
    let startable = cards.iter().filter(|card| offered(card).contains(&Action::Start));
    let labelled = |card| match card_button(Action::Start, card) {
        start if cards.len() == 1 => start,
        start => Button {
            label: format!("{}: {}", start.label, shorten(&card.title, TITLE_CHARS)),
            ..start
        },
    };
    startable.take(STARTS_OFFERED).map(labelled).collect()
}

/// The answers to a worker's request. Nobody may allow what they were not shown whole.
pub fn permission_buttons(request_id: &str, shown_whole: bool) -> Vec<Button> {
    let decide = |label, allow, style| button(label, &ButtonAction::Decide(request_id.to_owned(), allow), style);
    let lasting = |lasting| {
        plain_button(
            lasting_label(lasting),
            &ButtonAction::Allow(request_id.to_owned(), lasting),
        )
    };
    let allow = [
        decide("Allow", true, ButtonStyle::Success),
        lasting(Lasting::Card),
        lasting(Lasting::Always),
    ];
    (allow.into_iter().filter(|_| shown_whole))
        .chain([decide("Deny", false, ButtonStyle::Danger)])
        .collect()
}

pub(crate) fn retry_all_button(blocked_at: Millis) -> Button {
    button("Retry all", &ButtonAction::RetryAll(blocked_at), ButtonStyle::Primary)
}

pub(crate) fn withdraw_button(allowance: &Allowance) -> Button {
    button(
        &format!("Withdraw {}", allowance.id),
        &ButtonAction::Withdraw(allowance.id),
        ButtonStyle::Secondary,
    )
}

pub(crate) fn page_buttons(previous: Option<ButtonAction>, next: Option<ButtonAction>) -> Vec<Button> {
    let pages = [("Previous", previous), ("Next", next)];
    pages
        .into_iter()
        .filter_map(|(label, page)| Some(plain_button(label, &page?)))
        .collect()
}

pub(crate) fn whole_card_button(card: &Card) -> Button {
    plain_button("Whole history", &ButtonAction::All(CardRef::to(card)))
}

pub(crate) fn plain_button(label: &str, action: &ButtonAction) -> Button {
    button(label, action, ButtonStyle::Secondary)
}

pub(crate) fn primary_button(label: &str, action: &ButtonAction) -> Button {
    button(label, action, ButtonStyle::Primary)
}

pub(crate) fn card_button(action: Action, card: &Card) -> Button {
    let style = match action {
        Action::Start | Action::Answer => ButtonStyle::Primary,
        Action::Stop => ButtonStyle::Danger,
        Action::Approve => ButtonStyle::Success,
        Action::RequestChanges | Action::Retry => ButtonStyle::Secondary,
    };
    button(
        action_label(action),
        &ButtonAction::Card(action, CardRef::to(card), action.seen(card)),
        style,
    )
}

fn button(label: &str, action: &ButtonAction, style: ButtonStyle) -> Button {
    Button {
        label: label.to_owned(),
        id: action.id(),
        style,
    }
}
