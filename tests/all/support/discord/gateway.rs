//! The WebSocket gateway: identify, heartbeats, events and resuming.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::server::Shared;
use super::wire;
use super::world::{TOKEN, World};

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

    pub fn invalidate_session(&mut self) {
        self.send(frame(&json!({"op": 9, "d": false})));
    }

    pub(super) fn has_content_intent(&self) -> bool {
        self.intents & MESSAGE_CONTENT != 0
    }

    pub(super) fn dispatch(&mut self, kind: &str, data: &Value) {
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

pub(super) async fn accept(State(shared): State<Arc<Shared>>, upgrade: WebSocketUpgrade) -> Response {
    if shared.change(|world| world.faults.turns_away()) {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    upgrade.on_upgrade(|socket| converse(shared, socket))
}

async fn converse(shared: Arc<Shared>, mut socket: WebSocket) {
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
                    if let Some(answer) = shared.change(|world| receive(world, &request, &outbox)) {
                        _ = outbox.send(Some(answer));
                    }
                }
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

fn receive(world: &mut World, request: &Value, outbox: &UnboundedSender<Option<Message>>) -> Option<Message> {
    let (gateway, data) = (&mut world.gateway, &request["d"]);
    let close = |code| {
        Some(Message::Close(Some(CloseFrame {
            code,
            reason: "".into(),
        })))
    };
    match request["op"].as_u64()? {
        1 if !gateway.ignores_heartbeats => return Some(frame(&json!({"op": 11}))),
        2 | 6 if data["token"].as_str()?.trim_start_matches("Bot ") != TOKEN => return close(4004),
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
            gateway.dispatch("READY", &wire::ready());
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
