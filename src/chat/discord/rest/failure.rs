//! Why a request did not succeed. Nothing here holds a URL, since an interaction's URL holds its token.

use reqwest::StatusCode;

use crate::chat::http::describe;
use crate::model::tree::Misread;

/// The [error codes](https://discord.com/developers/docs/topics/opcodes-and-status-codes#json) that we act on.
pub(crate) mod code {
    pub(crate) const UNKNOWN_MESSAGE: u32 = 10008;
    pub(crate) const ALREADY_ACKNOWLEDGED: u32 = 40060;
    pub(crate) const MISSING_PERMISSIONS: u32 = 50013;
    pub(crate) const CANNOT_REPLY_WITHOUT_HISTORY: u32 = 160_002;
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// Discord read the request and said no. Asking again will not help.
    #[error("Discord answered {status}: {message} (code {code})")]
    Rejected {
        status: StatusCode,
        code: u32,
        message: String,
    },
    /// There was no usable answer in time. The request may have been carried out all the same.
    #[error("Discord is not answering: {0}")]
    Unavailable(String),
}

impl Failure {
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    pub(crate) fn has_code(&self, wanted: u32) -> bool {
        matches!(self, Self::Rejected { code, .. } if *code == wanted)
    }

    pub(crate) fn has_status(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Rejected { status, .. } if *status == wanted)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unavailable(describe(error))
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Unavailable(format!("unexpected JSON: {error}"))
    }
}

impl From<Misread> for Failure {
    fn from(error: Misread) -> Self {
        Self::Unavailable(format!("unexpected JSON at {}: {error}", error.path()))
    }
}
