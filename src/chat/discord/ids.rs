//! Discord's ids as the board's, and back.

use std::num::NonZeroU64;

use serenity::all::{ChannelId, RoleId, User, UserId};

use crate::auth::ChatSender;
use crate::chat::platform::{Sent, Undelivered};
use crate::model::{self, Millis, PersonId, PlatformId};

pub(super) const DISCORD: PlatformId = PlatformId::Discord;
/// An id is its time since this instant, shifted left by 22 bits.
const EPOCH: Millis = 1_420_070_400_000;

pub(super) fn person(id: UserId) -> PersonId {
    PersonId::new(DISCORD, id)
}

pub(super) fn channel(id: ChannelId) -> model::ChannelId {
    model::ChannelId::new(DISCORD, id)
}

/// A message, or what stands for one: the interaction that it answers, or the thread that it is in.
pub(super) fn message(id: impl Into<u64>) -> model::MessageId {
    model::MessageId::new(DISCORD, id.into())
}

pub(super) fn roles(ids: &[RoleId]) -> Vec<model::RoleId> {
    ids.iter().map(|id| model::RoleId::new(DISCORD, id)).collect()
}

/// `home` is the channel, a thread's parent, or `None` in a DM.
pub(super) fn sender(user: &User, held: &[RoleId], home: Option<ChannelId>) -> ChatSender {
    ChatSender {
        roles: roles(held),
        ..ChatSender::new(
            person(user.id),
            user.global_name.as_ref().unwrap_or(&user.name),
            home.map(channel),
        )
    }
}

/// Discord's own number in one of the board's ids.
pub(super) fn snowflake<Id: From<NonZeroU64>>(id: &impl std::fmt::Display) -> Sent<Id> {
    let written = id.to_string();
    let number = written
        .strip_prefix("discord:")
        .map(|own| own.trim_start_matches("role:").parse::<NonZeroU64>());
    number
        .and_then(Result::ok)
        .map(Id::from)
        .ok_or_else(|| Undelivered::misplaced(id))
}

pub(super) fn time_of(id: u64) -> Millis {
    (id >> 22).cast_signed() + EPOCH
}
