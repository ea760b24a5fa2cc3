//! The seven things that can be found wrong with a card.

use serde::{Deserialize, Serialize};

use super::names::names;
use super::time::Millis;

names! {
    pub enum DiagnosticKind("diagnostic kind") {
        StrandedReady = "stranded_ready",
        RunningWithoutHeartbeat = "running_without_heartbeat",
        BlockedTooLong = "blocked_too_long",
        RepeatedFailures = "repeated_failures",
        MissingProof = "missing_proof",
        OrphanedSession = "orphaned_session",
        ArchivedButActive = "archived_but_active",
    }
}

names! {
    pub enum Severity("severity") {
        Warning = "warning",
        Error = "error",
        Critical = "critical",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    pub severity: Severity,
    pub title: String,
    pub detail: String,
    pub first_seen_at: Millis,
    pub last_seen_at: Millis,
    pub count: u32,
    #[serde(default)]
    pub actions: Vec<DiagnosticAction>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiagnosticAction {
    pub kind: String,
    pub label: String,
}
