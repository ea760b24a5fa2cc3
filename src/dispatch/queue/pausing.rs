//! Pausing and resuming a board.

use std::sync::Arc;

use crate::auth::Grant;
use crate::board;
use crate::dispatch::dispatcher::Dispatcher;
use crate::model::{BoardId, Result, Summary};
use crate::store::WriteTx;

/// What `resume` changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resumed {
    /// Or held.
    pub was_paused: bool,
    /// The board's agents that were held.
    pub released: Vec<String>,
    /// Those that were resting.
    pub woken: Vec<String>,
    /// The cards that an import brought without their workers, which are now blocked.
    pub interrupted: Vec<Summary>,
}

impl Dispatcher {
    /// Refuses new starts on `board` and stops nothing. Says whether it was running until now.
    pub async fn pause(&self, grant: &Grant, board: &BoardId) -> Result<bool> {
        let board = board.clone();
        self.0.store.write(grant, move |tx| tx.set_paused(&board, true)).await
    }

    /// Lets `board` start cards again, and lifts its agents' holds and rests.
    pub async fn resume(&self, grant: &Grant, board: &BoardId) -> Result<Resumed> {
        let (context, board) = (Arc::clone(&self.0), board.clone());
        let resume = move |tx: &WriteTx| {
            let interrupted = if tx.is_held_by_import(&board)? {
                board::block_imported_work(tx, &board)?
            } else {
                Vec::new()
            };
            let mut resumed = Resumed {
                interrupted: interrupted.iter().map(Summary::from).collect(),
                was_paused: tx.set_paused(&board, false)? | tx.release_board(&board)?,
                released: Vec::new(),
                woken: Vec::new(),
            };
            for agent in context.agents.serving(Some(&board)) {
                resumed
                    .woken
                    .extend(tx.end_rest(&agent.name)?.then(|| agent.name.clone()));
                resumed
                    .released
                    .extend(tx.release_agent(&agent.name)?.then(|| agent.name.clone()));
            }
            Ok(resumed)
        };
        self.0.store.write(grant, resume).await
    }
}
