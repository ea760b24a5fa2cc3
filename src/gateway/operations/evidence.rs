//! Comments, proof, artifacts, attachments and log lines.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;

use super::operation::Operation;
use super::params::{Nothing, OfCard};
use super::results::object;
use crate::board;
use crate::model::{Artifact, Attachment, List, Note, Proof, Text, input};

#[derive(Deserialize, JsonSchema)]
struct Body {
    body: Note,
}

pub(crate) fn comment() -> Operation {
    Operation::on_card(|tx, id, Body { body }| board::comment(tx, id, body)).about("Adds a comment to a card.")
}

pub(crate) fn worker_log() -> Operation {
    Operation::on_card(board::worker_log).about("Adds a line to a card's worker log.")
}

pub(crate) fn proof() -> Operation {
    Operation::on_card(board::add_proof).about("Records a check of the work, such as a test run.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Proved {
    #[serde(flatten)]
    card: OfCard,
    /// A file that shows the result.
    #[serde(default, deserialize_with = "input::text")]
    artifact_path: Option<Text<2000>>,
}

pub(crate) fn proof_with_artifact() -> Operation {
    Operation::write(
        |tx,
         Proved {
             card,
             artifact_path: path,
         },
         proof: Proof| {
            let artifact = Artifact {
                label: proof.label.clone(),
                url: proof.url.clone(),
                path,
                ..Artifact::default()
            };
            let artifact = Some(artifact).filter(|artifact| artifact.url.is_some() || artifact.path.is_some());
            let (card, proof_id) = board::add_proof_with_artifact(tx, &card.id, proof, artifact)?;
            object! { card: tx.view(card)?, proof_id }
        },
    )
    .about("Records a check of the work, such as a test run. A url or a path also becomes an artifact.")
    .returns("card, proofId")
}

pub(crate) fn artifact() -> Operation {
    Operation::on_card(board::add_artifact).about(
        "Records the url or path of something made. A file in a worker's folder is copied onto the card when it ends.",
    )
}

pub(crate) fn add_attachment() -> Operation {
    Operation::on_card(board::add_attachment).about("Stores a small file on a card.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Attached {
    attachment_id: Text<120>,
}

pub(crate) fn delete_attachment() -> Operation {
    Operation::on_card(|tx, id, Attached { attachment_id }| board::delete_attachment(tx, id, &attachment_id))
        .about("Deletes a file from a card.")
}

pub(crate) fn list_attachments() -> Operation {
    Operation::read(|tx, OfCard { id }, Nothing {}| {
        let card = tx.card(&id)?;
        let attachments = tx.newest::<Attachment>(&card, List::Attachments.limit())?;
        object! { card: tx.view(card)?, attachments }
    })
    .about("Lists all of a card's files, without their contents.")
    .returns("card, attachments")
}

#[derive(Deserialize, JsonSchema)]
struct OfAttachment {
    /// The attachment's id, not the card's.
    id: Text<120>,
}

pub(crate) fn read_attachment() -> Operation {
    Operation::read(|tx, OfAttachment { id }, Nothing {}| {
        let (attachment, content) = tx.attachment(&id)?;
        object! { version: 1, attachment, content_base64: BASE64_STANDARD.encode(content) }
    })
    .about("Reads a file of up to 256 KiB that is stored on a card.")
    .returns("version, attachment, contentBase64")
}
