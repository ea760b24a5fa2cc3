//! The slash command, buttons, forms and `Add to Workboard`.

use serde_json::{Value, json};

use super::bot::Bot;
use super::outbound::Asker;
use super::render;
use super::wire::{Place, message_id, text};
use crate::chat::conversation::{Answer, Asked, Begun};
use crate::chat::layout::Rest;
use crate::chat::outage::unchecked;
use crate::chat::platform::Sent;
use crate::commands::{Context, Delivery, Input, Pressed};
use crate::present::{Reply, Tone};

const FORM_NOT_OPENED: &str = "Slack did not let me open the form in time. Try again.";

impl Bot {
    pub(super) async fn answer_slash(&self, command: &Value) -> Sent<()> {
        let asker = Asker {
            user: text(&command["user_id"]),
            place: Place::new(text(&command["channel_id"]), None),
            response_url: command["response_url"].as_str(),
        };
        let typed = self.typed(text(&command["text"]));
        self.exchange(&asker, command, Input::Slash(&typed), Context::default())
            .await
    }

    pub(super) async fn answer_interaction(&self, it: &Value) -> Sent<()> {
        let thread = it["container"]["thread_ts"]
            .as_str()
            .filter(|thread| it["container"]["message_ts"] != *thread);
        let mut asker = Asker {
            user: text(&it["user"]["id"]),
            place: Place::new(text(&it["channel"]["id"]), thread),
            response_url: it["response_url"].as_str(),
        };
        match text(&it["type"]) {
            "block_actions" => {
                // Slack does not say whom a public message answered, so turning its pages opens a private copy.
                let is_private = it["container"]["is_ephemeral"] == true || asker.place.is_dm();
                let on = if is_private { Pressed::Private } else { Pressed::Others };
                self.exchange(
                    &asker,
                    it,
                    Input::Press {
                        id: text(&it["actions"][0]["value"]),
                        on,
                    },
                    Context::default(),
                )
                .await
            }
            "message_action" => {
                let (channel, message) = (&asker.place.channel, &it["message"]);
                // The form must open within three seconds, so the sender is looked up meanwhile.
                let (quoted, _) = tokio::join!(self.quoted(channel, message), self.look_up(asker.user, &asker.place));
                self.exchange(
                    &asker,
                    it,
                    Input::Capture,
                    Context {
                        quoted: Some(quoted),
                        ..Context::default()
                    },
                )
                .await
            }
            "view_submission" => {
                let view = &it["view"];
                asker.place = Place::read(text(&view["private_metadata"]));
                let filled = view["state"]["values"].as_object().into_iter().flatten();
                let fields: Vec<_> = filled
                    .map(|(name, field)| (&**name, text(&field["value"]["value"])))
                    .collect();
                let input = Input::Submit {
                    id: text(&view["callback_id"]),
                    fields: &fields,
                };
                self.exchange(&asker, it, input, Context::default()).await
            }
            _ => Ok(()),
        }
    }

    async fn exchange(&self, asker: &Asker<'_>, payload: &Value, input: Input<'_>, mut context: Context) -> Sent<()> {
        let mut sender = match self.look_up(asker.user, &asker.place).await {
            Ok(sender) => sender,
            Err(failure) => return self.answer_privately(asker, &unchecked(&failure)).await,
        };
        let (name, place) = (sender.name.clone(), &asker.place);
        let on = payload["container"]["message_ts"]
            .as_str()
            .map(|ts| message_id(&place.channel, ts));
        if matches!(input, Input::Press { .. } | Input::Submit { .. }) {
            sender = match self.chat.placed(self, sender, on.as_ref()).await {
                Ok(placed) => placed,
                Err(failure) => return self.answer_privately(asker, &unchecked(&failure)).await,
            };
        }
        context.downloads = Some(self.api.clone());
        let mut answer = match self
            .carry_out(
                Asked {
                    sender,
                    input,
                    context,
                    on: on.clone(),
                },
                place,
            )
            .await
        {
            Begun::Ignored => return Ok(()),
            Begun::Refused(refusal) => return self.answer_privately(asker, &refusal).await,
            Begun::Admitted(answer) if answer.reply.tone == Tone::Refusal => {
                return self.answer_privately(asker, &answer.reply).await;
            }
            Begun::Admitted(answer) => answer,
            Begun::Form(form) => {
                let opened =
                    json!({ "trigger_id": payload["trigger_id"], "view": render::modal(&form, &place.own_id()) });
                let Err(failure) = self.api.call("views.open", opened).await else {
                    return Ok(());
                };
                tracing::warn!(%failure, "could not open a form in Slack");
                return self
                    .answer_privately(asker, &Reply::saying(Tone::Refusal, FORM_NOT_OPENED))
                    .await;
            }
        };
        if let Some((on, url)) = on.zip(asker.response_url) {
            if let Some(mut body) = self.in_place_of(&payload["message"], &answer)
                && self.respond(url, &mut body, None).await.is_ok()
            {
                return Ok(());
            }
            if answer.delivery == Delivery::Settle {
                self.chat.set_settled(&on, false);
            }
        }
        match answer.delivery {
            Delivery::Public => {
                // The channel has not seen the command, and would not know whose answer this is.
                answer.reply.add_to_footer(&format!("Asked by {name}"));
                self.answer_everyone(asker, &answer.reply).await
            }
            Delivery::Settle if !answer.is_confidential => self.answer_everyone(asker, &answer.reply).await,
            _ => self.answer_privately(asker, &answer.reply).await,
        }
    }

    /// What the pressed message becomes, if it changes. Slack does not send a private one back, so that is replaced.
    fn in_place_of(&self, pressed: &Value, answer: &Answer) -> Option<Value> {
        match answer.delivery {
            Delivery::Settle if pressed.is_object() => {
                render::settled(pressed, &answer.reply, |id| self.chat.keeps(answer, id))
            }
            Delivery::Settle | Delivery::Replace => Some(render::message(&answer.reply, &[], None, Rest::LeftOut).0),
            Delivery::Public | Delivery::Private => None,
        }
    }
}
