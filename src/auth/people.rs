//! Who has what access in chat, and which channel has which board: the config's word, and what chat has added to it.

use parking_lot::RwLock;

use super::sender::ChatSender;
use super::settings::{ChannelSettings, Scope, Settings};
use crate::model::{Access, BoardId, ChannelId, PersonId, PlatformId, Result, Who};

/// What `bind`, `grant` and pairing have stored.
pub trait Stored: Send + Sync {
    fn board_of(&self, channel: &ChannelId) -> Result<Option<BoardId>>;

    /// The paired owners and the grants on `board`. Given a `person`, it may leave out other people, but no role.
    fn access_on(&self, board: Option<&BoardId>, person: Option<&PersonId>) -> Result<Vec<(Who, Access)>>;
}

pub struct People {
    pub(super) settings: Settings,
    channels: Vec<ChannelSettings>,
    application_owners: RwLock<Vec<PersonId>>,
    stored: Box<dyn Stored>,
}

/// The binding that covers a channel.
pub struct Bound<'a> {
    /// The channel itself, or the group of a topic that has no binding of its own.
    pub channel: ChannelId,
    pub board: BoardId,
    pub readers: Option<&'a [Who]>,
}

impl People {
    pub(super) fn new(settings: Settings, channels: Vec<ChannelSettings>, stored: Box<dyn Stored>) -> Self {
        Self {
            settings,
            channels,
            application_owners: RwLock::default(),
            stored,
        }
    }

    /// Who owns the chat application. They count only while the config names no owner on their platform.
    pub fn set_application_owners(&self, mut owners: Vec<PersonId>) {
        owners.retain(|owner| (self.settings.owners.iter()).all(|named| named.platform() != owner.platform()));
        *self.application_owners.write() = owners;
    }

    /// The channels that the config binds. Chat cannot change these.
    pub fn configured_channels(&self) -> &[ChannelSettings] {
        &self.channels
    }

    pub fn configured_channel(&self, channel: &ChannelId) -> Option<&ChannelSettings> {
        self.channels.iter().find(|configured| configured.id == *channel)
    }

    pub fn bound(&self, channel: &ChannelId) -> Result<Option<Bound<'_>>> {
        let board = match self.configured_channel(channel) {
            Some(configured) => Some(configured.board.clone()),
            None => self.stored.board_of(channel)?,
        };
        let Some(board) = board else {
            return channel.whole().map_or(Ok(None), |whole| self.bound(&whole));
        };
        Ok(Some(Bound {
            channel: channel.clone(),
            board,
            readers: self.readers_of(channel),
        }))
    }

    /// `None` if everyone in the channel may read. A whole group can see each topic, so a topic has its group's list.
    pub fn readers_of(&self, channel: &ChannelId) -> Option<&[Who]> {
        let own = self.configured_channel(channel).and_then(|it| it.readers.as_deref());
        own.or_else(|| self.readers_of(&channel.whole()?))
    }

    /// Those on `platform` who have at least `access` on `board`, whichever channel they are in. Owners come first.
    pub fn holders(&self, platform: PlatformId, board: Option<&BoardId>, access: Access) -> Result<Vec<Who>> {
        let mut all = self.configured();
        all.extend(self.stored.access_on(board, None)?);
        all.sort_by_key(|(_, held)| std::cmp::Reverse(*held));
        let mut holders = Vec::new();
        for (who, held) in all {
            if held >= access && who.platform() == platform && !holders.contains(&who) {
                holders.push(who);
            }
        }
        Ok(holders)
    }

    /// Whether a sender's roles could make a difference in `channel`. On some platforms they are slow to look up.
    pub fn has_use_for_roles(&self, platform: PlatformId, channel: Option<&ChannelId>) -> Result<bool> {
        let bound = channel.map(|channel| self.bound(channel)).transpose()?.flatten();
        let holders = self.holders(platform, bound.as_ref().map(|bound| &bound.board), Access::Read)?;
        let readers = bound.and_then(|bound| bound.readers).unwrap_or_default();
        Ok(holders.iter().chain(readers).any(|who| who.person().is_none()))
    }

    /// What the config itself gives `who` on every board, which chat cannot take back.
    pub fn configured_access(&self, who: &Who) -> Option<Access> {
        let own = self.configured().into_iter().filter(|(named, _)| named == who);
        own.map(|(_, access)| access).max()
    }

    /// What `sender` has been given, apart from being a member of the channel.
    pub(super) fn access_of(&self, sender: &ChatSender, board: Option<&BoardId>) -> Result<Option<Access>> {
        let is_owner = self.settings.owners.iter().any(|owner| sender.is(owner))
            || self.application_owners.read().contains(&sender.user);
        if is_owner {
            return Ok(Some(Access::Owner));
        }
        let configured = self.settings.grants.iter().filter(|grant| sender.is(&grant.to));
        let stored = self.stored.access_on(board, Some(&sender.user))?.into_iter();
        Ok(configured
            .filter_map(|grant| Scope::highest(&grant.scopes))
            .chain(stored.filter(|(who, _)| sender.is(who)).map(|(_, access)| access))
            .max())
    }

    fn configured(&self) -> Vec<(Who, Access)> {
        let of_application = self.application_owners.read().clone().into_iter().map(Who::Person);
        let owners = self.settings.owners.iter().cloned().chain(of_application);
        let granted = self.settings.grants.iter();
        owners
            .map(|owner| (owner, Access::Owner))
            .chain(granted.filter_map(|grant| Some((grant.to.clone(), Scope::highest(&grant.scopes)?))))
            .collect()
    }
}
