//! Tells trouble that will pass from trouble that the operator must fix, and words the fix.

use std::time::Duration;

use url::{Host, Url};

use crate::dispatch::Outcome;
use crate::protocol::{ClientError, Failure};

/// Endings of names that resolve only inside a private network.
const PRIVATE_DOMAINS: &[&str] = &[".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net"];

/// A run's end carries no error code, only the Gateway's own sentence. These parts of it mean that the next run would
/// fail too.
const LASTING_FAULTS: &[(&[&str], &str)] = &[
    (
        &["(authentication failed", "(authentication was rejected", "No API key found", "auth/billing failure"],
        "Check the model provider's key on the Gateway.",
    ),
    (&["(provider billing issue", "billing error"], "Add credit with the model provider."),
    (&["(model not found", "Unknown model:"], "Correct `model`, or the agent's model on the Gateway."),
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
    pub fn of_request(error: ClientError) -> Self {
        match error {
            ClientError::Refused(failure) if failure.retryable != Some(true) => Self::Refused(failure),
            passing => Self::Passing(format!("The Gateway did not answer: {passing}.")),
        }
    }

    pub fn of_handshake(error: ClientError, url: &Url) -> Self {
        match error {
            ClientError::Unreachable(cause) => Self::Unreachable(format!(
                "No OpenClaw Gateway answers at {url} ({cause}). Start it, or correct `url`."
            )),
            ClientError::Garbled(cause) => {
                Self::SetUp(format!("{url} does not answer as an OpenClaw Gateway ({cause}). Correct `url`."))
            }
            ClientError::Refused(failure) if failure.retryable != Some(true) || failure.code == "NOT_PAIRED" => {
                Self::SetUp(turned_away(&failure, url))
            }
            passing => Self::of_request(passing),
        }
    }

    pub fn timed_out(limit: Duration) -> Self {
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
    match LASTING_FAULTS.iter().find(|(signs, _)| signs.iter().any(|sign| error.contains(sign))) {
        Some((_, fix)) => Outcome::Unusable(format!("{error}\n{fix}")),
        None => Outcome::Failed(format!("The agent failed: {error}")),
    }
}

/// Refuses an address that cannot be a Gateway's, or that would expose its token.
pub(in crate::dispatch) fn check_url(url: &Url) -> Result<(), &'static str> {
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err("url takes an address alone: put the token in a variable, and name that in token_env");
    }
    match url.scheme() {
        "wss" => Ok(()),
        "ws" if url.host().is_some_and(is_private) => Ok(()),
        "ws" => Err("url would send the token over the internet unencrypted: use wss://, or a tunnel"),
        _ => Err("url must start with ws:// or wss://"),
    }
}

fn is_private(host: Host<&str>) -> bool {
    match host {
        Host::Domain(name) => !name.contains('.') || PRIVATE_DOMAINS.iter().any(|ending| name.ends_with(ending)),
        // 100.64.0.0/10 is where Tailscale puts its machines.
        Host::Ipv4(ip) => ip.is_loopback() || ip.is_private() || matches!(ip.octets(), [100, 64..128, ..]),
        Host::Ipv6(ip) => ip.is_loopback() || ip.is_unique_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_goes_in_the_clear_only_inside_a_private_network() {
        let check = |url: &str| check_url(&url.parse().unwrap());
        for fine in ["ws://127.0.0.1:1", "ws://[::1]", "ws://studio", "ws://100.127.0.1", "wss://claw.example.com/a"] {
            assert_eq!(check(fine), Ok(()), "{fine}");
        }
        for exposed in ["ws://claw.example.com", "ws://203.0.113.7", "ws://100.128.0.1", "ws://a.local.example.com"] {
            assert!(check(exposed).unwrap_err().contains("unencrypted"), "{exposed}");
        }
        assert!(check("http://127.0.0.1:1").unwrap_err().contains("ws://"));
        assert!(check("ws://127.0.0.1:1/#token=secret").unwrap_err().contains("token_env"));
    }
}
