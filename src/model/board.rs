//! A board's own record, and its totals.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::card::is_default;
use super::ids::BoardId;
use super::input;
use super::status::Status;
use super::text::Text;
use super::time::Millis;
use super::workspace::{Workspace, WorkspaceAccess};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Board {
    pub id: BoardId,
    pub name: Option<String>,
    pub description: Option<String>,
    pub icon: Option<String>,
    pub color: Option<String>,
    /// Kept for OpenClaw's clients. It triggers nothing.
    pub automation_job_id: Option<String>,
    pub default_workspace: Option<Workspace>,
    pub default_workspace_access: Option<WorkspaceAccess>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub orchestration: Orchestration,
    pub created_at: Option<Millis>,
    pub updated_at: Option<Millis>,
    pub archived_at: Option<Millis>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Orchestration {
    /// Mark triage cards as candidates for decomposition on each dispatch.
    pub auto_decompose: Option<bool>,
    /// How many a dispatch marks, from 1 to 20. The default is 3.
    #[serde(deserialize_with = "per_dispatch")]
    pub auto_decompose_per_dispatch: Option<i64>,
    /// The agent of new cards that name none.
    #[serde(deserialize_with = "input::text")]
    pub default_assignee: Option<Text<120>>,
    #[serde(deserialize_with = "input::text")]
    pub orchestrator_profile: Option<Text<120>>,
}

fn per_dispatch<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    Ok(Option::<input::Whole<1>>::deserialize(deserializer)?.map(|count| count.get().min(20)))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub total: u64,
    pub active: u64,
    pub archived: u64,
    /// Without zeros.
    pub by_status: BTreeMap<Status, u64>,
}

impl Counts {
    pub fn of(&self, status: Status) -> u64 {
        self.by_status.get(&status).copied().unwrap_or(0)
    }
}

/// A board without `created_at`, whose `updated_at` covers its cards too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BoardSummary {
    #[serde(flatten)]
    pub board: Board,
    #[serde(flatten)]
    pub counts: Counts,
}
