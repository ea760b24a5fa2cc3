//! Presses of buttons. Their data can be forged, so each passes the gate like any command.

use std::pin::pin;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::bot::{Bot, Unconfirmed};
use super::outbound::{To, keyboard};
use super::render;
use super::wire::{Message, Press};
use crate::auth::ChatSender;
use crate::chat::budget::Urgency;
use crate::chat::conversation::{Answer, Asked, Begun};
use crate::chat::layout::{Rest, clip};
use crate::chat::outage::unchecked;
use crate::chat::platform::{Sent, with_patience};
use crate::commands::{Context, Delivery, Input, Pressed};
use crate::present::{Reply, Tone};

/// A press spins until it is answered, and can be answered for about 15 seconds.
const ANSWER_WITHIN: Duration = Duration::from_secs(4);
const MAX_ALERT: usize = 200;
const STILL_AT_IT: &str = "I have your tap. My answer may take a minute.";

impl Bot {
    pub(super) async fn answer_press(&self, press: Press, unconfirmed: Unconfirmed) -> Sent<()> {
        let Some(message) = &press.message else {
            self.stop_spinning(&press, None, false).await;
            return Ok(());
        };
        let here = To {
            place: message.place(),
            answering: Some(message.message_id),
            urgency: Urgency::Reading,
        };
        let mut outcome = pin!(self.carry_out(&press, message, here, unconfirmed));
        if let Ok(alert) = timeout(ANSWER_WITHIN, &mut outcome).await {
            let words = alert.as_ref().ok().and_then(Option::as_ref).map(Reply::to_string);
            self.stop_spinning(&press, words.as_deref(), words.is_some()).await;
            return alert.map(drop);
        }
        // It is too late for an alert. What one would have said holds nothing private, so the chat is told.
        match tokio::join!(outcome, self.stop_spinning(&press, Some(STILL_AT_IT), false)).0? {
            Some(alert) => self.answer(here, &alert, None).await,
            None => Ok(()),
        }
    }

    /// Returns what to tell the presser alone, which is never anything that their chat may not see.
    async fn carry_out(
        &self,
        press: &Press,
        message: &Message,
        here: To,
        unconfirmed: Unconfirmed,
    ) -> Sent<Option<Reply>> {
        let sender = self.sender(&press.from, here.place);
        let sender = match self.chat.placed(self, sender, Some(&message.id())).await {
            Ok(placed) => placed,
            Err(failure) => return Ok(Some(unchecked(&failure))),
        };
        // With no private copy to offer, anyone may turn a list's pages.
        let on = if here.place.is_private() {
            Pressed::Private
        } else {
            Pressed::Own
        };
        let asked = Asked {
            sender: sender.clone(),
            input: Input::Press { id: &press.data, on },
            context: Context {
                key: Some(format!("telegram press {}", press.id)),
                downloads: Some(self.api.clone()),
                ..Context::default()
            },
            on: Some(message.id()),
        };
        let begun = self.chat.answer(asked).await;
        drop(unconfirmed);
        match begun {
            Begun::Ignored => Ok(None),
            Begun::Refused(refusal) => Ok(Some(refusal)),
            Begun::Form(form) => self.open_form(here, &press.from, &sender, form).await.map(|()| None),
            Begun::Admitted(answer) if is_for_an_alert(&answer) => Ok(Some(answer.reply)),
            Begun::Admitted(answer) => self.show(press, message, here, &sender, &answer).await,
        }
    }

    async fn show(
        &self,
        press: &Press,
        message: &Message,
        here: To,
        sender: &ChatSender,
        answer: &Answer,
    ) -> Sent<Option<Reply>> {
        let reply = &answer.reply;
        let edit = match answer.delivery {
            _ if reply.tone == Tone::Refusal => None,
            Delivery::Replace => Some((render::message(reply, &[], Rest::LeftOut).0, keyboard(reply))),
            Delivery::Settle => {
                let shown = message.reply_markup.inline_keyboard.iter().flatten();
                let kept = shown
                    .filter(|button| self.chat.keeps(answer, &button.callback_data))
                    .cloned();
                render::settled(message, reply).map(|text| (text, render::keyboard(kept, &reply.buttons)))
            }
            Delivery::Public | Delivery::Private => None,
        };
        if let Some((text, buttons)) = edit {
            let pressed = (message.chat.id, message.message_id);
            if with_patience(|| self.rewrite(pressed, &text, &buttons, answer.urgency))
                .await
                .is_ok()
            {
                return Ok(None);
            }
        }
        if answer.delivery == Delivery::Settle && reply.tone != Tone::Refusal {
            self.chat.set_settled(&message.id(), false);
        }
        self.deliver(here, &press.from, sender, answer).await
    }

    /// If this fails the button spins a little longer, and nothing else is lost.
    async fn stop_spinning(&self, press: &Press, words: Option<&str>, is_alert: bool) {
        let text = words.map(|words| clip(words.trim(), MAX_ALERT));
        let body = json!({ "callback_query_id": press.id, "show_alert": is_alert, "text": text });
        if let Err(failure) = self.api.call::<Value>("answerCallbackQuery", body).await {
            tracing::debug!(%failure, "could not answer a press");
        }
    }
}

/// A refusal, or a short word for the presser alone, need not take a message.
fn is_for_an_alert(answer: &Answer) -> bool {
    let reply = &answer.reply;
    let is_short_word = answer.delivery == Delivery::Private && reply.tone == Tone::Success && reply.buttons.is_empty();
    !answer.is_confidential && (reply.tone == Tone::Refusal || is_short_word)
}
