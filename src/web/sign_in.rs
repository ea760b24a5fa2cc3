//! Signing in with a one-time link or a token, and signing out.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Form};
use serde::Deserialize;

use super::answer::{Answer, Problem};
use super::paths::HOME;
use super::sign_ins::SignIns;
use super::visitor::{KEY_HEADER, header};
use crate::auth::{Client, Sender};
use crate::gateway::{LocalServer, Peer, Refusal, Shared};
use crate::model::{Access, Error, Result};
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

/// Takes a token and not a key, so that a sign-in cannot renew itself.
pub(super) async fn issue_link(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Answer<String> {
    let client = reader(&shared, shared.authenticate_bearer(&peer, &headers)?)?;
    let code = sign_ins.links.issue(client, shared.services.store.now())?;
    // A browser shows the fragment to the script and sends it to no server, so fetching the link does not spend it.
    Ok(format!("{HOME}/sign-in#code={code}"))
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Proof {
    Link { code: String },
    Token { token: String },
}

/// Answers with a key, which takes the place of any that the browser had.
pub(super) async fn sign_in(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    Form(proof): Form<Proof>,
) -> Answer<String> {
    let now = shared.services.store.now();
    let client = match proof {
        Proof::Token { token } => reader(&shared, shared.authenticate(&peer, &token)?)?,
        Proof::Link { code } => {
            let spent = || Problem::new(StatusCode::UNAUTHORIZED, "That link has been used, or has expired.");
            sign_ins.links.take(&code, now).ok_or_else(spent)?
        }
    };
    sign_out(State(shared), Extension(Arc::clone(&sign_ins)), headers).await;
    Ok(sign_ins.keys.issue(client, now)?)
}

pub(super) async fn sign_out(
    State(shared): State<Arc<Shared>>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    headers: HeaderMap,
) {
    let key = header(&headers, KEY_HEADER).unwrap_or_default();
    sign_ins.keys.take(key, shared.services.store.now());
}

/// A worker's token is valid and yet may read nothing.
fn reader(shared: &Shared, client: Client) -> Result<Client> {
    shared
        .services
        .gate
        .admit(&Sender::Client(client.clone()), Access::Read)
        .map(|_| client)
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoToken | Refusal::WrongToken => Self::new(StatusCode::UNAUTHORIZED, "That token is not valid."),
            Refusal::TooManyAttempts { .. } => Self::new(StatusCode::TOO_MANY_REQUESTS, refusal.to_string()),
        }
    }
}
