//! Slack's ids as the board's, and reading its JSON so that no field that we do not use can fail an event.

use serde_json::Value;

use crate::chat::platform::{Sent, Undelivered};
use crate::model::{ChannelId, MessageId, PersonId, PlatformId};
use crate::store::Posted;

pub(super) const SLACK: PlatformId = PlatformId::Slack;

/// Empty if it is missing, or is no string.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn person(user: &str) -> PersonId {
    PersonId::new(SLACK, user)
}

/// A message is known by its channel and its `ts`.
pub(super) fn message_id(channel: &str, ts: &str) -> MessageId {
    MessageId::new(SLACK, format_args!("{channel}/{ts}"))
}

/// The channel and the `ts` of one of our messages.
pub(super) fn locate(posted: &Posted) -> Sent<(&str, &str)> {
    posted
        .id
        .on(SLACK)
        .and_then(|own| own.split_once('/'))
        .ok_or_else(|| Undelivered::misplaced(&posted.id))
}

/// A channel or a DM, or one thread in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub channel: String,
    /// The `ts` of the thread's first message.
    pub thread: Option<String>,
}

impl Place {
    pub(super) fn new(channel: &str, thread: Option<&str>) -> Self {
        Self {
            channel: channel.to_owned(),
            thread: thread.map(str::to_owned),
        }
    }

    /// From what [`Self::own_id`] gave.
    pub(super) fn read(own: &str) -> Self {
        own.split_once('/').map_or(Self::new(own, None), |(channel, thread)| {
            Self::new(channel, Some(thread))
        })
    }

    pub(super) fn of(channel: &ChannelId) -> Sent<Self> {
        channel
            .on(SLACK)
            .map(Self::read)
            .ok_or_else(|| Undelivered::misplaced(channel))
    }

    pub(super) fn own_id(&self) -> String {
        self.thread
            .as_ref()
            .map_or(self.channel.clone(), |thread| format!("{}/{thread}", self.channel))
    }

    pub(super) fn id(&self) -> ChannelId {
        ChannelId::new(SLACK, self.own_id())
    }

    pub(super) fn is_dm(&self) -> bool {
        self.channel.starts_with('D')
    }

    /// Stands for whichever of our messages is the latest in the thread.
    pub(super) fn latest_in_thread(&self) -> Option<MessageId> {
        self.thread
            .as_ref()
            .map(|thread| message_id(&self.channel, &format!("{thread}/latest")))
    }
}
