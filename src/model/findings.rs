//! When each diagnostic applies to a card, and what it says.

use super::card::Card;
use super::check::CheckResult;
use super::diagnostics::{Diagnostic, DiagnosticAction, DiagnosticKind, Severity};
use super::entries::List;
use super::status::Status;
use super::time::{HOUR, MINUTE, Millis};

impl DiagnosticKind {
    /// From when this holds for `card`, if nothing changes it.
    fn onset(self, card: &Card) -> Option<Millis> {
        if card.is_archived() {
            return (self == Self::ArchivedButActive && card.status != Status::Done).then_some(0);
        }
        let after = |since: Millis, span: Millis| since.saturating_add(span + 1);
        let running = card.status == Status::Running;
        match self {
            Self::StrandedReady => (card.agent_id.is_some() && card.status.is_startable() && !card.is_queued())
                .then(|| after(card.updated_at, HOUR)),
            Self::RunningWithoutHeartbeat => running.then(|| {
                let heartbeat = card.metadata.claim.as_ref().map(|claim| claim.last_heartbeat_at);
                let attempt = card.linked_attempt().map(|attempt| attempt.updated_at);
                after(heartbeat.or(attempt).unwrap_or(card.updated_at), 20 * MINUTE)
            }),
            Self::BlockedTooLong => (card.status == Status::Blocked).then(|| after(card.updated_at, 24 * HOUR)),
            Self::RepeatedFailures => (card.metadata.failure_count >= 2).then_some(0),
            Self::MissingProof => {
                let tally = &card.tally;
                let evidence = tally.of(List::Proof) + tally.of(List::Artifacts) + tally.of(List::Attachments);
                let check = card.attempt.as_ref().and_then(|attempt| attempt.check.as_ref());
                let has_passed = check.is_some_and(|check| check.result == CheckResult::Passed);
                (card.status == Status::Done && evidence == tally.failed_proof && !has_passed).then_some(0)
            }
            Self::OrphanedSession => {
                (running && card.session_key.is_some() && card.linked_attempt().is_none()).then_some(0)
            }
            Self::ArchivedButActive => None,
        }
    }

    fn describe(self, now: Millis) -> Diagnostic {
        const OPEN_SESSION: (&str, &str) = ("open_session", "Open the session");
        const REASSIGN: (&str, &str) = ("reassign", "Give it to another agent");
        let (severity, title, detail, actions): (_, _, _, &[(&str, &str)]) = match self {
            Self::StrandedReady => (
                Severity::Warning,
                "Assigned but not started",
                "It has an agent, and nothing has happened for over an hour.",
                &[("claim", "Claim it")],
            ),
            Self::RunningWithoutHeartbeat => (
                Severity::Error,
                "Running in silence",
                "Its worker has given no sign of life for over 20 minutes.",
                &[OPEN_SESSION, REASSIGN],
            ),
            Self::BlockedTooLong => (
                Severity::Warning,
                "Blocked for over a day",
                "Nobody has touched it since it was blocked.",
                &[("unblock", "Unblock it")],
            ),
            Self::RepeatedFailures => (
                Severity::Error,
                "Keeps getting blocked",
                "Two or more attempts in a row have ended in a question, a block or a failure.",
                &[REASSIGN],
            ),
            Self::MissingProof => (
                Severity::Warning,
                "Done without proof",
                "No proof, artifact or attachment shows that the work was done.",
                &[("add_proof", "Add proof")],
            ),
            Self::OrphanedSession => (
                Severity::Warning,
                "Session without a run",
                "It is running and names a session, but no run is recorded.",
                &[OPEN_SESSION],
            ),
            Self::ArchivedButActive => (
                Severity::Warning,
                "Archived unfinished",
                "It was archived before it was done.",
                &[],
            ),
        };
        let action = |&(kind, label): &(&str, &str)| DiagnosticAction {
            kind: kind.into(),
            label: label.into(),
        };
        Diagnostic {
            kind: self,
            severity,
            title: title.into(),
            detail: detail.into(),
            first_seen_at: now,
            last_seen_at: now,
            count: 1,
            actions: actions.iter().map(action).collect(),
        }
    }
}

impl Card {
    /// What is wrong with the card now.
    pub fn findings(&self, now: Millis) -> Vec<Diagnostic> {
        let present = DiagnosticKind::ALL
            .iter()
            .filter(|kind| kind.onset(self).is_some_and(|onset| onset <= now));
        present.map(|kind| kind.describe(now)).collect()
    }

    /// Whether its findings, if it has any, keep work from getting done.
    pub fn can_be_stuck(&self) -> bool {
        self.status != Status::Done && !self.is_archived()
    }

    /// When the card first has a finding, if nothing changes it. The store indexes this, and lists the latest first.
    pub fn first_finding_at(&self) -> Option<Millis> {
        let first = DiagnosticKind::ALL.iter().filter_map(|kind| kind.onset(self)).min()?;
        Some(if self.can_be_stuck() { first } else { -1 })
    }
}
