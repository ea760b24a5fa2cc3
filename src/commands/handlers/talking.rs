//! Words for a card, and text that is offered as one.

use crate::actions::{Action, Effect, NewFile};
use crate::auth::Grant;
use crate::commands::buttons::{ButtonAction, CardRef, card_button, plain_button, primary_button};
use crate::commands::offer::{Offer, Way};
use crate::commands::service::Commands;
use crate::model::{CardId, Result, Seen, Status, Summary, shorten};
use crate::present::{self, Line, Reply, Tone, counted};

const ITEMS_SHOWN: usize = 20;
const ITEM_CHARS: usize = 100;

impl Commands {
    pub(super) async fn say(
        &self,
        grant: &Grant,
        id: &CardId,
        text: &str,
        files: Vec<NewFile>,
        may_start: bool,
    ) -> Result<Reply> {
        let mut said = match may_start {
            true => self.actions.say(grant, id, text, files).await?,
            false => self.actions.comment(grant, id, text, files).await?,
        };
        if !may_start && Action::Retry.check(&said.card, &Seen::of(&said.card)).is_ok() {
            said.effect = Effect::OffersRetry;
        }
        let (mut reply, card) = (present::said(&said, grant), &said.card);
        match said.effect {
            Effect::OffersRetry => reply.buttons.push(card_button(Action::Retry, card)),
            Effect::OffersChanges => {
                let send_back = ButtonAction::Back(CardRef::to(card), Seen::of(card));
                reply
                    .buttons
                    .push(plain_button(present::action_label(Action::RequestChanges), &send_back));
            }
            Effect::Waiting if self.dispatcher.requests(grant).iter().any(|it| it.card == card.id) => {
                reply.line("It is waiting for permission, which only the buttons on its request can give or deny.");
            }
            Effect::Noted if card.status == Status::Done || Summary::from(card).archived => {
                reply.line("The card is finished, so no agent will read this.");
            }
            _ => {}
        }
        Ok(reply)
    }
}

/// `guess` is the verb that its first word may have been meant for.
pub(super) fn offer(offer: Offer, guess: Option<&'static str>) -> Result<Reply> {
    let items = offer.items()?;
    let mut reply = Reply::new(Tone::Neutral);
    let action = |way| ButtonAction::Take(Box::new(offer.clone()), way);
    if items.is_empty() {
        reply.line("Shall I make this a card?");
        reply.quote(offer.title());
        reply.buttons = vec![
            primary_button("Create card", &action(Way::Create)),
            plain_button("Create and start", &action(Way::Start)),
        ];
    } else {
        reply.line("Shall I make a card of each of these?");
        let title = |item: &String| format!("• {}", shorten(item.lines().next().unwrap_or_default(), ITEM_CHARS));
        reply.quote(items.iter().take(ITEMS_SHOWN).map(title).collect::<Vec<_>>().join("\n"));
        if items.len() > ITEMS_SHOWN {
            reply.line(format!("and {} more", items.len() - ITEMS_SHOWN));
        }
        let each = format!("Create {}", counted(items.len() as u64, "card"));
        reply.buttons = vec![
            primary_button(&each, &action(Way::Each)),
            plain_button("Create one card", &action(Way::Create)),
        ];
    }
    if let Some(verb) = guess {
        reply.line(Line::from("Or did you mean the command ").code(verb).text("?"));
    }
    Ok(reply)
}
