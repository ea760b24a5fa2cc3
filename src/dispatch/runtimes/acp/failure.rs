//! Tells a run that failed from an agent that must rest or cannot work at all, and words the cause.

use agent_client_protocol::Error;
use serde_json::Value;

use crate::dispatch::runtimes::runtime::{Limit, Outcome};
use crate::dispatch::runtimes::transcript::newest;
use crate::dispatch::scrub::Scrubber;
use crate::model::Millis;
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
    if let Some(resets_at) = error.data.as_ref().and_then(reset_time) {
        return Outcome::Limited(Limit {
            cause: format!("Its usage limit is reached: {said}"),
            resets_at: Some(resets_at),
        });
    }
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
        (_, Some("rate_limit")) => Outcome::throttled(format!("Its provider is turning requests away: {said}")),
        (_, Some("server_error" | "overloaded")) => {
            Outcome::throttled(format!("Its provider is not answering: {said}"))
        }
        _ => Outcome::Failed(format!("The agent failed: {said}")),
    }
}

fn reset_time(about: &Value) -> Option<Millis> {
    Some(
        about["resetsAt"]
            .as_str()?
            .parse::<jiff::Timestamp>()
            .ok()?
            .as_millisecond(),
    )
}

/// Of an error that it does not retry, such as a plain 429, Codex gives only a sentence.
fn sounds_passing(said: &str) -> bool {
    [
        "429 Too Many Requests",
        "status: 5",
        "unexpected status 5",
        "at capacity",
        "high demand",
    ]
    .iter()
    .any(|sign| said.contains(sign))
}

/// What an agent has said of its provider along the way. The error that ends a turn may leave all of it out.
#[derive(Default)]
pub(super) struct Signs {
    /// When the last of the meters that are used up is reset.
    resets_at: Option<Millis>,
    /// Codex's last error from its provider was of a kind that passes.
    is_passing: bool,
}

impl Signs {
    /// Takes any notification, by its parameters.
    pub(super) fn note(&mut self, params: &Value) {
        let pools = params["pools"].as_array().into_iter().flatten();
        let meters: Vec<_> = pools.filter_map(|pool| pool["meters"].as_array()).flatten().collect();
        // An empty list says nothing new.
        if !meters.is_empty() {
            let used_up = meters.into_iter().filter(|meter| meter["status"] == "exceeded");
            self.resets_at = used_up.filter_map(reset_time).max();
        }
        if let Some(error) = params.pointer("/update/_meta/codex/error") {
            let info = &error["codexErrorInfo"];
            let status = info
                .as_object()
                .and_then(|kinds| kinds.values().find_map(|kind| kind["httpStatusCode"].as_u64()));
            self.is_passing = match status {
                Some(status) => status == 429 || status >= 500,
                None => {
                    error["willRetry"] == true
                        || ["serverOverloaded", "internalServerError"]
                            .iter()
                            .any(|kind| info == kind)
                }
            };
        }
    }

    /// `provider_failed` says that Codex ended its turn for an error of its provider's.
    pub(super) fn explain(&self, outcome: Outcome, provider_failed: bool) -> Outcome {
        match (outcome, self.resets_at) {
            (Outcome::Limited(Limit { resets_at: None, .. }) | Outcome::Unusable(_), Some(time)) => {
                Outcome::Limited(Limit {
                    cause: "Its usage limit is reached.".into(),
                    resets_at: Some(time),
                })
            }
            (Outcome::Failed(cause), resets_at)
                if provider_failed && (self.is_passing || resets_at.is_some() || sounds_passing(&cause)) =>
            {
                Outcome::Limited(Limit { cause, resets_at })
            }
            (outcome, _) => outcome,
        }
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
