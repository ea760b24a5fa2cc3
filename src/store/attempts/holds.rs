//! The agents and boards that start no cards until someone resumes them, and the agents that rest.

use rusqlite::named_params;

use crate::model::{BoardId, Rest, Result};
use crate::store::engine::{Json, Tx, WriteTx};

impl Tx<'_> {
    /// Why the board is held, if it is.
    pub fn board_hold(&self, board: &BoardId) -> Result<Option<String>> {
        self.one(
            "SELECT cause FROM board_holds WHERE board = :board",
            named_params! { ":board": board },
            |columns| columns.next(),
        )
    }

    /// The agent's latest rest, over or not.
    pub fn last_rest(&self, agent: &str) -> Result<Option<Rest>> {
        let sql = "SELECT rest FROM agent_rests WHERE agent = :agent";
        self.one(sql, named_params! { ":agent": agent }, |columns| columns.json())
    }

    /// The rest that the agent is taking now.
    pub fn agent_rest(&self, agent: &str) -> Result<Option<Rest>> {
        Ok(self.last_rest(agent)?.filter(|rest| rest.until > self.now()))
    }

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
    pub fn save_rest(&self, rest: &Rest) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO agent_rests (agent, rest) VALUES (:agent, :rest)";
        self.run(sql, named_params! { ":agent": rest.agent, ":rest": Json(rest) })
            .map(drop)
    }

    /// Whether the agent was resting.
    pub fn end_rest(&self, agent: &str) -> Result<bool> {
        let was_resting = self.agent_rest(agent)?.is_some();
        self.run(
            "DELETE FROM agent_rests WHERE agent = :agent",
            named_params! { ":agent": agent },
        )?;
        Ok(was_resting)
    }

    /// Whether the board was free until now. The first cause stands.
    pub fn hold_board(&self, board: &BoardId, cause: &str) -> Result<bool> {
        Ok(self.run(
            "INSERT INTO board_holds (board, cause) VALUES (:board, :cause) ON CONFLICT DO NOTHING",
            named_params! { ":board": board, ":cause": cause },
        )? > 0)
    }

    /// Whether the board was held.
    pub fn release_board(&self, board: &BoardId) -> Result<bool> {
        Ok(self.run(
            "DELETE FROM board_holds WHERE board = :board",
            named_params! { ":board": board },
        )? > 0)
    }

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
