//! The terms on which one agent works on one board.

use super::boards::BoardSettings;
use super::settings::{AgentSettings, RuntimeKind};
use crate::project::Rules;
use crate::sandbox::{HostRule, Policy};

#[derive(Clone)]
pub(super) struct Terms {
    pub board: BoardSettings,
    pub rules: Rules,
    /// For `setup` and `check`, which are confined even where the agent itself cannot be.
    pub policy: Policy,
    /// An agent behind a Gateway shares our files only if it has a `workspace` of its own to say so.
    pub sees_files: bool,
}

impl Terms {
    pub(super) fn new(board: BoardSettings, agent: &AgentSettings) -> Self {
        let mut policy = Policy {
            isolation: agent.isolation,
            ..agent.policy()
        };
        policy.network.extend(board.network.iter().cloned());
        Self {
            rules: board.rules(agent.workspace.as_deref()),
            sees_files: agent.runtime != RuntimeKind::Openclaw || agent.workspace.is_some(),
            board,
            policy,
        }
    }

    /// Whether a new worktree comes out the same under both. `setup` may copy in whatever its policy shows it.
    pub(super) fn prepares_like(&self, other: &Self) -> bool {
        self.rules == other.rules
            && self.board.setup == other.board.setup
            && (self.board.setup.is_none() || self.policy == other.policy)
    }

    /// For a `setup` on nothing but the base and approved work, so that dependencies install with no list to write.
    pub(super) fn policy_with_public_hosts(&self) -> Policy {
        let mut policy = self.policy.clone();
        policy.network.extend("*".parse::<HostRule>());
        policy
    }
}
