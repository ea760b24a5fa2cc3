//! The fields that a caller can give a card, on creating it or later.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::auth::Grant;
use crate::model::input::{self, Patch, Whole};
use crate::model::{
    Access, Artifact, BoardId, Card, CardId, Comment, Diagnostic, Labels, Link, Name, Note, Notes, Priority, Proof,
    Repeat, Result, Stale, Status, TemplateId, Text, Title, Words, WorkerLog, WorkerProtocol, Workspace,
    WorkspaceAccess,
};
use crate::wire::{AttemptEntry, Execution};

/// What is left out stays as it is, or takes its default on a new card.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CardFields {
    pub title: Option<Title>,
    /// What is to be done, and how to tell that it is.
    #[serde(deserialize_with = "input::text_patch")]
    pub notes: Patch<Notes>,
    #[serde(deserialize_with = "input::optional")]
    pub status: Option<Status>,
    #[serde(deserialize_with = "input::optional")]
    pub priority: Option<Priority>,
    pub labels: Patch<Labels>,
    /// Lower comes first in its column.
    pub position: Option<Whole<0>>,
    /// The agent that is to do the work.
    #[serde(deserialize_with = "input::text_patch")]
    pub agent_id: Patch<Name>,
    #[serde(deserialize_with = "input::text_patch")]
    pub session_key: Patch<Name>,
    #[serde(deserialize_with = "input::text_patch")]
    pub run_id: Patch<Name>,
    #[serde(deserialize_with = "input::text_patch")]
    pub task_id: Patch<Name>,
    #[serde(deserialize_with = "input::text_patch")]
    pub source_url: Patch<Text<4000>>,
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub execution: Patch<Execution>,
    #[serde(deserialize_with = "input::time_patch")]
    pub started_at: Patch<Whole<0>>,
    #[serde(deserialize_with = "input::time_patch")]
    pub completed_at: Patch<Whole<0>>,
    pub template_id: Patch<TemplateId>,
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub metadata: Option<Box<MetadataFields>>,
    /// The ids of cards that must be done first. Only on a new card.
    pub parents: Option<Words<120, 20>>,
    #[serde(deserialize_with = "input::optional")]
    pub board_id: Option<BoardId>,
    /// A namespace of the caller's own.
    #[serde(deserialize_with = "input::text")]
    pub tenant: Option<Text<80>>,
    #[serde(deserialize_with = "input::word")]
    pub created_by_card_id: Option<CardId>,
    /// Creating again with the same key, tenant and board returns the first card.
    #[serde(deserialize_with = "input::text")]
    pub idempotency_key: Option<Text<160>>,
    pub skills: Patch<Words<80, 20>>,
    pub workspace: Patch<Workspace>,
    pub max_runtime_seconds: Patch<Whole<1>>,
    /// How many failed attempts may be followed by another.
    #[serde(deserialize_with = "retries")]
    pub max_retries: Patch<Whole<0>>,
    /// The card waits until this time, in Unix milliseconds.
    #[serde(deserialize_with = "input::time_patch")]
    pub scheduled_at: Patch<Whole<0>>,
    #[serde(deserialize_with = "input::text")]
    pub summary: Option<Note>,
    /// This and the next are for a person's new card, which is then started, so no client can send them.
    #[serde(skip)]
    pub is_plan: bool,
    #[serde(skip)]
    pub repeat: Option<Box<Repeat>>,
}

impl CardFields {
    pub fn titled(title: Title) -> Self {
        Self {
            title: Some(title),
            ..Self::default()
        }
    }

