//! Boards: their records, their list and their totals.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::authority;
use crate::model::input::{self, Patch};
use crate::model::{
    Board, BoardId, BoardSummary, Counts, Error, Millis, Orchestration, Result, Text, Workspace, names,
};
use crate::store::{Assignee, Filter, Tx, WriteTx};

/// What is left out, blank or null keeps its value.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BoardFields {
    #[serde(deserialize_with = "input::optional")]
    pub id: Option<BoardId>,
    #[serde(deserialize_with = "input::text")]
    pub name: Option<Text<120>>,
    #[serde(deserialize_with = "input::text")]
    pub description: Option<Text<1000>>,
    #[serde(deserialize_with = "input::text")]
    pub icon: Option<Text<40>>,
    #[serde(deserialize_with = "input::text")]
    pub color: Option<Text<40>>,
    /// Stored for the caller's own use. It triggers nothing.
    pub automation_job_id: Option<Text<128>>,
    /// The workspace of new cards that name none.
    pub default_workspace: Option<Workspace>,
    pub orchestration: Option<Orchestration>,
    /// Removes these, even if a new value is given too.
    #[serde(deserialize_with = "input::or_default")]
    pub clear_appearance: Vec<Appearance>,
    pub archived: Option<bool>,
}

names! {
    pub enum Appearance("appearance") {
        Icon = "icon",
        Color = "color",
    }
}

pub fn upsert_board(tx: &WriteTx, fields: BoardFields) -> Result<Board> {
    let (id, now) = (fields.id.unwrap_or_default(), tx.now());
    let stored = tx.board(&id)?;
    let mut board = stored.clone().unwrap_or(Board {
        id,
        created_at: Some(now),
        ..Board::default()
    });
    Patch::from(fields.name).apply(&mut board.name);
    Patch::from(fields.description).apply(&mut board.description);
    Patch::from(fields.icon).apply(&mut board.icon);
    Patch::from(fields.color).apply(&mut board.color);
    Patch::from(fields.automation_job_id).apply(&mut board.automation_job_id);
    for appearance in fields.clear_appearance {
        match appearance {
            Appearance::Icon => board.icon = None,
            Appearance::Color => board.color = None,
        }
    }
    if let Some(workspace) = fields
        .default_workspace
        .filter(|given| board.default_workspace.as_ref() != Some(given))
    {
        board.default_workspace_access = Some(authority(&workspace, tx.grant())?);
        board.default_workspace = Some(workspace);
    }
    if let Some(given) = fields.orchestration {
        let kept = board.orchestration;
        board.orchestration = Orchestration {
            auto_decompose: given.auto_decompose.or(kept.auto_decompose),
            auto_decompose_per_dispatch: given.auto_decompose_per_dispatch.or(kept.auto_decompose_per_dispatch),
            default_assignee: given.default_assignee.or(kept.default_assignee),
            orchestrator_profile: given.orchestrator_profile.or(kept.orchestrator_profile),
        };
    }
    if let Some(archived) = fields.archived {
        board.archived_at = archived.then(|| board.archived_at.unwrap_or(now));
    }
    if stored.as_ref() != Some(&board) {
        board.updated_at = Some(board.updated_at.map_or(now, |last| now.max(last.saturating_add(1))));
        tx.save_board(&board)?;
    }
    Ok(board)
}

pub fn archive_board(tx: &WriteTx, id: BoardId, archived: bool) -> Result<Board> {
    if !id.is_default() && tx.board(&id)?.is_none() && card_counts(tx, Some(&id))?.total == 0 {
        return Err(Error::not_found("Board", id));
    }
    upsert_board(
        tx,
        BoardFields {
            id: Some(id),
            archived: Some(archived),
            ..BoardFields::default()
        },
    )
}

/// Whether the board had a record.
pub(crate) fn delete_board(tx: &WriteTx, id: &BoardId) -> Result<bool> {
    if id.is_default() {
        return Err(Error::refused("The default board cannot be deleted."));
    }
    if card_counts(tx, Some(id))?.total > 0 {
        return Err(Error::refused(format!(
            "Board {id} still has cards, archived or not. Move or delete them first."
        )));
    }
    tx.delete_board(id)
}

pub fn list_boards(tx: &Tx) -> Result<Vec<BoardSummary>> {
    let summary = |id: BoardId| {
        let counts = card_counts(tx, Some(&id))?;
        let changed_at = tx.last_card_change(&id)?;
        let board = tx.board_or_blank(id)?;
        Ok(BoardSummary {
            board: Board {
                created_at: None,
                updated_at: board.updated_at.max(changed_at),
                ..board
            },
            counts,
        })
    };
    tx.board_ids(None)?.into_iter().map(summary).collect()
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// The board, or `all`.
    pub id: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// Unassigned cards count under `(default)`.
    pub by_agent: BTreeMap<String, u64>,
    pub oldest_ready_age_ms: Option<Millis>,
    pub updated_at: Option<Millis>,
}

pub fn stats(tx: &Tx, board: Option<&BoardId>) -> Result<Stats> {
    let mut stats = Stats {
        id: board.map_or("all", BoardId::as_str).to_owned(),
        counts: card_counts(tx, board)?,
        by_agent: BTreeMap::new(),
        oldest_ready_age_ms: None,
        updated_at: None,
    };
    for (assignee, cards) in tx.counts_by_assignee(&Filter::everything(board.cloned()))? {
        let agent = match assignee {
            Assignee::Nobody => "(default)".to_owned(),
            Assignee::Agent(agent) => agent,
        };
        *stats.by_agent.entry(agent).or_default() += cards;
    }
    for board in tx.board_ids(board)? {
        let age = tx
            .oldest_ready_change(&board)?
            .map(|since| tx.now().saturating_sub(since).max(0));
        stats.oldest_ready_age_ms = stats.oldest_ready_age_ms.max(age);
        stats.updated_at = stats.updated_at.max(tx.last_card_change(&board)?);
    }
    Ok(stats)
}

fn card_counts(tx: &Tx, board: Option<&BoardId>) -> Result<Counts> {
    tx.counts(&Filter::everything(board.cloned()))
}
