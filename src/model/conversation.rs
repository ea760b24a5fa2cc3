//! A card's conversation with its agent, which outlasts an attempt.

use serde::{Deserialize, Serialize};

/// Each of its positions counts the card's comments from the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conversation {
    /// The id of its latest attempt.
    pub attempt: String,
    pub agent: String,
    /// The agent's id for it, if the agent can take it up again.
    pub session: Option<String>,
    /// The agent's latest figure for all of its attempts together.
    pub cost_usd: f64,
    /// The agent takes a message in the middle of a turn.
    pub can_steer: bool,
    /// How far the attempt's first prompt went.
    pub prompted: u32,
    /// How far the worker has been given them. What it was given is lost if its turn is cut short.
    pub given: u32,
    /// How far it had been given them when it last finished a turn. `None` if it has finished none.
    pub heard: Option<u32>,
}

impl Conversation {
    /// Whether the worker was given more after its first prompt.
    pub fn is_steered(&self) -> bool {
        self.given > self.prompted
    }

    /// How far a worker that has reported is sure to have read.
    pub fn read_by_reporter(&self) -> u32 {
        self.prompted.max(self.heard.unwrap_or(0))
    }
}
