//! How work on a card ends: completed, blocked, or against the protocol.

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::Draft;
use crate::auth::Role;
use crate::model::{
    Artifact, Card, CardId, DiagnosticKind, Ending, Error, EventKind, LogLevel, Note, NotificationKind, Proof,
    ProofStatus, ProtocolState, Result, Status, Text, Verdict, Words, WorkerLog, WorkerProtocol, input,
};
use crate::store::WriteTx;

const MOST_ARTIFACTS: usize = 40;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Completion {
    /// What was done, for the person who asked.
    #[serde(deserialize_with = "input::text")]
    pub summary: Option<Note>,
    /// How the work was checked.
    pub proof: Option<Proof>,
    /// A proof already on the card, which `proof.status` settles if it is still `unknown`.
    #[serde(deserialize_with = "input::text")]
    pub proof_id: Option<Text<120>>,
    #[serde(deserialize_with = "input::or_default")]
    pub artifacts: Vec<Artifact>,
    /// The ids of children made along the way.
    #[serde(deserialize_with = "input::or_default")]
    pub created_card_ids: Words<120, 20>,
}

pub fn complete(tx: &WriteTx, id: &CardId, completion: Completion) -> Result<Card> {
    let mut draft = open_to_report(tx, id)?;
    draft.complete(completion)?;
    draft.save()
}

/// An agent reports only on a card that is claimed.
fn open_to_report<'a>(tx: &'a WriteTx<'a>, id: &CardId) -> Result<Draft<'a>> {
    let draft = Draft::open(tx, id)?;
    if matches!(tx.grant().role(), Role::Agent { .. }) && draft.card.metadata.claim.is_none() {
        return Err(Error::refused(format!(
            "{} is not claimed. Claim it before reporting on it.",
            id.short()
        )));
    }
    Ok(draft)
}

