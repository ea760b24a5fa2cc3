//! Takes one interaction through the gate, and answers it before Discord's deadline.

use std::pin::pin;
use std::time::Duration;

use serenity::all::{
    ChannelId, CreateInteractionResponse, GuildId, Member, Message, PartialChannel, Permissions, User,
};
use tokio::time::{Instant, timeout_at};

use super::bot::{self, Bot};
use super::channels::home;
use super::permissions;
use super::render::{self, Payload};
use super::responder::{Responder, Slot};
use super::rest::Failure;
use crate::auth::Sender;
use crate::commands::{Admission, Delivery, Input, Verb};
use crate::present::{Reply, Tone};

/// Leaves two of Discord's three seconds for the network.
const DEFER_AFTER: Duration = Duration::from_secs(1);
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
    defer_at: Instant,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(bot: &'a Bot, origin: Origin<'a>, responder: Responder<'a>) -> Self {
        Self {
            bot,
            origin,
            responder,
            defer_at: Instant::now() + DEFER_AFTER,
        }
    }

    /// `None` if the channel could not be looked up in time.
    pub(super) async fn sender(&self) -> Option<Sender> {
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
        Some(bot::sender(user, member.map_or(&[], |member| &member.roles), home))
    }

    /// `pressed` is the message whose button led here.
    pub(super) async fn answer(mut self, input: Input<'_>, pressed: Option<&Message>) -> Result<(), Failure> {
        let Some(sender) = self.sender().await else {
            return self.refuse(&Reply::saying(Tone::Refusal, PLACE_UNKNOWN)).await;
        };
        let admitted = match self.bot.commands.admit(&sender, input) {
            Admission::Refused(refusal) => return self.refuse(&refusal).await,
            Admission::Form(form) => {
                return self
                    .responder
                    .at_once(&CreateInteractionResponse::Modal(render::modal(form)))
                    .await;
            }
            Admission::Admitted(admitted) => admitted,
        };
        let (delivery, verb) = (admitted.delivery(), admitted.verb());
        let slot = match (delivery, pressed) {
            (Delivery::Public, _) => Slot::Public,
            (Delivery::Private, _) | (_, None) => Slot::Private,
            (Delivery::Replace | Delivery::Settle, Some(_)) => Slot::Pressed,
        };
        let settled = pressed.filter(|_| delivery == Delivery::Settle).map(|message| {
            (
                &message.content,
                render::shown_buttons(message)
                    .filter(|(id, _)| !admitted.uses_up(id))
                    .collect(),
            )
        });

        let mut reply = self.in_time(slot, self.bot.commands.run(admitted)).await;
        if reply.tone == Tone::Refusal {
            return self.refuse(&reply).await;
        }
        if matches!(verb, Some(Verb::Bind | Verb::Board)) {
            self.warn_if_silenced(&mut reply);
        }
        let payload = match settled {
            Some((earlier, kept)) => Payload::settling(earlier, kept, &reply),
            None => Payload::new(&reply),
        };
        self.responder.finish(slot, payload).await
    }

    /// Defers if `work` is slow. The work is finished even if Discord cannot be told, since it may be half done.
    async fn in_time(&mut self, slot: Slot, work: impl Future<Output = Reply>) -> Reply {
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
