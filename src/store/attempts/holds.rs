//! The agents and boards that start no cards until someone resumes them.

use rusqlite::named_params;

use crate::model::{BoardId, Result};
use crate::store::engine::{Tx, WriteTx};

impl Tx<'_> {
    /// Why the board is held, if it is.
    pub fn board_hold(&self, board: &BoardId) -> Result<Option<String>> {
        self.one(
            "SELECT cause FROM board_holds WHERE board = :board",
            named_params! { ":board": board },
            |columns| columns.next(),
        )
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
