//! Who is told about a board, and where.

use crate::auth::{ChatSender, Gate, Sender};
use crate::chat::platform::{Platform, Sent, Undelivered};
use crate::model::{Access, BoardId, Card, ChannelId, PersonId, PlatformId, Result};
use crate::store::Tx;

/// The channels bound to one board, on every platform.
#[derive(Debug, Default)]
pub(super) struct Audience {
    /// Channels with no list of readers, each with the last event before it was bound.
    open: Vec<(ChannelId, i64)>,
    /// These hold people who may not read, so nothing of the board is posted in them.
    restricted: Vec<ChannelId>,
}

/// Where a person may use the board.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum ReadAccess {
    Anywhere,
    InChannel(ChannelId),
}

impl Audience {
    pub(super) fn of(tx: &Tx, gate: &Gate, board: &BoardId) -> Result<Self> {
        let people = gate.people();
        let mut bound = Vec::new();
        for channel in people.configured_channels().iter().filter(|it| it.board == *board) {
            bound.push((
                channel.id.clone(),
                tx.configured_since(&channel.id, board)?.unwrap_or(0),
            ));
        }
        let from_chat = tx.bindings()?.into_iter();
        let from_chat = from_chat.filter(|it| it.board == *board && people.configured_channel(&it.channel).is_none());
        bound.extend(from_chat.map(|it| (it.channel, it.after_event)));
        let (open, restricted): (_, Vec<_>) = bound.into_iter().partition(|(it, _)| people.readers_of(it).is_none());
        Ok(Self {
            open,
            restricted: restricted.into_iter().map(|(channel, _)| channel).collect(),
        })
    }

    /// Any of them may have been shared since it was bound, so ask [`Self::is_open`] before posting.
    pub(super) fn channels_on(&self, platform: PlatformId) -> impl Iterator<Item = &ChannelId> {
        self.channels_told_of(i64::MAX)
            .filter(move |channel| channel.platform() == platform)
    }

    pub(super) fn includes(&self, channel: &ChannelId) -> bool {
        self.open.iter().any(|(open, _)| open == channel)
    }

    /// Whether the board may be shown in `channel` now.
    pub(super) async fn is_open(&self, channel: &ChannelId, platform: &dyn Platform) -> Sent<bool> {
        Ok(self.includes(channel) && !platform.is_shared(channel).await?)
    }

    /// The channels that were bound before `event`.
    pub(super) fn channels_told_of(&self, event: i64) -> impl Iterator<Item = &ChannelId> {
        self.open
            .iter()
            .filter(move |(_, after)| *after < event)
            .map(|(channel, _)| channel)
    }

    /// Whether people on `platform` may have no channel that gets the board's notices.
    pub(super) fn needs_direct_messages(&self, platform: PlatformId) -> bool {
        self.channels_on(platform).next().is_none() || self.restricted.iter().any(|it| it.platform() == platform)
    }

    /// Whether the board is shown in some channel, and none is on `platform`.
    pub(super) fn is_only_elsewhere(&self, platform: PlatformId) -> bool {
        let mut all = self.open.iter().map(|(channel, _)| channel).chain(&self.restricted);
        !self.open.is_empty() && all.all(|channel| channel.platform() != platform)
    }

    /// Checks what `person` may read now, since they may have lost their role after following the card.
    pub(super) async fn read_access_of(
        &self,
        person: &PersonId,
        gate: &Gate,
        platform: &dyn Platform,
    ) -> Sent<Option<ReadAccess>> {
        let may_read = |sender| gate.admit(&Sender::Chat(sender), Access::Read).is_ok();
        if may_read(ChatSender::new(person.clone(), "", None)) {
            return Ok(Some(ReadAccess::Anywhere));
        }
        let restricted = self
            .restricted
            .iter()
            .filter(|channel| channel.platform() == platform.id());
        for channel in restricted.chain(self.channels_on(platform.id())) {
            let as_member = async {
                match self.is_open(channel, platform).await? {
                    true => Ok(None),
                    false => platform.member(channel, person).await,
                }
            };
            match as_member.await {
                Ok(member) if member.clone().is_some_and(may_read) => {
                    return Ok(Some(ReadAccess::InChannel(channel.clone())));
                }
                Err(outage @ Undelivered::Unavailable(_)) => return Err(outage),
                // A channel that the bot has lost must not keep it from asking about the others.
                _ => {}
            }
        }
        Ok(None)
    }
}

/// The card's followers, and its creator if that is a chat user.
pub(super) fn interested_in(tx: &Tx, card: &Card) -> Result<Vec<PersonId>> {
    let creator = card
        .created_by
        .as_ref()
        .and_then(|creator| creator.id.parse::<PersonId>().ok());
    let followers = tx
        .followers(card)?
        .into_iter()
        .filter(|follower| Some(follower) != creator.as_ref());
    Ok(creator.clone().into_iter().chain(followers).collect())
}
