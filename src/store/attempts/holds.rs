//! The agents that take no cards until someone resumes them.

use rusqlite::named_params;

use crate::model::Result;
use crate::store::engine::{Tx, WriteTx};

impl Tx<'_> {
    /// Why the agent is held, if it is.
    pub fn agent_hold(&self, agent: &str) -> Result<Option<String>> {
        self.one(
            "SELECT cause FROM agent_holds WHERE agent = :agent",
            named_params! { ":agent": agent },
            |columns| columns.next(),
        )
    }
}

impl WriteTx<'_> {
    /// Whether the agent was free until now. The first cause stands.
    pub fn hold_agent(&self, agent: &str, cause: &str) -> Result<bool> {
        Ok(self.run(
            "INSERT INTO agent_holds (agent, cause) VALUES (:agent, :cause) ON CONFLICT DO NOTHING",
            named_params! { ":agent": agent, ":cause": cause },
        )? > 0)
    }

    /// Whether the agent was held.
    pub fn release_agent(&self, agent: &str) -> Result<bool> {
        Ok(self.run(
            "DELETE FROM agent_holds WHERE agent = :agent",
            named_params! { ":agent": agent },
        )? > 0)
    }
}
