//! What people and workers add to a card: comments, proof, artifacts, attachments and log lines.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::Draft;
use super::files::comment_with_files;
use crate::model::{
    Artifact, Attachment, Card, CardId, DiagnosticKind, Entry, Error, Note, Proof, ProofStatus, Result, Text,
    WorkerLog, input, redact_keys,
};
use crate::store::WriteTx;

pub const MAX_ATTACHMENT_BYTES: usize = 256 * 1024;

pub fn comment(tx: &WriteTx, id: &CardId, body: Note) -> Result<Card> {
    comment_with_files(tx, id, body, &[])
}

pub fn worker_log(tx: &WriteTx, id: &CardId, line: WorkerLog) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    draft.add(line)?;
    draft.save()
}

pub fn add_proof(tx: &WriteTx, id: &CardId, proof: Proof) -> Result<Card> {
    add_proof_with_artifact(tx, id, proof, None).map(|(card, _)| card)
}

/// Also returns the proof's id.
pub(crate) fn add_proof_with_artifact(
    tx: &WriteTx,
    id: &CardId,
    proof: Proof,
    artifact: Option<Artifact>,
) -> Result<(Card, String)> {
    let mut draft = Draft::open(tx, id)?;
    let proof_id = if proof.status == ProofStatus::Failed {
        draft.add(proof)?
    } else {
        draft.add_evidence(proof)?
    };
    artifact.map(|artifact| draft.add_evidence(artifact)).transpose()?;
    Ok((draft.save()?, proof_id))
}

pub fn add_artifact(tx: &WriteTx, id: &CardId, artifact: Artifact) -> Result<Card> {
    if artifact.url.is_none() && artifact.path.is_none() {
        return Err(Error::invalid("an artifact needs a url or a path"));
    }
    let mut draft = Draft::open(tx, id)?;
    draft.add_evidence(artifact)?;
    draft.save()
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewAttachment {
    pub file_name: Text<240>,
    /// 1 byte to 256 KiB, in padded base64.
    pub content_base64: String,
    #[serde(default, deserialize_with = "input::text")]
    pub mime_type: Option<Text<160>>,
    #[serde(default, deserialize_with = "input::text")]
    pub note: Option<Text<400>>,
}

pub fn add_attachment(tx: &WriteTx, id: &CardId, file: NewAttachment) -> Result<Card> {
    let NewAttachment {
        file_name,
        content_base64,
        mime_type,
        note,
    } = file;
    let content = decode(&content_base64).map_err(|error| error.in_field("contentBase64"))?;
    let mut draft = Draft::open(tx, id)?;
    let byte_size = content.len();
    let record = Attachment {
        id: String::new(),
        card_id: id.clone(),
        created_at: 0,
        file_name,
        byte_size,
        mime_type,
        note,
        copy_of: None,
    };
    let attachment_id = draft.add_evidence(record)?;
    tx.insert_attachment_content(&draft.card, &attachment_id, &content)?;
    draft.save()
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    let wrong_size = || Error::invalid(format!("takes 1 to {MAX_ATTACHMENT_BYTES} bytes"));
    if base64.len() > MAX_ATTACHMENT_BYTES.div_ceil(3) * 4 {
        return Err(wrong_size());
    }
    let bytes = BASE64_STANDARD
        .decode(base64)
        .map_err(|_| Error::invalid("takes padded base64, on one line"))?;
    if !(1..=MAX_ATTACHMENT_BYTES).contains(&bytes.len()) {
        return Err(wrong_size());
    }
    // A worker's own transcript is a likely attachment, and may hold its key.
    let mut clean = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        clean.extend_from_slice(redact_keys(chunk.valid()).as_bytes());
        clean.extend_from_slice(chunk.invalid());
    }
    Ok(clean)
}

pub(crate) fn delete_attachment(tx: &WriteTx, id: &CardId, attachment_id: &str) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if !tx.remove_entry::<Attachment>(&mut draft.card, attachment_id)? {
        return Err(Error::not_found("Attachment", attachment_id));
    }
    tx.delete_attachment_content(&draft.card, attachment_id)?;
    draft.save()
}

impl Draft<'_> {
    fn add_evidence<E: Entry>(&mut self, entry: E) -> Result<String> {
        self.clear_findings(&[DiagnosticKind::MissingProof]);
        self.add(entry)
    }
}
