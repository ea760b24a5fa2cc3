//! Signing in with a one-time link or a token, and signing out.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::answer::{Answer, Problem};
use super::paths::{HOME, with_query};
use super::sign_ins::{COOKIE_LIFETIME, SignIns};
use super::visitor::{Visitor, cookie_name, cookies};
use crate::auth::{Client, Sender};
use crate::gateway::{LocalServer, Peer, Refusal, Shared};
use crate::model::{Access, Error, Millis, Result, SECOND};
use crate::store::Store;

const PATIENCE: Duration = Duration::from_secs(10);

/// Asks the `serve` that is running on `store` for a link that signs its owner in, once.
pub(crate) async fn sign_in_link(store: &Store) -> Result<String> {
    let server = LocalServer::find(store).ok_or_else(|| {
        Error::refused(format!(
            "No server is running on {}. Start one with: workboard serve",
            store.path().display()
        ))
    })?;
    let origin = format!("http://{}", server.address);
    let ask = async {
        let client = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build()?;
        let request = client
            .post(format!("{origin}{HOME}/links"))
            .header(ORIGIN, &origin)
            .bearer_auth(&server.token);
        request.send().await?.error_for_status()?.text().await
    };
    let path = ask
        .await
        .map_err(|cause| Error::refused(format!("The server at {origin} gave no link: {cause}")))?;
    Ok(origin + &path)
}

/// Takes a token and not a cookie, so that a sign-in cannot renew itself.
pub(super) async fn issue_link(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Answer<String> {
    let client = reader(&shared, shared.authenticate_bearer(&peer, &headers)?)?;
    let code = sign_ins.links.issue(client, shared.services.store.now())?;
    Ok(with_query("/sign-in", &[("code", &code)]))
}

#[derive(Deserialize)]
pub(super) struct Link {
    code: Option<String>,
}

pub(super) async fn with_link(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    visitor: Answer<Visitor>,
    headers: HeaderMap,
    Query(Link { code }): Query<Link>,
) -> Answer<Response> {
    // A browser may fetch a link while it is being pasted, and then throw the answer away. Refused, it asks again.
    if headers.contains_key("sec-purpose") {
        return Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "Open the link to sign in.",
        ));
    }
    let now = shared.services.store.now();
    match code.as_deref().and_then(|code| sign_ins.links.take(code, now)) {
        Some(client) => signed_in(&sign_ins, &headers, client, now),
        None if visitor.is_ok() || code.is_none() => Ok(Redirect::to(HOME).into_response()),
        None => Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "That link has been used, or has expired.",
        )),
    }
}

#[derive(Deserialize)]
pub(super) struct Token {
    token: String,
}

pub(super) async fn with_token(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    Form(Token { token }): Form<Token>,
) -> Answer<Response> {
    let client = reader(&shared, shared.authenticate(&peer, &token)?)?;
    signed_in(&sign_ins, &headers, client, shared.services.store.now())
}

pub(super) async fn sign_out(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    headers: HeaderMap,
) -> Response {
    for secret in cookies(&headers) {
        sign_ins.cookies.take(secret, shared.services.store.now());
    }
    (setting_cookie(&headers, "", 0), Redirect::to(HOME)).into_response()
}

/// A worker's token is valid and yet may read nothing.
fn reader(shared: &Shared, client: Client) -> Result<Client> {
    shared
        .services
        .gate
        .admit(&Sender::Client(client.clone()), Access::Read)
        .map(|_| client)
}

/// The write key goes in the address's fragment, which a browser shows to the page's script and sends to no server.
fn signed_in(sign_ins: &SignIns, headers: &HeaderMap, client: Client, now: Millis) -> Answer<Response> {
    let home = format!("{HOME}#key={}", sign_ins.write_keys.issue(client.clone(), now)?);
    let cookie = setting_cookie(headers, &sign_ins.cookies.issue(client, now)?, COOKIE_LIFETIME);
    Ok((cookie, Redirect::to(&home)).into_response())
}

/// `Lax`, so that a link to a card works from chat. No `GET` changes a board.
fn setting_cookie(headers: &HeaderMap, secret: &str, lifetime: Millis) -> [(HeaderName, String); 1] {
    let starts = |name: &str, scheme: &[u8]| {
        headers
            .get(name)
            .is_some_and(|value| value.as_bytes().starts_with(scheme))
    };
    let secure = if starts("origin", b"https") || starts("x-forwarded-proto", b"https") {
        "; Secure"
    } else {
        ""
    };
    let (name, seconds) = (cookie_name(headers), lifetime / SECOND);
    let cookie = format!("{name}={secret}; Path={HOME}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    [(SET_COOKIE, cookie)]
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoToken | Refusal::WrongToken => Self::new(StatusCode::UNAUTHORIZED, "That token is not valid."),
            Refusal::TooManyAttempts { .. } => Self::new(StatusCode::TOO_MANY_REQUESTS, refusal.to_string()),
        }
    }
}
