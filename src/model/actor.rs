//! Who did something.

use serde::{Deserialize, Serialize};

/// Recorded on events and comments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    /// Stable, as in `discord:111`, `client:ci`, `agent:builder`, `local` or `system`.
    pub id: String,
    /// What they were called at the time. It is users' text.
    pub name: String,
}

impl Actor {
    pub fn is_agent(&self) -> bool {
        self.agent().is_some()
    }

    /// The agent's name, if it is one.
    pub fn agent(&self) -> Option<&str> {
        self.id.strip_prefix("agent:")
    }
}
