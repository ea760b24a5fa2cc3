//! Who is asking, as far as a surface can vouch for it.

use super::settings::Scope;
use crate::model::{Access, ChannelId, ClaimKey, PersonId, RoleId, Who};

#[derive(Clone, Debug)]
pub enum Sender {
    /// The terminal and the CLI, which can open the file anyway. `reader` gives up writing.
    Local {
        reader: bool,
    },
    Chat(ChatSender),
    /// A holder of a token: RPC, MCP over HTTP, the web page.
    Client(Client),
    /// Whoever shows a claim key. The store checks in each transaction that the claim is live.
    Worker(ClaimKey),
}

#[derive(Clone, Debug)]
pub struct ChatSender {
    pub user: PersonId,
    pub name: String,
    /// As the platform reports them with this very message.
    pub roles: Vec<RoleId>,
    /// The channel, a thread's parent channel, or a topic. `None` in a direct message.
    pub channel: Option<ChannelId>,
    /// They belong to another organisation than the bot's.
    pub is_outsider: bool,
    /// People from another organisation can read the channel.
    pub is_channel_shared: bool,
    /// An IANA name, where the platform tells it.
    pub time_zone: Option<String>,
}

impl ChatSender {
    /// Someone of whom nothing more is known.
    pub fn new(user: PersonId, name: impl Into<String>, channel: Option<ChannelId>) -> Self {
        Self {
            user,
            name: name.into(),
            roles: Vec::new(),
            channel,
            is_outsider: false,
            is_channel_shared: false,
            time_zone: None,
        }
    }

    pub(super) fn is(&self, who: &Who) -> bool {
        match who {
            Who::Person(person) => *person == self.user,
            Who::Role(role) => self.roles.contains(role),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Client {
    /// The token's name in the config, never what the client calls itself.
    pub name: String,
    pub scopes: Vec<Scope>,
}

impl Client {
    pub fn access(&self) -> Option<Access> {
        Scope::highest(&self.scopes)
    }

    /// The same client with only those of the `asked` scopes that its token allows.
    #[must_use]
    pub fn narrowed(&self, asked: impl IntoIterator<Item = Scope>) -> Self {
        let mut scopes = Vec::new();
        for scope in asked {
            if scope.access().is_some_and(|access| Some(access) <= self.access()) && !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }
        Self {
            name: self.name.clone(),
            scopes,
        }
    }
}
