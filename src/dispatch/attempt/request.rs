//! A worker's request for leave to act.

use crate::model::{Actor, BoardId, CardId, Millis};

/// A worker's request for leave to act, waiting for [`Dispatcher::decide`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermissionRequest {
    pub id: String,
    pub card: CardId,
    pub board: BoardId,
    pub title: String,
    pub run_id: String,
    pub agent: String,
    /// Exactly what it wants to do. Offer `Allow` only where all of this is shown.
    pub action: String,
    /// When it is denied for want of an answer.
    pub deadline: Millis,
}

pub(crate) struct Decision {
    pub allow: bool,
    pub by: Actor,
}
