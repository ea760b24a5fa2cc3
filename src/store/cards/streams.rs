//! Streaming a file into the store and out of it, with one chunk in memory and one in each transaction.

use std::fmt::Display;
use std::pin::pin;

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::attachments::CHUNK_BYTES;
use crate::auth::Grant;
use crate::model::{Access, Attachment, Error, MAX_FILE_BYTES, Result, Text, Upload, file_name, new_id};
use crate::store::engine::{Store, WriteTx};

impl Store {
    /// Stores a file for a card that need not exist yet. An error names the file and says why it was not taken.
    pub async fn receive_file(
        &self,
        grant: &Grant,
        name: &str,
        mime_type: Option<&str>,
        bytes: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
    ) -> Result<Upload> {
        grant.require(Access::Write)?;
        let grant = &grant.without_receipt();
        let mut upload = Upload {
            id: new_id(),
            name: file_name(name),
            byte_size: 0,
            mime_type: mime_type.and_then(Text::cut),
        };
        if let Err(error) = self.fill(grant, &mut upload, bytes).await {
            // If this fails too, the chunks go with the old uploads.
            let _ = self.write(grant, move |tx| tx.discard_upload(&upload.id)).await;
            return Err(error);
        }
        Ok(upload)
    }

    /// An attachment's record and its bytes. The stream fails if the file is deleted meanwhile.
    pub fn read_file(&self, grant: &Grant, id: &str) -> Result<(Attachment, BoxStream<'static, Result<Vec<u8>>>)> {
        let (record, chunks) = self.read(grant, |tx| tx.stored_attachment(id))?;
        let (store, grant, id) = (self.clone(), grant.clone(), id.to_owned());
        let read = move |ordinal| {
            let chunk = store.read(&grant, |tx| tx.chunk(&id, ordinal))?;
            chunk.ok_or_else(|| Error::not_found("Attachment", &id))
        };
        Ok((record, stream::iter((0..chunks).map(read)).boxed()))
    }

    async fn fill(
        &self,
        grant: &Grant,
        upload: &mut Upload,
        bytes: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
    ) -> Result<()> {
        let not_taken = |why: &dyn Display| Error::invalid(format!("{} was not taken: {why}.", upload.name));
        let (mut bytes, mut chunk, mut ordinal) = (pin!(bytes), Vec::new(), 0);
        loop {
            let Some(piece) = bytes.next().await.map(|piece| piece.map_err(|cause| not_taken(&cause))) else {
                break;
            };
            let piece = piece?;
            upload.byte_size += piece.as_ref().len();
            if upload.byte_size > MAX_FILE_BYTES {
                return Err(not_taken(&format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
            }
            let mut rest = piece.as_ref();
            while let Some((end, next)) = rest.split_at_checked(CHUNK_BYTES - chunk.len()) {
                chunk.extend_from_slice(end);
                self.write_chunk(grant, &upload.id, ordinal, std::mem::take(&mut chunk))
                    .await?;
                (rest, ordinal) = (next, ordinal + 1);
            }
            chunk.extend_from_slice(rest);
        }
        match upload.byte_size {
            0 => Err(not_taken(&"it is empty")),
            _ if chunk.is_empty() => Ok(()),
            _ => self.write_chunk(grant, &upload.id, ordinal, chunk).await,
        }
    }

    async fn write_chunk(&self, grant: &Grant, id: &str, ordinal: u32, chunk: Vec<u8>) -> Result<()> {
        let id = id.to_owned();
        let write = move |tx: &WriteTx| {
            if ordinal == 0 {
                tx.discard_old_uploads()?;
                tx.add_file(&id)?;
            }
            tx.add_chunk(&id, ordinal, &chunk)
        };
        self.write(grant, write).await
    }
}
