//! What an agent's settings let its workers reach.

use super::settings::{AgentSettings, RuntimeKind};
use crate::sandbox::{Isolation, Limits, Policy};

impl AgentSettings {
    /// Whether the sandbox alone bounds what its commands do.
    pub(super) fn runs_unasked(&self) -> bool {
        self.is_isolated() && self.allow.is_none()
    }

    pub(crate) fn policy(&self) -> Policy {
        let usual = Limits::default();
        Policy {
            isolation: if self.is_isolated() {
                Isolation::Bubblewrap
            } else {
                Isolation::None
            },
            readable: self.readable.clone(),
            writable: self.writable.clone(),
            hidden: self.hidden.clone(),
            network: self.network.clone(),
            limits: Limits {
                memory_mb: self.memory_mb.unwrap_or(usual.memory_mb),
                processes: self.max_processes.unwrap_or(usual.processes),
                temp_mb: self.temp_mb.unwrap_or(usual.temp_mb),
            },
        }
    }

    /// Whether a worker of `other` would gain nothing by handing work to this agent.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        let is_unconfined = |agent: &Self| !agent.is_isolated() && agent.runtime != RuntimeKind::Openclaw;
        if !other.is_isolated() {
            return is_unconfined(other) || !is_unconfined(self);
        }
        let commands_fit = match (&self.allow, &other.allow) {
            (Some(ours), Some(theirs)) => ours.iter().all(|command| theirs.contains(command)),
            (_, theirs) => theirs.is_none(),
        };
        // A preset brings its provider's hosts and the operator's sign-in, and a mode may turn its requests off.
        let brings_nothing = (self.runtime, &self.mode) == (other.runtime, &other.mode);
        self.policy().is_within(&other.policy())
            && commands_fit
            && brings_nothing
            && self.env.iter().all(|name| other.env.contains(name))
            && (self.workspace.is_none() || self.workspace == other.workspace)
            && (self.require_review || !other.require_review)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_wider_by_anything_that_it_has_and_the_other_lacks() {
        let agent = |settings: &str| toml::from_str::<AgentSettings>(settings).unwrap();
        for (narrow, wide) in [
            ("", "isolation = 'none'"),
            ("", "network = ['example.org']"),
            ("", "env = ['DEPLOY_KEY']"),
            ("", "workspace = '/srv/payroll'"),
            ("allow = ['make']", "allow = ['make', 'make deploy']"),
            ("allow = ['make']", ""),
            ("require_review = true", ""),
            ("runtime = 'openclaw'", "isolation = 'none'"),
        ] {
            assert!(agent(narrow).is_within(&agent(wide)), "{narrow} in {wide}");
            assert!(!agent(wide).is_within(&agent(narrow)), "{wide} in {narrow}");
        }
        for other in ["runtime = 'codex'", "runtime = 'openclaw'", "mode = 'yolo'"] {
            assert!(!agent(other).is_within(&agent("")), "{other}");
        }
    }
}
