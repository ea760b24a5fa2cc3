//! Whether each board that is in use has an agent and a repository that works, and what finished cards have left.

use std::collections::BTreeSet;

use super::findings::Findings;
use crate::app::parts::Parts;
use crate::dispatch::BoardCheck;
use crate::model::{BoardId, Result};
use crate::present::lines_to_serve;

const KEPT_NAMED: usize = 50;

pub(super) async fn check(parts: &Parts, findings: &mut Findings) {
    if let Err(error) = check_each(parts, findings).await {
        findings.broken("boards", error);
    }
    match parts.dispatcher.kept().await {
        Ok(kept) => {
            kept.iter()
                .take(KEPT_NAMED)
                .for_each(|line| findings.note("workspaces", line));
            if kept.len() > KEPT_NAMED {
                findings.note("workspaces", format_args!("and {} more", kept.len() - KEPT_NAMED));
            }
        }
        Err(error) => findings.broken("workspaces", error),
    }
}

async fn check_each(
    Parts {
        config,
        store,
        gate,
        dispatcher,
        ..
    }: &Parts,
    findings: &mut Findings,
) -> Result<()> {
    let grant = gate.system();
    let mut in_use: BTreeSet<BoardId> = config.dispatch.boards.keys().cloned().collect();
    in_use.extend(config.channels.iter().map(|channel| channel.board.clone()));
    in_use.extend(
        store
            .read(&grant, |tx| tx.bindings())?
            .into_iter()
            .map(|binding| binding.board),
    );
    let mut boards = in_use.clone();
    boards.extend(
        config
            .agents
            .values()
            .flat_map(|agent| agent.boards.clone().unwrap_or(vec![BoardId::default()])),
    );
    for board in boards {
        let subject = format!("board {board}");
        // A board may be for people alone, so this breaks nothing.
        if let Some(way) = dispatcher
            .way_to_serve(&board)
            .filter(|_| in_use.contains(&board) && !config.agents.is_empty())
        {
            let lines = lines_to_serve(&board, way);
            findings.note(
                &subject,
                format_args!("no agent serves it. Add this to the config: {lines}"),
            );
        }
        let BoardCheck { outcomes, hold } = dispatcher.check_board(&board).await?;
        for outcome in outcomes {
            match outcome {
                Ok(found) => findings.fine(&subject, found),
                Err(cause) => findings.broken(&subject, cause),
            }
        }
        if let Some(cause) = hold {
            findings.broken(
                &subject,
                format_args!("held, and starts no card until someone types `resume`: {cause}"),
            );
        }
    }
    Ok(())
}