impl Draft<'_> {
    pub(super) fn complete(&mut self, completion: Completion) -> Result<()> {
        let Completion {
            summary,
            proof,
            proof_id,
            artifacts,
            created_card_ids,
        } = completion;
        if artifacts.len() > MOST_ARTIFACTS {
            return Err(Error::invalid(format!(
                "artifacts: takes at most {MOST_ARTIFACTS} at a time"
            )));
        }
        self.ask_for(Status::Done)?;
        let column = self.finished_column();
        let ending = if column == Status::Done {
            Ending::Completed
        } else {
            Ending::Submitted
        };
        let verdict = Verdict {
            ending,
            column,
            words: summary.clone().map(String::from),
        };
        if self.repeats(&verdict) {
            return Ok(());
        }
        self.conclude(verdict)?;
        self.clear_findings(&[DiagnosticKind::MissingProof]);
        self.list_children(created_card_ids.into_vec())?;
        self.summarize(summary.as_ref())?;
        match (proof_id, proof) {
            (Some(id), proof) => self.settle_proof(&id, proof)?,
            (None, Some(proof)) => drop(self.add(proof)?),
            (None, None) => {}
        }
        for artifact in artifacts
            .into_iter()
            .filter(|artifact| artifact.url.is_some() || artifact.path.is_some())
        {
            self.add(artifact)?;
        }
        Ok(())
    }

    /// Whether a worker that we launched has said this already, as it will again if our answer was lost.
    fn repeats(&self, verdict: &Verdict) -> bool {
        let noted = self.card.attempt.as_ref().and_then(|attempt| attempt.verdict.as_ref());
        self.own_attempt.is_some() && noted == Some(verdict)
    }

    /// Stores a summary and adds it as a comment.
    pub(super) fn summarize(&mut self, summary: Option<&Note>) -> Result<()> {
        let Some(summary) = summary else { return Ok(()) };
        self.card.metadata.automation.summary = Some(summary.to_string());
        self.note(summary)
    }

    pub(super) fn list_children(&mut self, ids: Vec<String>) -> Result<()> {
        for id in &ids {
            let child = self.tx.find_card(&id.parse()?)?;
            if !child.map_or(Ok(false), |child| self.tx.is_parent(&self.card, &child))? {
                return Err(Error::invalid(format!(
                    "createdCardIds: {id} is not a child of this card"
                )));
            }
        }
        if !ids.is_empty() {
            self.card.metadata.automation.created_card_ids = ids;
        }
        Ok(())
    }

    fn settle_proof(&mut self, id: &str, given: Option<Proof>) -> Result<()> {
        fn agrees<T: PartialEq>(given: &Option<T>, stored: &Option<T>) -> bool {
            given.is_none() || given == stored
        }

        let stored: Proof = self
            .tx
            .entry(&self.card, id)?
            .ok_or_else(|| Error::not_found("Proof", id))?;
        let given = given.unwrap_or_else(|| stored.clone());
        if !(agrees(&given.label, &stored.label)
            && agrees(&given.command, &stored.command)
            && agrees(&given.url, &stored.url)
            && agrees(&given.note, &stored.note))
        {
            return Err(Error::invalid(
                "proof: its label, command, url and note must be those of the proof that proofId names",
            ));
        }
        match (stored.status, given.status) {
            (ProofStatus::Unknown, ProofStatus::Unknown) => Err(Error::invalid(
                "proof.status: that proof is pending, so give passed, failed or skipped",
            )),
            (ProofStatus::Unknown, status) => {
                self.record(EventKind::ProofAdded);
                self.tx.replace_entry(&mut self.card, &Proof { status, ..stored })
            }
            (settled, status) if status == settled => Ok(()),
            (settled, _) => Err(Error::invalid(format!(
                "proof.status: that proof is already {settled}. Say so, or leave `proof` out"
            ))),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockReason {
    /// What stands in the way, or the question that a person must answer.
    #[serde(deserialize_with = "input::text")]
    pub reason: Option<Note>,
}

pub fn block(tx: &WriteTx, id: &CardId, BlockReason { reason }: BlockReason) -> Result<Card> {
    let mut draft = open_to_report(tx, id)?;
    let reason = reason.as_deref().unwrap_or("Blocked, with no reason given.");
    let by_agent = matches!(tx.grant().role(), Role::Agent { .. });
    let verdict = Verdict::blocked(if by_agent { Ending::Asked } else { Ending::Blocked }, reason);
    if !draft.repeats(&verdict) {
        draft.conclude(verdict)?;
        draft.comment(reason)?;
    }
    draft.save()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Violation {
    #[serde(deserialize_with = "input::text")]
    pub detail: Option<Text<800>>,
    #[serde(deserialize_with = "input::text")]
    pub session_key: Option<Text<240>>,
    #[serde(deserialize_with = "input::text")]
    pub run_id: Option<Text<160>>,
}

pub fn protocol_violation(tx: &WriteTx, id: &CardId, violation: Violation) -> Result<Card> {
    let Violation {
        detail,
        session_key,
        run_id,
    } = violation;
    let message = detail.map_or_else(
        || "The worker stopped without completing or blocking its card.".parse(),
        Ok,
    )?;
    let mut draft = open_to_report(tx, id)?;
    let verdict = Verdict::blocked(Ending::Failed, message.as_str());
    if draft.own_attempt.is_some() {
        draft.conclude(verdict)?;
    } else {
        draft.carry_out_quietly(&verdict)?;
        draft.notify_about(
            NotificationKind::Failed,
            &message,
            session_key.as_deref(),
            run_id.as_deref(),
        )?;
    }
    if draft.before.status == Status::Done {
        draft.card.status = Status::Done;
    }
    draft.card.metadata.worker_protocol = Some(WorkerProtocol {
        state: ProtocolState::Violated,
        updated_at: tx.now(),
        detail: Some(message.clone()),
    });
    draft.add(WorkerLog {
        id: String::new(),
        level: LogLevel::Error,
        message,
        created_at: 0,
        session_key,
        run_id,
    })?;
    draft.save()
}
