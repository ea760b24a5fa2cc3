//! The WebSocket gateway: identify, heartbeats, events and resuming.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::wire;
use super::world::{TOKEN, World};
use crate::support::chat::Shared;

const MESSAGE_CONTENT: u64 = 1 << 15;
const REPLAYABLE_EVENTS: usize = 64;

#[derive(Default)]
pub struct Gateway {
    pub identifies: usize,
    pub resumes: usize,
    /// Asked of the next connection, in place of Discord's usual 41 seconds.
    pub heartbeat_millis: Option<u64>,
    /// Leaves the heartbeats of the present connection unanswered.
    pub ignores_heartbeats: bool,
    /// Closes each login with this code.
    pub refuses_with: Option<u16>,
    /// Sends the next event twice.
    pub repeats_next: bool,
    /// Changes the JSON of every event.
    pub garbles: Option<fn(&mut Value)>,
    /// Accepts this many more connections without greeting them.
    pub silent_connections: usize,
    /// Leaves this many more logins and resumes unanswered.
    pub ignored_logins: usize,
    /// Invalidates each session as soon as it is ready.
    pub invalidates_all: bool,
    /// The logins left today and the milliseconds until there are more, in place of a fresh day's.
    pub budget: Option<(usize, u64)>,
    /// Given as the address to resume at, in place of the fake's own `/resume`.
    pub resume_url: Option<String>,
    /// The path of each connection so far.
    pub paths: Vec<String>,
    /// How often a bot has closed its connection in the way that ends a session.
    pub log_offs: usize,
    intents: u64,
    sequence: u64,
    replayable: VecDeque<(u64, Message)>,
    socket: Option<UnboundedSender<Option<Message>>>,
}

impl Gateway {
    pub fn logins(&self) -> usize {
        self.identifies + self.resumes
    }

    /// Ends the connection without a close frame. Events wait for a resume.
    pub fn drop_socket(&mut self) {
        if let Some(socket) = self.socket.take() {
            _ = socket.send(None);
        }
    }

    /// Sends a close frame. Events wait for a resume.
    pub fn close(&mut self, code: Option<u16>) {
        self.send(closing(code));
        self.socket = None;
    }

    pub fn ask_to_reconnect(&mut self) {
        self.send(frame(&json!({"op": 7, "d": null})));
        self.socket = None;
    }

    pub fn invalidate_session(&mut self) {
        self.send(frame(&json!({"op": 9, "d": false})));
    }

    /// The answer to `GET /gateway/bot`.
    pub(super) fn directions(&self, address: SocketAddr) -> Value {
        let (remaining, reset_after) = self.budget.unwrap_or((1000, 86_400_000));
        json!({
            "url": format!("ws://{address}/gateway"), "shards": 1,
            "session_start_limit": {"total": 1000, "remaining": remaining, "reset_after": reset_after, "max_concurrency": 1},
        })
    }

    pub(super) fn has_content_intent(&self) -> bool {
        self.intents & MESSAGE_CONTENT != 0
    }

    pub(super) fn dispatch(&mut self, kind: &str, data: &Value) {
        let mut data = data.clone();
        if let Some(garble) = self.garbles {
            garble(&mut data);
        }
        for _ in 0..=u8::from(std::mem::take(&mut self.repeats_next)) {
            self.sequence += 1;
            let event = Message::text(format!(r#"{{"op":0,"t":"{kind}","s":{},"d":{data}}}"#, self.sequence));
            if self.replayable.len() == REPLAYABLE_EVENTS {
                self.replayable.pop_front();
            }
            self.replayable.push_back((self.sequence, event.clone()));
            self.send(event);
        }
    }

    fn send(&self, message: Message) {
        // With no bot listening an event is lost, as on Discord.
        _ = self.socket.as_ref().map(|socket| socket.send(Some(message)));
    }
}

fn frame(value: &Value) -> Message {
    Message::text(value.to_string())
}

fn closing(code: Option<u16>) -> Message {
    Message::Close(code.map(|code| CloseFrame {
        code,
        reason: "".into(),
    }))
}

/// Counts one off, if any is left.
fn take_one(left: &mut usize) -> bool {
    left.checked_sub(1).map(|fewer| *left = fewer).is_some()
}

pub(super) async fn accept(State(shared): State<Arc<Shared<World>>>, uri: Uri, upgrade: WebSocketUpgrade) -> Response {
    if shared.change(|world| world.faults.turns_away()) {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let is_silent = shared.change(|world| {
        world.gateway.paths.push(uri.path().to_owned());
        take_one(&mut world.gateway.silent_connections)
    });
    if is_silent {
        return upgrade.on_upgrade(|mut socket| async move { while let Some(Ok(_)) = socket.recv().await {} });
    }
    upgrade.on_upgrade(|socket| converse(shared, socket))
}

async fn converse(shared: Arc<Shared<World>>, mut socket: WebSocket) {
    let (outbox, mut outgoing) = unbounded_channel();
    let interval = shared.change(|world| {
        world.gateway.ignores_heartbeats = false;
        world.gateway.heartbeat_millis.take().unwrap_or(41_250)
    });
    _ = outbox.send(Some(frame(&json!({"op": 10, "d": {"heartbeat_interval": interval}}))));
    loop {
        tokio::select! {
            message = outgoing.recv() => {
                let Some(message) = message.flatten() else { return };
                if socket.send(message).await.is_err() {
                    return;
                }
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => {
                    let request = serde_json::from_str(&text).unwrap();
                    if let Some(answer) = shared.change(|world| receive(world, shared.address, &request, &outbox)) {
                        _ = outbox.send(Some(answer));
                    }
                }
                Some(Ok(Message::Close(Some(CloseFrame { code: 1000, .. })))) => {
                    shared.change(|world| world.gateway.log_offs += 1);
                }
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

fn receive(
    world: &mut World,
    address: SocketAddr,
    request: &Value,
    outbox: &UnboundedSender<Option<Message>>,
) -> Option<Message> {
    let (gateway, data) = (&mut world.gateway, &request["d"]);
    let close = |code| Some(closing(Some(code)));
    match request["op"].as_u64()? {
        1 if !gateway.ignores_heartbeats => return Some(frame(&json!({"op": 11}))),
        2 | 6 if data["token"].as_str()?.trim_start_matches("Bot ") != TOKEN => return close(4004),
        2 | 6 if take_one(&mut gateway.ignored_logins) => {}
        2 => {
            gateway.identifies += 1;
            gateway.intents = data["intents"].as_u64()?;
            let lacks_intent = gateway.has_content_intent() && !world.has_content_intent;
            if let Some(code) = gateway.refuses_with.or(lacks_intent.then_some(4014)) {
                return close(code);
            }
            gateway.socket = Some(outbox.clone());
            gateway.sequence = 0;
            gateway.replayable.clear();
            let resume_url = gateway.resume_url.clone().unwrap_or(format!("ws://{address}/resume"));
            gateway.dispatch("READY", &wire::ready(&resume_url));
            if gateway.invalidates_all {
                gateway.invalidate_session();
            }
        }
        6 => {
            gateway.resumes += 1;
            gateway.socket = Some(outbox.clone());
            let seen = data["seq"].as_u64()?;
            for (_, missed) in gateway.replayable.iter().filter(|(sequence, _)| *sequence > seen) {
                gateway.send(missed.clone());
            }
            gateway.dispatch("RESUMED", &json!({}));
        }
        _ => {}
    }
    None
}
