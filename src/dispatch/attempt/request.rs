//! A worker's request for permission.

use tokio::sync::oneshot;

use crate::auth::Grant;
use crate::model::{BoardId, CardId, Error, Lasting, Millis, RequestKind, Result};

/// A worker's request for permission, waiting for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermissionRequest {
    pub id: String,
    pub card: CardId,
    pub board: BoardId,
    pub title: String,
    pub run_id: String,
    pub agent: String,
    pub kind: RequestKind,
    /// Exactly what it wants to do, or the host. Offer `Allow` only where all of this is shown.
    pub what: String,
    /// When it is denied for want of an answer.
    pub deadline: Millis,
}

/// A request with the means to answer it. Dropping it denies it.
pub(crate) struct OpenRequest {
    pub request: PermissionRequest,
    pub(super) decide: oneshot::Sender<Decision>,
}

pub(super) struct Decision {
    pub allow: bool,
    /// A name.
    pub by: String,
    pub lasting: Option<Lasting>,
}

impl OpenRequest {
    pub(crate) fn answer(self, by: &Grant, allow: bool, lasting: Option<Lasting>) -> Result<PermissionRequest> {
        let by = by.actor().name.clone();
        self.decide
            .send(Decision { allow, by, lasting })
            .map_err(|_| Self::over())?;
        Ok(self.request)
    }

    pub(crate) fn over() -> Error {
        Error::refused("That request is no longer open: it was answered, ran out of time, or its worker has stopped.")
    }
}
