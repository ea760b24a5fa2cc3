//! Who did something, and how much they may do.

use serde::{Deserialize, Serialize};

use super::names::names;

/// Recorded on events and comments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    /// Stable, as in `discord:111`, `client:ci`, `agent:builder`, `local` or `system`.
    pub id: String,
    /// What they were called at the time. It is users' text.
    pub name: String,
}

names! {
    /// Each level includes those before it.
    pub enum Access("access") {
        Read = "operator.read",
        Write = "operator.write",
        Admin = "operator.admin",
        Owner = "owner",
    }
}
