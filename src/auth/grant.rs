//! The proof that the gate let someone in, and how far.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Access, Actor, BoardId, ChatId, ClaimKey, Error, KeyHash, Result};

#[derive(Clone, Debug)]
pub struct Grant {
    pub(super) actor: Actor,
    pub(super) access: Access,
    pub(super) reach: Reach,
    pub(super) role: Role,
    pub(super) origin: Option<ChatId>,
    pub(super) private: bool,
    pub(super) agents: Arc<HashMap<String, AgentRules>>,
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
        let who = match needs {
            _ if self.allows(needs) => return Ok(()),
            Access::Owner => "an owner".to_owned(),
            scope => format!("an owner, or someone with {scope},"),
        };
        Err(Error::denied(
            needs,
            format!("Only {who} can do that. You have {}.", self.access),
        ))
    }

    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    pub fn role(&self) -> &Role {
        &self.role
    }

    /// The bound channel that the request came from.
    pub fn origin(&self) -> Option<&ChatId> {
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
