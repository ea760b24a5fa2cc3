//! The one gate that every surface passes.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use secrecy::SecretString;

use super::grant::{AgentRules, Grant, Reach, Role};
use super::limits::{Budget, Limits};
use super::sender::{ChatSender, Client, Sender};
use super::settings::{ChannelSettings, LimitSettings, Scope, Settings};
use super::tokens::Tokens;
use crate::model::{Access, Actor, BoardId, ChatId, Error, Result};

/// All that the config says about authority.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub auth: Settings,
    pub channels: Vec<ChannelSettings>,
    pub limits: LimitSettings,
    pub agents: HashMap<String, AgentRules>,
}

type BindingLookup = dyn Fn(&ChatId) -> Result<Option<BoardId>> + Send + Sync;

pub struct Gate {
    settings: Settings,
    channels: Vec<ChannelSettings>,
    agents: Arc<HashMap<String, AgentRules>>,
    application_owners: RwLock<Vec<ChatId>>,
    stored_binding: Box<BindingLookup>,
    limits: Limits,
    tokens: Tokens,
}

impl Gate {
    /// `stored_binding` looks up what `bind` stored. It is asked every time, so an `unbind` takes effect at once.
    pub fn new(
        policy: Policy,
        stored_binding: impl Fn(&ChatId) -> Result<Option<BoardId>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            settings: policy.auth,
            channels: policy.channels,
            agents: Arc::new(policy.agents),
            application_owners: RwLock::default(),
            stored_binding: Box::new(stored_binding),
            limits: Limits::new(&policy.limits),
            tokens: Tokens::default(),
        }
    }

    pub fn admit(&self, sender: &Sender, needs: Access) -> Result<Grant> {
        let grant = match sender {
            Sender::Local { reader } => self.grant(
                "local".into(),
                "terminal",
                if *reader { Access::Read } else { Access::Owner },
            ),
            Sender::Chat(sender) => self.admit_to_chat(sender, needs)?,
            Sender::Client(client) => {
                let access = client
                    .access()
                    .ok_or_else(|| Error::denied(needs, format!("That needs {needs}.")))?;
                self.grant(format!("client:{}", client.name), &client.name, access)
            }
            Sender::Worker(key) => Grant {
                reach: Reach::Claim(key.hash()),
                ..self
                    .grant(String::new(), "", Access::Write)
                    .as_agent("worker", Some(key))
            },
        };
        grant.require(needs)?;
        Ok(grant)
    }

    /// For our own tasks, such as supervising workers and posting notices. Never for a request.
    pub fn system(&self) -> Grant {
        Grant {
            role: Role::System,
            ..self.grant("system".into(), "workboard", Access::Owner)
        }
    }

    /// As [`Self::system`], for what will be posted in a channel of `board`.
    pub fn system_on(&self, board: BoardId) -> Grant {
        Grant {
            reach: Reach::Board(board),
            ..self.system()
        }
    }

    /// Counts one request against a chat sender's budget. Other senders have none.
    pub fn spend(&self, sender: &Sender, budget: Budget) -> Result<()> {
        match sender {
            Sender::Chat(sender) => self.limits.spend(&sender.user, budget),
            Sender::Local { .. } | Sender::Client(_) | Sender::Worker(_) => Ok(()),
        }
    }

    /// Who owns the chat application. They count only while the config names no owners.
    pub fn set_application_owners(&self, owners: Vec<ChatId>) {
        *self.application_owners.write() = owners;
    }

    /// The owners who can be named. Those who are owners by a role are left out.
    pub fn owners(&self) -> Vec<ChatId> {
        match &self.settings.owners[..] {
            [] => self.application_owners.read().clone(),
            owners => owners
                .iter()
                .filter(|owner| owner.discord_id().is_some())
                .cloned()
                .collect(),
        }
    }

    /// Whom to tell of something that only an admin may do: the people named as owners or admins, or else the roles.
    pub fn admins(&self) -> Vec<ChatId> {
        let granted = self
            .settings
            .grants
            .iter()
            .filter(|grant| grant.scopes.contains(&Scope::Admin));
        let mut named = self.owners();
        for id in self.settings.owners.iter().chain(granted.map(|grant| &grant.to)) {
            named.extend((!named.contains(id)).then(|| id.clone()));
        }
        let (people, roles): (Vec<_>, _) = named.into_iter().partition(|id| id.discord_id().is_some());
        if people.is_empty() { roles } else { people }
    }

    /// The channels that the config binds. Chat cannot change these.
    pub fn configured_channels(&self) -> &[ChannelSettings] {
        &self.channels
    }

    pub fn configured_channel(&self, channel: &ChatId) -> Option<&ChannelSettings> {
        self.channels.iter().find(|configured| configured.id == *channel)
    }

    /// Reads the secret of every configured token from `environment`.
    pub fn load_tokens(&self, environment: impl Fn(&str) -> Option<String>) -> Result<()> {
        self.settings.tokens.iter().try_for_each(|token| {
            let secret = environment(&token.env).unwrap_or_default();
            self.add_token(
                Client {
                    name: token.name.clone(),
                    scopes: token.scopes.clone(),
                },
                &secret.into(),
            )
            .map_err(|error| error.in_field(&format!("token \"{}\", from ${}", token.name, token.env)))
        })
    }

    pub fn add_token(&self, client: Client, secret: &SecretString) -> Result<()> {
        self.tokens.add(client, secret)
    }

    /// Whose token this is. The time taken says nothing about any secret.
    pub fn authenticate(&self, secret: &str) -> Option<Client> {
        self.tokens.find(secret)
    }

    fn admit_to_chat(&self, sender: &ChatSender, needs: Access) -> Result<Grant> {
        let is_sender = |id: &ChatId| *id == sender.user || sender.roles.contains(id);
        let is_owner = match &self.settings.owners[..] {
            [] => self.application_owners.read().contains(&sender.user),
            owners => owners.iter().any(is_sender),
        };
        let configured = sender
            .channel
            .as_ref()
            .and_then(|channel| self.configured_channel(channel));
        let board = match (configured, &sender.channel) {
            (Some(configured), _) => Some(configured.board.clone()),
            (None, Some(channel)) => (self.stored_binding)(channel)?,
            (None, None) => None,
        };
        let grant = |access| self.grant(sender.user.to_string(), &sender.name, access);

        let Some(board) = board else {
            return match (is_owner, &sender.channel) {
                (true, _) => Ok(Grant {
                    private: true,
                    ..grant(Access::Owner)
                }),
                (false, Some(_)) => Err(Error::Unbound),
                (false, None) => Err(Error::denied(
                    needs,
                    "Only an owner can use the board in a direct message. Try a channel that has a board.",
                )),
            };
        };

        let readers = configured.and_then(|channel| channel.readers.as_deref());
        let as_member = readers
            .is_none_or(|readers| readers.iter().any(is_sender))
            .then_some(Access::Read);
        let granted = self.settings.grants.iter().filter(|grant| is_sender(&grant.to));
        let access = granted
            .map(|grant| Scope::highest(&grant.scopes))
            .chain([as_member, is_owner.then_some(Access::Owner)])
            .flatten()
            .max()
            .ok_or_else(|| {
                Error::denied(
                    needs,
                    format!("You are not one of this channel's readers. Ask an owner for {needs}."),
                )
            })?;
        Ok(Grant {
            reach: Reach::Board(board),
            origin: sender.channel.clone(),
            private: readers.is_some(),
            ..grant(access)
        })
    }

    fn grant(&self, id: String, name: &str, access: Access) -> Grant {
        Grant {
            actor: Actor {
                id,
                name: name.to_owned(),
            },
            access,
            reach: Reach::Everything,
            role: Role::Operator,
            origin: None,
            private: false,
            agents: Arc::clone(&self.agents),
        }
    }
}
