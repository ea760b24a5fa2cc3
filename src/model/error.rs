//! The one error type. Surfaces match on the kind and show the message; nobody inspects the text.

use std::fmt::Display;
use std::time::Duration;

use super::access::Access;
use super::shortening::shorten;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message is safe to show to the sender, but may quote what they typed: escape it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The input is wrong in itself.
    #[error("{0}")]
    Invalid(String),
    /// There is no such thing, or none that the sender may know of.
    #[error("{0}")]
    NotFound(String),
    /// A rule of the board forbids it as things stand.
    #[error("{0}")]
    Refused(String),
    /// The card changed since the sender read it. Holds its id.
    #[error("The card changed since it was read. Load it again and retry.")]
    Conflict(String),
    /// The card is no longer as it was shown to the sender. `state` is its status, or `archived`.
    #[error("{card} has moved on since you saw it, so nothing was done. Its status is {state}.")]
    MovedOn { card: String, state: &'static str },
    /// The sender is no owner, and writes in a channel that is bound to no board.
    #[error("This channel has no board.")]
    Unbound,
    /// The sender lacks authority. The message holds nothing from any board.
    #[error("{message}")]
    Denied { needs: Access, message: String },
    #[error("Too many commands. Try again in {} s.", retry_after.as_millis().div_ceil(1000).max(1))]
    Limited { retry_after: Duration },
    #[error("The board is busy with another write, so nothing was changed. Try again.")]
    Busy,
    /// The file cannot be read or written, and the operator must act.
    #[error("{0}")]
    Storage(String),
    /// Our fault or the host's. The cause is in the log, under this reference.
    #[error("Something went wrong on our side. The log has the cause, under reference {0}.")]
    Internal(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }

    pub fn denied(needs: Access, message: impl Into<String>) -> Self {
        Self::Denied {
            needs,
            message: message.into(),
        }
    }

    /// `what` starts the sentence, as in "Card not found: 7f4a".
    pub fn not_found(what: &str, id: impl Display) -> Self {
        Self::NotFound(format!("{what} not found: {}", shorten(&id.to_string(), 120)))
    }

    /// Logs `cause`, once, and keeps only a reference to it.
    pub fn internal(cause: impl Display) -> Self {
        let mut reference = uuid::Uuid::new_v4().to_string();
        reference.truncate(8);
        tracing::error!(reference, "{cause}");
        Self::Internal(reference)
    }

    pub(crate) fn unknown_word(what: &str, word: &str, known: &[&str]) -> Self {
        Self::Invalid(format!(
            "unknown {what} \"{}\": use one of {}",
            shorten(word, 40),
            known.join(", ")
        ))
    }

    /// Names the field that an input error is about.
    #[must_use]
    pub fn in_field(self, field: &str) -> Self {
        match self {
            Self::Invalid(problem) => Self::Invalid(format!("{field}: {problem}")),
            other => other,
        }
    }

    /// A word for logs and metrics.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "invalid",
            Self::NotFound(_) => "not_found",
            Self::Refused(_) | Self::MovedOn { .. } => "refused",
            Self::Conflict(_) => "conflict",
            Self::Denied { .. } | Self::Unbound => "denied",
            Self::Limited { .. } => "limited",
            Self::Busy => "busy",
            Self::Storage(_) => "storage",
            Self::Internal(_) => "internal",
        }
    }
}
