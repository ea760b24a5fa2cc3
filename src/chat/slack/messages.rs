//! Events: mentions and DMs, and the changes that put the directory out of date.

use serde_json::{Value, json};

use super::api::Failure;
use super::bot::Bot;
use super::outbound::{Asker, sent_at};
use super::socket::Receipt;
use super::wire::{Place, items, message_id, text};
use crate::chat::backlog::Queued;
use crate::chat::conversation::{Answer, Asked, Begun};
use crate::chat::outage::{unchecked, wait_out};
use crate::chat::platform::Sent;
use crate::commands::{Context, Delivery, Input, Quoted, Verb, verb_in};
use crate::model::MessageId;

impl Bot {
    pub(super) fn queue(&self, payload: &Value) -> Queued {
        self.backlog.join(text(&payload["event"]["user"]))
    }

    pub(super) async fn answer_event(&self, payload: &Value, receipt: Receipt, queued: Queued) -> Sent<()> {
        let event = &payload["event"];
        match text(&event["type"]) {
            "app_mention" => return self.answer_message(payload, receipt, queued).await,
            "message" if event["channel_type"] == "im" => return self.answer_message(payload, receipt, queued).await,
            "channel_shared" | "channel_unshared" => self.directory.forget(text(&event["channel"])),
            kind if kind.starts_with("subteam_") => self.directory.forget_groups(),
            _ => {}
        }
        Ok(())
    }

    async fn answer_message(&self, payload: &Value, receipt: Receipt, queued: Queued) -> Sent<()> {
        let event = &payload["event"];
        let (user, place) = (
            text(&event["user"]),
            Place::new(text(&event["channel"]), event["thread_ts"].as_str()),
        );
        let id = message_id(&place.channel, text(&event["ts"]));
        // An edit or an unfurl repeats a message, and our own posts come back to us.
        let is_new =
            matches!(text(&event["subtype"]), "" | "file_share" | "thread_broadcast") && event["edited"].is_null();
        if !is_new || !event["bot_id"].is_null() || user.is_empty() || !self.is_first_delivery(id.clone()) {
            return Ok(());
        }
        let asker = Asker {
            user,
            place,
            response_url: None,
        };
        let place = &asker.place;
        let mut sender = match wait_out(|| self.look_up(user, place), Failure::is_outage).await {
            Ok(sender) => sender,
            Err(failure) => return self.answer_privately(&asker, &unchecked(&failure)).await,
        };
        if payload["is_ext_shared_channel"] == true && !std::mem::replace(&mut sender.is_channel_shared, true) {
            self.directory.forget(&place.channel);
        }
        let (typed, on) = (self.typed(text(&event["text"])), self.subject_of(place).await);
        let sender = self.chat.sender_of_reply(self, sender, on.as_ref()).await;
        let mut context = Context {
            key: Some(id.to_string()),
            sent_at: Some(sent_at(event)),
            downloads: Some(self.api.clone()),
            ..Context::default()
        };
        let mut unread = None;
        if self.chat.may_write(&sender) {
            context.files = self.files(event).await;
            let takes_quote = on.is_none() && matches!(verb_in(&typed), None | Some(Verb::Create));
            context.quoted = match self.forwarded_in(event).await {
                None if takes_quote => self.first_in_thread(place).await.unwrap_or_else(|failure| {
                    unread = Some(failure);
                    None
                }),
                forwarded => forwarded,
            };
        }
        let is_shared = sender.is_channel_shared;
        let asked = Asked {
            sender,
            input: Input::Text(&typed),
            context,
            on,
        };
        let mut begun = queued.in_turn(Box::pin(self.carry_out(asked, place))).await;
        drop(receipt);
        if let (Some(failure), Begun::Refused(reply) | Begun::Admitted(Answer { reply, .. })) = (unread, &mut begun) {
            reply.line(format!("I could not read the first message of this thread: {failure}."));
        }
        match begun {
            Begun::Ignored | Begun::Form(_) => Ok(()),
            Begun::Refused(refusal) if is_shared => self.answer_privately(&asker, &refusal).await,
            Begun::Refused(refusal) => self.answer_everyone(&asker, &refusal).await,
            Begun::Admitted(answer) if answer.delivery == Delivery::Public => {
                self.answer_everyone(&asker, &answer.reply).await
            }
            Begun::Admitted(answer) => self.answer_privately(&asker, &answer.reply).await,
        }
    }

    /// A thread is a card's if its first message, or else our latest in it, is about that card.
    async fn subject_of(&self, place: &Place) -> Option<MessageId> {
        let first = message_id(&place.channel, place.thread.as_ref()?);
        if !self.chat.is_about_a_card(&first) {
            self.chat.wait_for_sends().await;
        }
        [Some(first), place.latest_in_thread()]
            .into_iter()
            .flatten()
            .find(|it| self.chat.is_about_a_card(it))
    }

    /// In Slack, a reply is to a thread, and so to its first message.
    async fn first_in_thread(&self, place: &Place) -> Result<Option<Quoted>, Failure> {
        let Some(thread) = &place.thread else { return Ok(None) };
        let asked = json!({ "channel": place.channel, "ts": thread, "limit": 1 });
        let found = wait_out(
            || self.api.call("conversations.replies", asked.clone()),
            Failure::is_outage,
        )
        .await?;
        let Some(first) = items(&found["messages"]).first() else {
            return Ok(None);
        };
        Ok(Some(self.quoted(&place.channel, first).await))
    }
}
