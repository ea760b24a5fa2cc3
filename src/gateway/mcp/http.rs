//! MCP over HTTP: plain JSON answers and no sessions, so every request shows its bearer.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::time::timeout;

use super::caller::Caller;
use super::handler::Handler;
use crate::auth::Sender;
use crate::gateway::connections::Peer;
use crate::gateway::guards::{Refusal, bearer};
use crate::gateway::limits;
use crate::gateway::shared::{Services, Shared};
use crate::model::{Access, ClaimKey, Error};

pub(crate) const PATH: &str = "/mcp";

type Transport = StreamableHttpService<Handler, NeverSessionManager>;

pub(crate) fn router(services: &Services) -> Router<Arc<Shared>> {
    let handler = Handler {
        services: Arc::new(services.clone()),
        caller: None,
    };
    // The server's own guard has checked `Host` and `Origin`.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let transport = Arc::new(Transport::new(move || Ok(handler.clone()), Arc::default(), config));
    Router::new().route(PATH, any(serve).layer(Extension(transport)))
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<Peer>,
    Extension(transport): Extension<Arc<Transport>>,
    request: Request,
) -> Response {
    let (mut head, body) = request.into_parts();
    match identify(&shared, &peer, &head.headers) {
        Ok(caller) => head.extensions.insert(caller),
        Err(refusal) => return refusal.into_response(),
    };
    match timeout(limits::STALL, to_bytes(body, limits::MESSAGE_BYTES)).await {
        Ok(Ok(body)) if limits::has_few_values(&body) => transport
            .handle(Request::from_parts(head, Body::from(body)))
            .await
            .into_response(),
        Ok(_) => {
            let (bytes, values) = (limits::MESSAGE_BYTES, limits::VALUES);
            let refusal = format!("A request takes at most {bytes} bytes and {values} JSON values.\n");
            (StatusCode::PAYLOAD_TOO_LARGE, refusal).into_response()
        }
        Err(_) => StatusCode::REQUEST_TIMEOUT.into_response(),
    }
}

fn identify(shared: &Shared, peer: &Peer, headers: &HeaderMap) -> Result<Caller, Refusal> {
    let key = bearer(headers)
        .filter(|secret| ClaimKey::resembles(secret))
        .and_then(|secret| secret.parse().ok());
    let Some(key): Option<ClaimKey> = key else {
        return shared.authenticate_bearer(peer, headers).map(Caller::Client);
    };
    let Services { gate, store, .. } = &shared.services;
    // Each transaction checks the key again. If the store is failing, the call itself will say so.
    match gate
        .admit(&Sender::Worker(key.clone()), Access::Read)
        .and_then(|grant| store.read(&grant, |_| Ok(())))
    {
        Err(Error::Denied { .. }) => return Err(shared.guards.refuse(peer)),
        Err(_) => {}
        Ok(()) => peer.trust(),
    }
    Ok(Caller::Worker(key))
}