    /// Applies all but the status, the execution, the parents and the lists in `metadata`, which have rules of their
    /// own.
    pub(super) fn apply(&self, card: &mut Card, grant: &Grant) -> Result<()> {
        if let Some(automation) = self.metadata.as_ref().and_then(|metadata| metadata.automation.as_ref()) {
            automation.apply_automation(card, grant)?;
        }
        self.apply_automation(card, grant)?;
        replace(&mut card.title, &self.title);
        replace(&mut card.priority, &self.priority);
        replace(&mut card.position, &self.position);
        replace_words(&mut card.labels, &self.labels);
        self.notes.apply(&mut card.notes);
        self.agent_id.apply(&mut card.agent_id);
        self.session_key.apply(&mut card.session_key);
        self.run_id.apply(&mut card.run_id);
        self.task_id.apply(&mut card.task_id);
        self.source_url.apply(&mut card.source_url);
        self.started_at.apply(&mut card.started_at);
        self.template_id.apply(&mut card.metadata.template_id);
        if self.status.unwrap_or(card.status) == Status::Done && self.completed_at != Patch::Clear {
            self.completed_at.apply(&mut card.completed_at);
        }
        Ok(())
    }

    fn apply_automation(&self, card: &mut Card, grant: &Grant) -> Result<()> {
        if let Some(board) = &self.board_id {
            card.set_board(board.clone());
        }
        let automation = &mut card.metadata.automation;
        Patch::from(self.tenant.clone()).apply(&mut automation.tenant);
        Patch::from(self.created_by_card_id.clone()).apply(&mut automation.created_by_card_id);
        Patch::from(self.idempotency_key.clone()).apply(&mut automation.idempotency_key);
        Patch::from(self.summary.clone()).apply(&mut automation.summary);
        replace_words(&mut automation.skills, &self.skills);
        self.max_runtime_seconds.apply(&mut automation.max_runtime_seconds);
        self.max_retries.apply(&mut automation.max_retries);
        self.scheduled_at.apply(&mut automation.scheduled_at);

        let before = automation.workspace.clone();
        self.workspace.apply(&mut automation.workspace);
        if automation.workspace != before {
            automation.workspace_access = automation
                .workspace
                .as_ref()
                .map(|set| authority(set, grant))
                .transpose()?;
        }
        Ok(())
    }
}

/// Only an exact 0 forbids retries. Any other number below 1 is raised to it.
fn retries<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Patch<Whole<0>>, D::Error> {
    match Value::deserialize(deserializer)? {
        given if given.as_f64().is_some_and(|number| number != 0.0 && number < 1.0) => Ok(Patch::Set(Whole::new(1))),
        given => Patch::deserialize(given).map_err(serde::de::Error::custom),
    }
}

/// Checks a workspace that is being set, and says on whose authority it is.
pub(super) fn authority(workspace: &Workspace, grant: &Grant) -> Result<WorkspaceAccess> {
    workspace.check()?;
    Ok(WorkspaceAccess {
        unrestricted: grant.allows(Access::Admin),
    })
}

pub(super) fn replace<F: From<T>, T: Clone>(field: &mut F, given: &Option<T>) {
    if let Some(value) = given {
        *field = value.clone().into();
    }
}

fn replace_words<const LENGTH: usize, const COUNT: usize>(
    field: &mut Vec<String>,
    given: &Patch<Words<LENGTH, COUNT>>,
) {
    if !given.is_keep() {
        *field = given.clone().into_option().unwrap_or_default().into_vec();
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetadataFields {
    /// Only the automation fields among these are read.
    pub(super) automation: Option<CardFields>,
    pub(super) worker_protocol: Patch<WorkerProtocol>,
    pub(super) stale: Patch<Stale>,
    pub(super) diagnostics: Option<Vec<Diagnostic>>,
    pub(super) template_id: Patch<TemplateId>,
    pub(super) archived_at: Patch<Whole<0>>,
    pub(super) failure_count: Patch<Whole<0>>,
    pub(super) lifecycle_status_source_updated_at: Patch<Whole<0>>,
    pub(super) attempts: Option<Vec<AttemptEntry>>,
    pub(super) comments: Option<Vec<Comment>>,
    pub(super) links: Option<Vec<Link>>,
    pub(super) proof: Option<Vec<Proof>>,
    pub(super) artifacts: Option<Vec<Artifact>>,
    pub(super) worker_logs: Option<Vec<WorkerLog>>,
}
