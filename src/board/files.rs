//! Putting files that have been received on a card.

use super::draft::Draft;
use super::phases::edit;
use crate::model::{
    Artifact, ArtifactSource, Attachment, Card, CardId, Comment, Error, List, Note, Result, Text, Upload,
};
use crate::store::{OpenAttempt, WriteTx};

/// A worker that is running is not told of them. [`comment_with_files`] does that.
pub fn attach(tx: &WriteTx, id: &CardId, uploads: &[Upload]) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    draft.attach_all(uploads)?;
    draft.save()
}

pub fn comment_with_files(tx: &WriteTx, id: &CardId, body: Note, uploads: &[Upload]) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    draft.attach_all(uploads)?;
    draft.add(Comment {
        files: uploads.iter().map(|upload| upload.id.clone()).collect(),
        ..draft.comment_by_actor(body)
    })?;
    draft.save()
}

/// The copies of an attempt's artifacts.
#[derive(Default)]
pub(crate) struct Copies {
    pub files: Vec<(Artifact, Upload)>,
    /// A sentence for each artifact that was not copied.
    pub left_out: Vec<String>,
}

/// It refuses nothing, since the attempt must be able to end.
pub(crate) fn attach_copies(tx: &WriteTx, open: &OpenAttempt, copies: &Copies) -> Result<()> {
    edit(tx, open, |draft| {
        let mut left_out = copies.left_out.clone();
        for (artifact, upload) in &copies.files {
            let record = Attachment {
                note: artifact
                    .label
                    .as_deref()
                    .filter(|label| *label != &*upload.name)
                    .and_then(Text::cut),
                copy_of: artifact.path.clone().map(|path| ArtifactSource {
                    attempt_id: open.id.clone(),
                    path,
                }),
                ..draft.record_of(upload)
            };
            match draft.attach(&record) {
                Err(Error::Refused(why)) => left_out.push(why),
                attached => attached?,
            }
        }
        draft.amend_attempt(&open.id, |attempt| left_out.iter().for_each(|line| attempt.warn(line)))
    })
}

impl Draft<'_> {
    fn attach_all(&mut self, uploads: &[Upload]) -> Result<()> {
        uploads
            .iter()
            .try_for_each(|upload| self.attach(&self.record_of(upload)))
    }

    fn record_of(&self, upload: &Upload) -> Attachment {
        Attachment {
            id: upload.id.clone(),
            card_id: self.card.id.clone(),
            created_at: self.tx.now(),
            file_name: upload.name.clone(),
            byte_size: upload.byte_size,
            mime_type: upload.mime_type.clone(),
            note: None,
            copy_of: None,
        }
    }

    /// A refusal writes nothing.
    fn attach(&mut self, record: &Attachment) -> Result<()> {
        self.check_room(List::Attachments)?;
        if !self.tx.give_file_to(&self.card, &record.id)? {
            let name = &record.file_name;
            return Err(Error::refused(format!(
                "{name} is no longer waiting for a card. Send it again."
            )));
        }
        self.append(record)
    }
}
