//! The server's side of the handshake: send the challenge, check `connect`, and answer with the hello.

use axum::extract::ws::close_code;
use serde::Deserialize;
use serde_json::{Value, json};

use super::socket::{Ending, Misfit, RawRequest, Socket};
use super::{chat, events, failures, methods};
use crate::auth::Client;
use crate::gateway::connections::Peer;
use crate::gateway::guards::Refusal;
use crate::gateway::limits;
use crate::gateway::shared::Shared;
use crate::model::{new_id, now};
use crate::protocol::{CHALLENGE, CONNECT, Challenge, Connect, Event, Failure, Frame, PROTOCOL};

/// The client, with those of the scopes it asked for that its token allows.
pub(super) async fn greet(socket: &mut Socket, shared: &Shared, peer: &Peer) -> Result<Client, Ending> {
    let payload = Challenge {
        nonce: new_id(),
        ts: now(),
    };
    socket
        .send(Frame::Event(Event {
            event: CHALLENGE.into(),
            payload,
            seq: None,
        }))
        .await?;
    let (id, admitted) = match socket.receive(limits::CONNECT_BYTES).await? {
        Ok(request) => (request.id.clone(), admit(request, shared, peer)),
        Err(Misfit { id, failure }) => (id, Err((close_code::POLICY, failure))),
    };
    match admitted {
        Ok(client) => socket.respond(id, Ok(hello(&client, shared))).await.map(|()| client),
        Err((code, failure)) => {
            socket.refuse(id, failure).await?;
            Err(Ending::Close(code, "the handshake was refused"))
        }
    }
}

/// A refusal comes with the code to close with.
fn admit(request: RawRequest, shared: &Shared, peer: &Peer) -> Result<Client, (u16, Failure)> {
    let invalid = |problem| (close_code::POLICY, failures::invalid(problem));
    if request.method != CONNECT {
        return Err(invalid("the first request must be connect"));
    }
    // The parser's error is left out, because it could quote the token.
    let connect = request.params.ok().and_then(|params| Connect::deserialize(params).ok());
    let connect = connect.ok_or_else(|| invalid("connect takes minProtocol, maxProtocol, scopes and auth.token"))?;
    if !(connect.min_protocol..=connect.max_protocol).contains(&PROTOCOL) {
        let failure = failures::invalid(format!("this server speaks protocol {PROTOCOL}"));
        let details = json!({ "code": "PROTOCOL_MISMATCH", "expectedProtocol": PROTOCOL });
        return Err((close_code::PROTOCOL, failure.with_details(details)));
    }
    let client = connect
        .auth
        .token
        .ok_or(Refusal::NoToken)
        .and_then(|token| shared.authenticate(peer, &token));
    let client = client.map_err(|refusal| (close_code::POLICY, failures::of_refusal(refusal)))?;
    // OpenClaw's CLI asks for scopes that mean nothing here.
    Ok(client.narrowed(connect.scopes.iter().filter_map(|scope| scope.parse().ok())))
}

fn hello(client: &Client, shared: &Shared) -> Value {
    let methods: Vec<_> = methods::METHODS
        .iter()
        .map(|(name, _)| *name)
        .chain([chat::METHOD])
        .collect();
    let scopes: Vec<_> = client.scopes.iter().map(|scope| scope.as_str()).collect();
    json!({
        "type": "hello-ok",
        "protocol": PROTOCOL,
        "server": { "version": env!("CARGO_PKG_VERSION"), "bootId": shared.boot_id, "connId": new_id() },
        "features": { "methods": methods, "events": [events::CHANGED, events::TICK, events::SHUTDOWN, chat::EVENT] },
        "snapshot": {
            "presence": [],
            "health": {},
            "stateVersion": { "presence": 0, "health": 0 },
            "uptimeMs": shared.started.elapsed().as_millis() as u64,
        },
        "auth": { "method": "token", "role": "operator", "scopes": scopes },
        "policy": {
            "maxPayload": limits::MESSAGE_BYTES,
            "maxBufferedBytes": limits::MESSAGE_BYTES,
            "tickIntervalMs": events::TICK_INTERVAL.as_millis() as u64,
        },
    })
}
