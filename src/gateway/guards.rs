//! What a request must pass before any route sees it, and how a wrong token is answered.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use url::Host;

use super::connections::Peer;
use super::limits;
use super::settings::Settings;
use crate::model::ClaimKey;

/// Past this many, addresses whose failures have lapsed are forgotten.
const ADDRESSES_KEPT: usize = 1024;

pub struct Guards {
    hosts: Vec<Host>,
    failures: DefaultKeyedRateLimiter<IpAddr>,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("A token is needed.")]
    NoToken,
    #[error("That token is not valid here.")]
    WrongToken,
    #[error("That token is not valid here, and too many from this address have not been.")]
    TooManyAttempts { retry_after: Duration },
}

impl Guards {
    pub fn new(settings: &Settings) -> Self {
        let failures = RateLimiter::keyed(Quota::per_minute(limits::FAILURES_PER_MINUTE));
        Self {
            hosts: settings.hosts.clone(),
            failures,
        }
    }

    /// Counts a wrong secret against the address that it came from.
    pub fn refuse(&self, peer: &Peer) -> Refusal {
        if self.failures.len() > ADDRESSES_KEPT {
            self.failures.retain_recent();
        }
        match self.failures.check_key(&peer.address) {
            Ok(()) => {
                tracing::warn!(peer = %peer.address, "refused a wrong token");
                Refusal::WrongToken
            }
            Err(wait) => Refusal::TooManyAttempts {
                retry_after: wait.wait_time_from(self.failures.clock().now()),
            },
        }
    }

    /// Stops DNS rebinding: a site that points its name at our address still sends that name as `Host`.
    fn is_our_host(&self, authority: &Authority, peer: &Peer) -> bool {
        let is_ours = |address: IpAddr| address.is_loopback() || address == peer.reached;
        self.is_listed(authority)
            || match Host::parse(authority.host()) {
                Ok(Host::Domain(name)) => name == "localhost",
                Ok(Host::Ipv4(address)) => is_ours(address.into()),
                Ok(Host::Ipv6(address)) => is_ours(address.into()),
                Err(_) => false,
            }
    }

    /// Another port on this machine is another site. A listed name needs no match, since a TLS proxy may be on any
    /// port and may rewrite `Host`.
    fn is_our_origin(&self, origin: &Uri, host: &Authority) -> bool {
        let Some(site) = origin
            .authority()
            .filter(|_| matches!(origin.scheme_str(), Some("http" | "https")))
        else {
            return false;
        };
        site == host || (self.is_listed(site) && (site.port().is_none() || origin.scheme_str() == Some("https")))
    }

    fn is_listed(&self, authority: &Authority) -> bool {
        !self.hosts.is_empty() && Host::parse(authority.host()).is_ok_and(|host| self.hosts.contains(&host))
    }
}

/// Refuses requests from other sites' pages, which a browser on this machine could otherwise send to localhost.
pub(super) async fn refuse_other_sites(
    State(guards): State<Arc<Guards>>,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let host = headers
        .get(HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(host) = host.filter(|host| guards.is_our_host(host, &peer)) else {
        return forbidden("This server does not go by that Host. Its operator can add the name to gateway.hosts.");
    };
    let mut origins = headers
        .get_all(ORIGIN)
        .iter()
        .map(|origin| Uri::try_from(origin.as_bytes()));
    if !origins.all(|origin| origin.is_ok_and(|origin| guards.is_our_origin(&origin, &host))) {
        return forbidden("Requests from that Origin are not accepted.");
    }
    next.run(request).await
}

/// Only a claim key earns a lasting connection on the workers' port, so a token's holder cannot fill it.
pub(super) async fn refuse_all_but_workers(request: Request, next: Next) -> Response {
    match bearer(request.headers()) {
        Some(secret) if ClaimKey::resembles(secret) => next.run(request).await,
        Some(_) => Refusal::WrongToken.into_response(),
        None => Refusal::NoToken.into_response(),
    }
}

pub(super) fn forbidden(why: &str) -> Response {
    (StatusCode::FORBIDDEN, format!("{why}\n")).into_response()
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::NoToken | Self::WrongToken => {
                let body =
                    format!("{self} Send one as `Authorization: Bearer TOKEN`. A claim key ends with its claim.\n");
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], body).into_response()
            }
            Self::TooManyAttempts { retry_after } => {
                let headers = [
                    (RETRY_AFTER, (retry_after.as_secs() + 1).to_string()),
                    (CONNECTION, "close".into()),
                ];
                (StatusCode::TOO_MANY_REQUESTS, headers, format!("{self}\n")).into_response()
            }
        }
    }
}
