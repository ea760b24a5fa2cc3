//! The proof that the gate let someone in, and how far.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Access, Actor, BoardId, ChannelId, ClaimKey, Error, KeyHash, Result, new_id};

#[derive(Clone, Debug)]
pub struct Grant {
    pub(super) actor: Actor,
    pub(super) access: Access,
    pub(super) reach: Reach,
    pub(super) role: Role,
    pub(super) origin: Option<ChannelId>,
    pub(super) private: bool,
    /// Its access comes from a token's scopes, so a refusal names the scope.
    pub(super) has_scopes: bool,
    pub(super) receipt: Option<Arc<Receipt>>,
    pub(super) agents: Arc<HashMap<String, AgentRules>>,
}

/// Names a request that may be delivered more than once, and this delivery of it.
#[derive(Debug)]
pub struct Receipt {
    pub key: String,
    pub delivery: String,
}

/// What exists for the holder. The store hides the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Everything,
    Board(BoardId),
    /// The card that this key claims, and for reading its parents and children.
    Claim(KeyHash),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// A person, or a client acting for one. Others' claims do not stop them.
    Operator,
    /// An agent using the tools. It changes a claimed card only as the claim's owner, or with its key.
    Agent { id: String, key: Option<KeyHash> },
    /// Our own tasks.
    System,
}

/// What the operator's config lets one agent do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentRules {
    /// How many cards it may run at once.
    pub slots: u32,
    /// Whatever it finishes goes to `review`, not `done`.
    pub require_review: bool,
}

impl Default for AgentRules {
    fn default() -> Self {
        Self {
            slots: 1,
            require_review: false,
        }
    }
}

impl Grant {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn access(&self) -> Access {
        self.access
    }

    pub fn allows(&self, needs: Access) -> bool {
        self.access >= needs
    }

    pub fn require(&self, needs: Access) -> Result<()> {
        let message = match needs {
            _ if self.allows(needs) => return Ok(()),
            Access::Owner if self.has_scopes => format!("Only an owner can do that. You have {}.", self.access),
            scope if self.has_scopes => {
                format!(
                    "Only an owner, or someone with {scope}, can do that. You have {}.",
                    self.access
                )
            }
            Access::Owner => "Only an owner can do that.".to_owned(),
            Access::Admin => "Only an owner or an admin can do that.".to_owned(),
            Access::Write | Access::Read => {
                "Only an owner or a writer can do that. You can read this board.".to_owned()
            }
        };
        Err(Error::denied(needs, message))
    }

    /// Text may have been edited out because it is a secret, so only a person who could put it back sees it.
    pub fn sees_replaced_text(&self) -> bool {
        self.allows(Access::Write) && self.role == Role::Operator
    }

    /// The same authority for one delivery of the request named `key`. The store takes changes from only one.
    #[must_use]
    pub fn once(self, key: String) -> Self {
        let delivery = new_id();
        Self {
            receipt: Some(Arc::new(Receipt { key, delivery })),
            ..self
        }
    }

    /// For a write that only prepares the request's change, and so must not count as having carried it out.
    #[must_use]
    pub fn without_receipt(&self) -> Self {
        Self {
            receipt: None,
            ..self.clone()
        }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_deref()
    }

    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    pub fn role(&self) -> &Role {
        &self.role
    }

    /// The bound channel that the request came from.
    pub fn origin(&self) -> Option<&ChannelId> {
        self.origin.as_ref()
    }

    /// Whether what this grant reads must be shown to the sender alone.
    pub fn is_private(&self) -> bool {
        self.private
    }

    /// The one board that this grant reaches, if it is so confined.
    pub fn board(&self) -> Option<&BoardId> {
        match &self.reach {
            Reach::Board(board) => Some(board),
            Reach::Everything | Reach::Claim(_) => None,
        }
    }

    /// Whether the whole of `board` is within reach.
    pub fn sees(&self, board: &BoardId) -> bool {
        self.reach == Reach::Everything || self.board() == Some(board)
    }

    /// The board that a request covers, given the one it `named`. `None` is every board.
    pub fn scope(&self, named: Option<&BoardId>) -> Result<Option<BoardId>> {
        match (&self.reach, named) {
            (Reach::Everything, named) => Ok(named.cloned()),
            (Reach::Board(own), None) => Ok(Some(own.clone())),
            (Reach::Board(own), Some(named)) if own == named => Ok(Some(own.clone())),
            (Reach::Board(_), Some(_)) => Err(Error::denied(
                Access::Owner,
                "This channel has its own board, and only an owner can reach another from here.",
            )),
            (Reach::Claim(_), _) => Err(Error::denied(
                Access::Write,
                "A worker reaches only its card, and that card's parents and children.",
            )),
        }
    }

    /// For an owner in a bound channel who names another board or its card: every board, in private.
    pub fn widened(&self) -> Option<Self> {
        (self.access == Access::Owner && self.board().is_some()).then(|| Self {
            reach: Reach::Everything,
            origin: None,
            private: true,
            ..self.clone()
        })
    }

    /// The grant under which to act on the board that a command `named`: this one, or [`Self::widened`].
    pub fn for_board(&self, named: Option<&BoardId>) -> Result<Self> {
        match self.scope(named) {
            Ok(_) => Ok(self.clone()),
            Err(refusal) => self.widened().ok_or(refusal),
        }
    }

    /// The same authority in an agent's hands, where the claim guard applies.
    #[must_use]
    pub fn as_agent(&self, id: &str, key: Option<&ClaimKey>) -> Self {
        Self {
            actor: Self::agent_actor(id),
            role: Role::Agent {
                id: id.to_owned(),
                key: key.map(ClaimKey::hash),
            },
            ..self.clone()
        }
    }

    /// A worker's grant, once the store has found whose claim its key proves.
    #[must_use]
    pub fn as_claim_owner(&self, owner: &str) -> Self {
        let key = match self.reach {
            Reach::Claim(key) => Some(key),
            Reach::Everything | Reach::Board(_) => None,
        };
        Self {
            actor: Self::agent_actor(owner),
            role: Role::Agent {
                id: owner.to_owned(),
                key,
            },
            ..self.clone()
        }
    }

    pub fn agent_rules(&self, agent: &str) -> AgentRules {
        self.agents.get(agent).copied().unwrap_or_default()
    }

    pub(crate) fn agent_actor(id: &str) -> Actor {
        Actor {
            id: format!("agent:{id}"),
            name: id.to_owned(),
        }
    }
}
