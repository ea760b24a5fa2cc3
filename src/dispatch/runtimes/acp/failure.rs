//! Tells a run that failed from an agent that cannot work at all, and words the cause.

use agent_client_protocol::Error;
use serde_json::Value;

use crate::dispatch::runtimes::runtime::Outcome;
use crate::dispatch::runtimes::transcript::newest;
use crate::dispatch::scrub::Scrubber;
use crate::sandbox::Exit;

/// ACP's `auth_required`.
const SIGN_IN: i32 = -32000;
/// What Claude and Codex answer when a plan's quota or a spending limit is used up.
const QUOTA: i32 = -32003;
/// The bytes of standard error quoted in a cause.
const QUOTED_BYTES: usize = 400;

pub(super) fn from_error(error: &Error) -> Outcome {
    let said = words(error);
    // Claude reports these as internal errors.
    let kind = error
        .data
        .as_ref()
        .and_then(|data| data.get("errorKind"))
        .and_then(Value::as_str);
    match (i32::from(error.code), kind) {
        (SIGN_IN, _) | (_, Some("authentication_failed" | "oauth_org_not_allowed" | "verification_required")) => {
            Outcome::Unusable(format!(
                "It could not sign in ({said}). Check its key, and that `env` passes it on."
            ))
        }
        (QUOTA, _) | (_, Some("billing_error" | "account_on_hold")) => Outcome::Unusable(format!(
            "Its balance or quota is used up ({said}). Add credit or wait for it to renew."
        )),
        (_, Some("model_not_found")) => Outcome::Unusable(format!("Its model is unknown ({said}). Correct `model`.")),
        _ => Outcome::Failed(format!("The agent failed: {said}")),
    }
}

pub(super) fn words(error: &Error) -> String {
    match error
        .data
        .as_ref()
        .and_then(|data| data.as_str().or_else(|| data.get("details")?.as_str()))
    {
        Some(details) => format!("{}: {details}", error.message),
        None => error.message.clone(),
    }
}

/// The outcome of a process that went away. One that never answered will not answer the next time either.
pub(super) fn from_exit(exit: &Exit, answered: bool, scrubber: &Scrubber) -> Outcome {
    let stderr = scrubber.scrub(exit.stderr.trim());
    let mut cause = exit.status.map_or("It closed its output".to_owned(), |status| {
        format!("It ended with {status}")
    });
    if !answered {
        cause.push_str(" before it answered");
    }
    if !stderr.is_empty() {
        cause = format!("{cause}. Its last output: {}", newest(&stderr, QUOTED_BYTES));
    }
    if answered {
        return Outcome::Failed(format!("The worker stopped in the middle of its turn. {cause}"));
    }
    Outcome::Unusable(format!(
        "{cause}\nCheck that `command` starts an ACP agent. If the sandbox hides a file that it needs, add that to `readable`."
    ))
}
