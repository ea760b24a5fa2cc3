//! Who is told about a board, and where.

use crate::auth::{ChatSender, Gate, Sender};
use crate::chat::platform::{Platform, Sent};
use crate::model::{Access, BoardId, Card, ChatId, Result};
use crate::store::Tx;

/// The channels bound to one board.
#[derive(Debug, Default)]
pub(super) struct Audience {
    /// Channels where everyone may read, each with the last event before it was bound.
    open: Vec<(ChatId, i64)>,
    /// These hold people who may not read, so nothing of the board is posted in them.
    restricted: Vec<ChatId>,
}

/// Where a person may use the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReadAccess {
    Anywhere,
    InChannel,
}

impl Audience {
    pub(super) fn of(tx: &Tx, gate: &Gate, board: &BoardId) -> Result<Self> {
        let mut audience = Self::default();
        for channel in gate
            .configured_channels()
            .iter()
            .filter(|channel| channel.board == *board)
        {
            match channel.readers {
                Some(_) => audience.restricted.push(channel.id.clone()),
                None => audience.open.push((
                    channel.id.clone(),
                    tx.configured_since(&channel.id, board)?.unwrap_or(0),
                )),
            }
        }
        let bound = tx.bindings()?.into_iter();
        let bound = bound.filter(|bound| bound.board == *board && gate.configured_channel(&bound.channel).is_none());
        audience
            .open
            .extend(bound.map(|bound| (bound.channel, bound.after_event)));
        Ok(audience)
    }

    pub(super) fn channels(&self) -> impl Iterator<Item = &ChatId> {
        self.channels_told_of(i64::MAX)
    }

    pub(super) fn includes(&self, channel: &ChatId) -> bool {
        self.channels().any(|open| open == channel)
    }

    /// The channels that were bound before `event`.
    pub(super) fn channels_told_of(&self, event: i64) -> impl Iterator<Item = &ChatId> {
        self.open
            .iter()
            .filter(move |(_, after)| *after < event)
            .map(|(channel, _)| channel)
    }

    /// Whether a card's creator or followers may have no channel that gets its notices.
    pub(super) fn needs_direct_messages(&self) -> bool {
        self.open.is_empty() || !self.restricted.is_empty()
    }

    /// Checks what `person` may read now, since they may have lost their role after following the card.
    pub(super) async fn read_access_of(
        &self,
        person: &ChatId,
        gate: &Gate,
        platform: &impl Platform,
    ) -> Sent<Option<ReadAccess>> {
        let may_read = |sender| gate.admit(&Sender::Chat(sender), Access::Read).is_ok();
        if may_read(ChatSender {
            user: person.clone(),
            name: String::new(),
            roles: Vec::new(),
            channel: None,
        }) {
            return Ok(Some(ReadAccess::Anywhere));
        }
        for channel in &self.restricted {
            if platform.member(channel, person).await?.is_some_and(may_read) {
                return Ok(Some(ReadAccess::InChannel));
            }
        }
        Ok(None)
    }
}

/// The card's followers, and its creator if that is a chat user.
pub(super) fn interested_in(tx: &Tx, card: &Card) -> Result<Vec<ChatId>> {
    let creator = card
        .created_by
        .as_ref()
        .and_then(|creator| creator.id.parse::<ChatId>().ok());
    let followers = tx
        .followers(card)?
        .into_iter()
        .filter(|follower| Some(follower) != creator.as_ref());
    Ok(creator.clone().into_iter().chain(followers).collect())
}
