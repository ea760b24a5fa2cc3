//! The sockets: a challenge, a handshake, then requests answered side by side and events for all.

use std::time::Duration;

use futures_util::stream::FuturesUnordered;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use workboard::model::new_id;
use workboard::protocol::{Failure, Frame, Request, Response};

use super::State;
use super::handshake::{self, Peer};

type Socket = WebSocketStream<TcpStream>;
pub type Shared = watch::Sender<State>;

pub fn change<T>(shared: &Shared, change: impl FnOnce(&mut State) -> T) -> T {
    let mut result = None;
    shared.send_modify(|state| result = Some(change(state)));
    result.unwrap()
}

pub async fn serve(listener: TcpListener, shared: Shared) {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        if change(&shared, |state| !state.down) {
            connections.spawn(converse(stream, shared.clone()));
        }
    }
}

async fn converse(stream: TcpStream, shared: Shared) -> Option<()> {
    let (mut events, line, now) = change(&shared, |state| {
        (state.events.subscribe(), state.line.clone(), state.now())
    });
    let mut socket = tokio_tungstenite::accept_async(stream).await.ok()?;
    let challenge = json!({ "nonce": new_id(), "ts": now });
    send(
        &mut socket,
        json!({ "type": "event", "event": "connect.challenge", "payload": challenge }),
    )
    .await?;
    let connect = receive(&mut socket).await?;
    let admitted = change(&shared, |state| handshake::admit(state, &challenge, &connect.params));
    send(
        &mut socket,
        response(connect.id, admitted.clone().map(|(_, hello)| hello)),
    )
    .await?;
    let (peer, _) = admitted.ok()?;

    let mut answers = FuturesUnordered::new();
    loop {
        tokio::select! {
            biased;
            () = line.cancelled() => return None,
            Ok(event) = events.recv() => send(&mut socket, event).await?,
            Some(answer) = answers.next() => if !line.is_cancelled() {
                send(&mut socket, answer).await?;
            },
            request = receive(&mut socket) => answers.push(answer(&shared, &peer, request?)),
        }
    }
}

async fn answer(shared: &Shared, peer: &Peer, Request { id, method, params }: Request) -> Value {
    let mut outcome = change(shared, |state| state.answer(peer, &method, &params));
    if method == "agent.wait" && outcome.is_ok() {
        let (run, mut states) = (params["runId"].as_str().unwrap(), shared.subscribe());
        let ended = async {
            states
                .wait_for(|state| state.ends.contains_key(run) || state.draining)
                .await
                .is_ok()
        };
        // Either way, the answer is how things stand by then.
        let _ = tokio::time::timeout(Duration::from_millis(params["timeoutMs"].as_u64().unwrap()), ended).await;
        outcome = shared.borrow().wait_answer(run);
    }
    response(id, outcome)
}

fn response(id: String, outcome: Result<Value, Failure>) -> Value {
    json!(Frame::Response(match outcome {
        Ok(payload) => Response::success(id, payload),
        Err(failure) => Response::failure(id, failure),
    }))
}

async fn send(socket: &mut Socket, frame: Value) -> Option<()> {
    socket.send(Message::text(frame.to_string())).await.ok()
}

async fn receive(socket: &mut Socket) -> Option<Request> {
    serde_json::from_str(socket.next().await?.ok()?.to_text().ok()?).ok()
}
