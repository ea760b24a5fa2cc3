//! Takes one interaction through the gate, and answers it before Discord's deadline.

use std::pin::pin;
use std::time::Duration;

use serenity::all::{
    ChannelId, CreateInteractionResponse, GuildId, Member, Message, PartialChannel, Permissions, User,
};
use tokio::time::{Instant, timeout_at};

use super::bot::Bot;
use super::channels::home;
use super::render::{self, Payload};
use super::responder::{Responder, Slot};
use super::rest::Failure;
use super::{ids, permissions};
use crate::auth::ChatSender;
use crate::chat::conversation::{Asked, Begun};
use crate::commands::{Context, Delivery, Input, Verb};
use crate::present::{Reply, Tone};

/// Leaves two of Discord's three seconds for the network.
const DEFER_AFTER: Duration = Duration::from_secs(1);
/// A form cannot be deferred, so finding out who pressed in a DM may take one of those two seconds.
const PLACING: Duration = Duration::from_secs(1);
const PLACE_UNKNOWN: &str = "Discord did not say which channel this is, so nothing was done. Try again.";

/// What every kind of interaction says about who sent it, and from where.
pub(super) struct Origin<'a> {
    pub user: &'a User,
    pub member: Option<&'a Member>,
    pub guild: Option<GuildId>,
    pub channel_id: ChannelId,
    pub channel: Option<&'a PartialChannel>,
    pub bot_permissions: Option<Permissions>,
}

pub(super) struct Exchange<'a> {
    pub bot: &'a Bot,
    pub origin: Origin<'a>,
    pub responder: Responder<'a>,
    context: Context,
    defer_at: Instant,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(bot: &'a Bot, origin: Origin<'a>, responder: Responder<'a>, context: Context) -> Self {
        Self {
            bot,
            origin,
            responder,
            context,
            defer_at: Instant::now() + DEFER_AFTER,
        }
    }

    /// `None` if the channel could not be looked up in time.
    pub(super) async fn sender(&self) -> Option<ChatSender> {
        let Origin {
            user,
            member,
            guild,
            channel_id,
            channel,
            ..
        } = self.origin;
        let home = match (guild, channel) {
            (None, _) => None,
            (Some(_), Some(channel)) => Some(home(channel_id, channel.kind, channel.parent_id)),
            (Some(_), None) => Some(
                timeout_at(self.defer_at, self.bot.channels.home_of(channel_id))
                    .await
                    .ok()?
                    .ok()?,
            ),
        };
        Some(ids::sender(user, member.map_or(&[], |member| &member.roles), home))
    }

    /// `pressed` is the message whose button led here.
    pub(super) async fn answer(mut self, input: Input<'_>, pressed: Option<&Message>) -> Result<(), Failure> {
        let Some(mut sender) = self.sender().await else {
            return self.refuse(&Reply::saying(Tone::Refusal, PLACE_UNKNOWN)).await;
        };
        let (bot, home) = (
            self.bot,
            sender.channel.as_ref().and_then(|home| ids::snowflake(home).ok()),
        );
        let (context, on) = (
            std::mem::take(&mut self.context),
            pressed.map(|message| ids::message(message.id)),
        );
        if matches!(input, Input::Press { .. } | Input::Submit { .. }) {
            let placed = timeout_at(self.defer_at + PLACING, bot.chat.placed(bot, sender, on.as_ref()));
            match placed.await {
                Ok(Ok(placed)) => sender = placed,
                _ => return self.refuse(&Reply::saying(Tone::Refusal, PLACE_UNKNOWN)).await,
            }
        }
        let pending = match bot.chat.begin(Asked {
            sender,
            input,
            context,
            on: on.clone(),
        }) {
            Begun::Ignored => return Ok(()),
            Begun::Refused(refusal) => return self.refuse(&refusal).await,
            Begun::Form(form) => {
                return self
                    .responder
                    .at_once(&CreateInteractionResponse::Modal(render::modal(form)))
                    .await;
            }
            Begun::Admitted(pending) => pending,
        };
        let verb = pending.admitted.verb();
        let slot = match (pending.admitted.delivery(), pressed) {
            (Delivery::Public, _) => Slot::Public,
            (Delivery::Private, _) | (_, None) => Slot::Private,
            (Delivery::Replace | Delivery::Settle, Some(_)) => Slot::Pressed,
        };
        let mut answer = match self.in_time(slot, bot.finish(pending, home)).await {
            Ok(answer) if answer.reply.tone == Tone::Refusal => return self.refuse(&answer.reply).await,
            Ok(answer) => answer,
            Err(refusal) => return self.refuse(&refusal).await,
        };
        if matches!(verb, Some(Verb::Bind | Verb::Board)) {
            self.warn_if_silenced(&mut answer.reply);
        }
        if slot == Slot::Public {
            // We are not told the answer's own id, but a reply to it names this interaction.
            let interaction = ids::message(self.responder.interaction_id);
            bot.chat.note_subject(&interaction, answer.reply.about.as_ref(), false);
        }
        let Some((message, on)) = pressed.zip(on).filter(|_| answer.delivery == Delivery::Settle) else {
            return self.responder.finish(slot, Payload::new(&answer.reply)).await;
        };
        let kept = render::shown_buttons(message).filter(|(id, _)| bot.chat.keeps(&answer, id));
        let payload = Payload::settling(
            &message.content,
            kept.map(|(_, button)| button).collect(),
            &answer.reply,
        );
        let settled = self.responder.finish(slot, payload).await;
        settled.inspect_err(|_| bot.chat.set_settled(&on, false))
    }

    /// Defers if `work` is slow. The work is finished even if Discord cannot be told, since it may be half done.
    async fn in_time<T>(&mut self, slot: Slot, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        if let Ok(reply) = timeout_at(self.defer_at, &mut work).await {
            return reply;
        }
        let (reply, deferral) = tokio::join!(work, self.responder.defer(slot));
        if let Err(failure) = deferral {
            tracing::warn!(%failure, "could not defer an answer");
        }
        reply
    }

    async fn refuse(self, refusal: &Reply) -> Result<(), Failure> {
        self.responder.finish(Slot::Private, Payload::new(refusal)).await
    }

    /// Warns of missing permissions. Interactions are answered without them, so nobody would notice otherwise.
    fn warn_if_silenced(&self, reply: &mut Reply) {
        let in_server = self.origin.bot_permissions.filter(|_| self.origin.guild.is_some());
        if let Some(missing) = in_server.and_then(permissions::missing_to_post) {
            reply.tone = Tone::Attention;
            reply.line(format!(
                "To post notices and the live board here, I also need: {missing}."
            ));
        }
    }
}
