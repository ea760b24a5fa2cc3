//! Our errors under the codes that OpenClaw's clients know.

use serde_json::json;

use crate::gateway::guards::Refusal;
use crate::model::{Access, CardView, Error, redact_keys};
use crate::protocol::Failure;

const FAILED: &str = "workboard_error";
const CONFLICT: &str = "workboard_conflict";

/// `view_of` reads the card that a conflict names, which clients expect to be sent.
pub(super) fn of_error(error: &Error, view_of: impl FnOnce(&str) -> Option<CardView>) -> Failure {
    let with_code = |code| Failure::new(code, redact_keys(&error.to_string()));
    match error {
        Error::Conflict(card) => {
            with_code(CONFLICT).with_details(json!({ "type": "workboard_card_conflict", "card": view_of(card) }))
        }
        Error::Denied { needs, .. } => missing_scope(*needs),
        Error::Unbound => missing_scope(Access::Read),
        Error::Busy | Error::Limited { .. } => Failure {
            retryable: Some(true),
            ..with_code(FAILED)
        },
        Error::Invalid(_)
        | Error::NotFound(_)
        | Error::Refused(_)
        | Error::MovedOn { .. }
        | Error::Storage(_)
        | Error::Internal(_) => with_code(FAILED),
    }
}

pub(super) fn of_refusal(refusal: Refusal) -> Failure {
    let with_detail = |code| invalid(refusal.to_string()).with_details(json!({ "code": code }));
    match refusal {
        Refusal::NoToken => with_detail("AUTH_TOKEN_MISSING"),
        Refusal::WrongToken => with_detail("AUTH_TOKEN_MISMATCH"),
        Refusal::TooManyAttempts { retry_after } => Failure {
            retry_after_ms: Some(retry_after.as_millis() as u64),
            ..with_detail("AUTH_RATE_LIMITED")
        },
    }
}

pub(super) fn missing_scope(scope: Access) -> Failure {
    Failure::new(Failure::FORBIDDEN, format!("missing scope: {scope}"))
        .with_details(json!({ "code": "MISSING_SCOPE", "missingScope": scope, "requiredScopes": [scope] }))
}

pub(super) fn invalid(problem: impl Into<String>) -> Failure {
    Failure::new(Failure::INVALID_REQUEST, problem)
}
