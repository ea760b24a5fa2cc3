//! The one gate that every surface passes.

use std::collections::HashMap;
use std::sync::Arc;

use secrecy::SecretString;

use super::grant::{AgentRules, Grant, Reach, Role};
use super::limits::{Budget, Limits};
use super::people::{People, Stored};
use super::sender::{ChatSender, Client, Sender};
use super::settings::{ChannelSettings, LimitSettings, Settings};
use super::tokens::Tokens;
use crate::model::{Access, Actor, BoardId, Error, Result, variable_name};

/// All that the config says about authority.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub auth: Settings,
    pub channels: Vec<ChannelSettings>,
    pub limits: LimitSettings,
    pub agents: HashMap<String, AgentRules>,
}

pub struct Gate {
    people: People,
    agents: Arc<HashMap<String, AgentRules>>,
    limits: Limits,
    tokens: Tokens,
}

impl Gate {
    /// `stored` is asked every time, so an `unbind` or a grant that is taken back takes effect at once.
    pub fn new(policy: Policy, stored: impl Stored + 'static) -> Self {
        Self {
            people: People::new(policy.auth, policy.channels, Box::new(stored)),
            agents: Arc::new(policy.agents),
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
                Grant {
                    has_scopes: true,
                    ..self.grant(format!("client:{}", client.name), &client.name, access)
                }
            }
            Sender::Worker(key) => Grant {
                reach: Reach::Claim(key.hash()),
                has_scopes: true,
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

    /// Who is who in chat, and which channel has which board.
    pub fn people(&self) -> &People {
        &self.people
    }

    /// Reads the secret of every configured token from `environment`.
    pub fn load_tokens(&self, environment: impl Fn(&str) -> Option<String>) -> Result<()> {
        self.people.settings.tokens.iter().try_for_each(|token| {
            let place = format!("token \"{}\", from ${}", token.name, variable_name(&token.env));
            let secret = environment(&token.env).unwrap_or_default();
            self.add_token(
                Client {
                    name: token.name.clone(),
                    scopes: token.scopes.clone(),
                },
                &secret.into(),
            )
            .map_err(|error| error.in_field(&place))
        })
    }

    pub(crate) fn expects_clients(&self) -> bool {
        !self.people.settings.tokens.is_empty()
    }

    pub fn add_token(&self, client: Client, secret: &SecretString) -> Result<()> {
        self.tokens.add(client, secret)
    }

    /// Whose token this is. The time taken says nothing about any secret.
    pub fn authenticate(&self, secret: &str) -> Option<Client> {
        self.tokens.find(secret)
    }

    fn admit_to_chat(&self, sender: &ChatSender, needs: Access) -> Result<Grant> {
        let refuse = |message| Err(Error::denied(needs, message));
        if sender.is_outsider {
            return refuse("This board is not open to people from other organisations.");
        }
        let grant = |access| self.grant(sender.user.to_string(), &sender.name, access);
        let bound = sender.channel.as_ref().map(|channel| self.people.bound(channel));
        let Some(bound) = bound.transpose()?.flatten() else {
            return match (self.people.access_of(sender, None)?, &sender.channel) {
                (Some(Access::Owner), _) => Ok(Grant {
                    private: true,
                    ..grant(Access::Owner)
                }),
                (_, Some(_)) => Err(Error::Unbound),
                (_, None) => {
                    refuse("Only an owner can use the board in a direct message. Try a channel that has a board.")
                }
            };
        };
        let is_reader = bound
            .readers
            .is_none_or(|readers| readers.iter().any(|who| sender.is(who)));
        let given = self.people.access_of(sender, Some(&bound.board))?;
        let Some(access) = given.max(is_reader.then_some(Access::Read)) else {
            return refuse("You are not one of this channel's readers. An owner can make you one.");
        };
        Ok(Grant {
            reach: Reach::Board(bound.board),
            origin: Some(bound.channel),
            private: bound.readers.is_some() || sender.is_channel_shared,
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
            has_scopes: false,
            receipt: None,
            agents: Arc::clone(&self.agents),
        }
    }
}
