//! A file that goes with a reply.

use std::fmt;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use crate::auth::Grant;
use crate::model::{Attachment, Result};
use crate::store::Store;

#[derive(Clone)]
pub struct File {
    pub name: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Text(String),
    /// It stays in the store until it is sent, and is then read a piece at a time.
    OnCard {
        store: Store,
        grant: Box<Grant>,
        id: String,
        bytes: u64,
    },
}

impl File {
    pub fn of_text(name: impl Into<String>, text: String) -> Self {
        Self {
            name: name.into(),
            content: Content::Text(text),
        }
    }

    pub fn on_card(store: &Store, grant: &Grant, file: &Attachment) -> Self {
        let (store, grant) = (store.clone(), Box::new(grant.clone()));
        Self {
            name: file.file_name.to_string(),
            content: Content::OnCard {
                store,
                grant,
                id: file.id.clone(),
                bytes: file.byte_size as u64,
            },
        }
    }

    /// `None` for a card's file, which may hold anything.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            Content::OnCard { .. } => None,
        }
    }

    pub fn bytes(&self) -> u64 {
        match &self.content {
            Content::Text(text) => text.len() as u64,
            Content::OnCard { bytes, .. } => *bytes,
        }
    }

    pub fn read(&self) -> BoxStream<'static, Result<Vec<u8>>> {
        let at_once = |outcome| stream::iter([outcome]).boxed();
        match &self.content {
            Content::Text(text) => at_once(Ok(text.clone().into_bytes())),
            Content::OnCard { store, grant, id, .. } => store
                .read_file(grant, id)
                .map_or_else(|error| at_once(Err(error)), |(_, bytes)| bytes),
        }
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.bytes(), self.text()) == (&other.name, other.bytes(), other.text())
    }
}

impl Eq for File {}

impl fmt::Debug for File {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {} bytes", self.name, self.bytes())
    }
}
