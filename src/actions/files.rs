//! The files that come with a command or a message.
//!
//! A download goes through [`Store::receive_file`](crate::store::Store::receive_file) first, before or after its card
//! exists. [`Store::read_file`](crate::store::Store::read_file) streams a file back.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use futures_util::stream;
use tokio_util::codec::{BytesCodec, FramedRead};

use super::service::Actions;
use crate::auth::Grant;
use crate::board;
use crate::model::{Access, Card, Error, Result, Text, Upload, redact_keys, shorten};
use crate::store::WriteTx;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NewFile {
    Received(Upload),
    Text {
        name: &'static str,
        text: String,
    },
    /// A file on this machine. Only the local sender may name one.
    Local(PathBuf),
}

/// `text` as a field's value. If it is too long, that is its start, and the whole of it becomes the file `name`.
pub(crate) fn fit<const MAX: usize>(text: &str, name: &'static str) -> Result<(Text<MAX>, Option<NewFile>)> {
    let text = redact_keys(text.trim());
    if text.chars().count() <= MAX {
        return Ok((text.parse()?, None));
    }
    let start = format!("{}\n\n(The whole text is in {name}.)", shorten(&text, MAX / 2));
    Ok((
        start.parse()?,
        Some(NewFile::Text {
            name,
            text: text.into_owned(),
        }),
    ))
}

impl Actions {
    /// Makes or changes a card, and puts `files` on it in the same transaction. A running worker is not told of them.
    pub async fn write_with_files(
        &self,
        grant: &Grant,
        files: Vec<NewFile>,
        write: impl FnOnce(&WriteTx) -> Result<Card> + Send + 'static,
    ) -> Result<(Card, Vec<Upload>)> {
        let uploads = self.upload(grant, files).await?;
        let write = move |tx: &WriteTx| {
            let card = write(tx)?;
            let card = if uploads.is_empty() {
                card
            } else {
                board::attach(tx, &card.id, &uploads)?
            };
            Ok((card, uploads))
        };
        self.store.write(grant, write).await
    }

    pub(crate) async fn upload(&self, grant: &Grant, files: Vec<NewFile>) -> Result<Vec<Upload>> {
        grant.require(Access::Write)?;
        let mut uploads = Vec::new();
        for file in files {
            uploads.push(match file {
                NewFile::Received(upload) => upload,
                NewFile::Text { name, text } => {
                    let bytes = stream::iter([Ok::<_, Infallible>(text)]);
                    self.store.receive_file(grant, name, Some("text/plain"), bytes).await?
                }
                NewFile::Local(path) => self.upload_local(grant, &path).await?,
            });
        }
        Ok(uploads)
    }

    async fn upload_local(&self, grant: &Grant, path: &Path) -> Result<Upload> {
        let not_taken =
            |why: &dyn std::fmt::Display| Error::invalid(format!("{} was not taken: {why}.", path.display()));
        let real = path.canonicalize().map_err(|cause| not_taken(&cause))?;
        if !real.is_file() {
            return Err(not_taken(&"it is not a file"));
        }
        // Closing any other handle to these would drop SQLite's locks.
        if ["", "-wal", "-shm"]
            .iter()
            .any(|suffix| real == self.store.beside(suffix))
        {
            return Err(not_taken(&"it is the board itself"));
        }
        let file = tokio::fs::File::open(real).await.map_err(|cause| not_taken(&cause))?;
        let bytes = FramedRead::new(file, BytesCodec::new());
        self.store
            .receive_file(grant, &path.to_string_lossy(), None, bytes)
            .await
    }
}
