//! Tells trouble that will pass from trouble that the operator must fix, and words the fix.

use std::time::Duration;

use url::Url;

use crate::dispatch::runtimes::runtime::Outcome;
use crate::protocol::{ClientError, Failure};

/// A run's end carries no error code, only the Gateway's own sentence. These parts of it mean that the next run would
/// fail too.
const LASTING_FAULTS: &[(&[&str], &str)] = &[
    (
        &[
            "(authentication failed",
            "(authentication was rejected",
            "Authentication failed",
            "Couldn't sign in to",
            "Missing API key",
            "No API key found",
            "auth/billing failure",
        ],
        "Check the model provider's key on the Gateway.",
    ),
    (
        &["(provider billing issue", "billing error"],
        "Add credit with the model provider.",
    ),
    (
        &["(model not found", "selected model was not found", "Unknown model:"],
        "Correct `model`, or the agent's model on the Gateway.",
    ),
];

/// These parts mean that a later run may well work.
const PASSING_FAULTS: &[&str] = &[
    "(rate limited",
    "(provider overloaded",
    "(provider internal error",
    "API rate limit reached",
    "AI service is temporarily",
];

/// Why a request to a Gateway got no answer, or a refusal.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Trouble {
    /// Nothing was sent.
    #[error("{0}")]
    Unreachable(String),
    /// Asking again may work. A request under way may or may not have been carried out.
    #[error("{0}")]
    Passing(String),
    /// The Gateway will not have us. The text gives the fix.
    #[error("{0}")]
    SetUp(String),
    /// The Gateway will not do this one thing.
    #[error("The Gateway refused: {0}")]
    Refused(Failure),
}

impl Trouble {
    pub(super) fn of_request(error: ClientError) -> Self {
        match error {
            ClientError::Refused(failure) if failure.retryable != Some(true) => Self::Refused(failure),
            passing => Self::Passing(format!("The Gateway did not answer: {passing}.")),
        }
    }

    pub(super) fn of_handshake(error: ClientError, url: &Url) -> Self {
        match error {
            // A tunnel or a proxy with nothing behind it answers, but not as a Gateway.
            ClientError::Unreachable(cause) | ClientError::Garbled(cause) => Self::Unreachable(format!(
                "No OpenClaw Gateway answers at {url} ({cause}). Start it, or correct `url`."
            )),
            ClientError::Refused(failure) if failure.retryable != Some(true) || failure.code == "NOT_PAIRED" => {
                Self::SetUp(turned_away(&failure, url))
            }
            passing => Self::of_request(passing),
        }
    }

    pub(super) fn timed_out(limit: Duration) -> Self {
        Self::Passing(format!("The Gateway did not answer within {} s.", limit.as_secs()))
    }
}

fn turned_away(failure: &Failure, url: &Url) -> String {
    match (failure.detail("code").unwrap_or_default(), failure.detail("requestId")) {
        // The id goes into a command that the operator will paste, so it must be no more than an id.
        ("PAIRING_REQUIRED", Some(id)) if id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
            format!(
                "The Gateway at {url} must approve this device. On its machine, run `openclaw devices approve {id}`."
            )
        }
        ("PAIRING_REQUIRED", _) => {
            format!("The Gateway at {url} must approve this device. On its machine, see `openclaw devices list`.")
        }
        (code, _) if code.starts_with("AUTH_TOKEN") => {
            format!("The Gateway at {url} refused the token. `token_env` must name a variable that holds its token.")
        }
        ("PROTOCOL_MISMATCH", _) => {
            format!("The Gateway at {url} speaks another version of the protocol. Update OpenClaw or workboard.")
        }
        _ => format!("The Gateway at {url} refused the connection: {failure}"),
    }
}

/// The outcome of a run that the Gateway says failed with `error`.
pub(super) fn run_failed(error: &str) -> Outcome {
    match LASTING_FAULTS
        .iter()
        .find(|(signs, _)| signs.iter().any(|sign| error.contains(sign)))
    {
        Some((_, fix)) => Outcome::Unusable(format!("{error}\n{fix}")),
        None if PASSING_FAULTS.iter().any(|sign| error.contains(sign)) => Outcome::throttled(error.to_owned()),
        None => Outcome::Failed(format!("The agent failed: {error}")),
    }
}
