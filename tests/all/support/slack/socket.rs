//! Socket Mode: tickets, envelopes and their acknowledgements.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::Uri;
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::world::{TICKET, World};
use crate::support::chat::Shared;
use crate::support::chat::rules::text;

const ACKNOWLEDGEMENT_WINDOW: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Sockets {
    /// How many have said hello so far.
    pub opened: usize,
    /// The most that were ever open together.
    pub most_at_once: usize,
    /// The last envelope, for a test to send again.
    pub last: Value,
    tickets: HashSet<String>,
    issued: usize,
    /// By their number. Sending `None` makes one fall silent.
    open: BTreeMap<usize, UnboundedSender<Option<Value>>>,
    /// Each with when it was last sent.
    unacknowledged: Vec<(Value, Instant)>,
}

impl Sockets {
    pub fn open_now(&self) -> usize {
        self.open.len()
    }

    /// Tells the newest socket that it is to be replaced, or why it ends.
    pub fn disconnect(&mut self, reason: &str) {
        self.write(Some(json!({"type": "disconnect", "reason": reason})));
    }

    /// The newest socket stays open, but nothing passes over it any more.
    pub fn fall_silent(&mut self) {
        self.write(None);
        self.open.pop_last();
    }

    pub fn send(&mut self, kind: &str, payload: Value) {
        self.issued += 1;
        let id = format!("envelope-{}", self.issued);
        self.last = json!({"envelope_id": id, "type": kind, "payload": payload});
        self.unacknowledged.push((self.last.clone(), Instant::now()));
        self.write(Some(self.last.clone()));
    }

    pub(super) fn is_all_acknowledged(&self) -> bool {
        self.unacknowledged.is_empty()
    }

    pub(super) fn new_ticket(&mut self) -> String {
        self.issued += 1;
        let ticket = format!("{TICKET}{}", self.issued);
        self.tickets.insert(ticket.clone());
        ticket
    }

    fn write(&self, frame: Option<Value>) {
        // With no socket open, only an event is sent again.
        _ = self.open.last_key_value().map(|(_, socket)| socket.send(frame));
    }

    fn greet(&mut self, socket: UnboundedSender<Option<Value>>) -> usize {
        self.opened += 1;
        self.open.insert(self.opened, socket);
        self.most_at_once = self.most_at_once.max(self.open.len());
        self.write(Some(json!({"type": "hello", "num_connections": self.open.len()})));
        if self.open.len() == 1 {
            for (envelope, _) in std::mem::take(&mut self.unacknowledged) {
                if envelope["type"] == "events_api" {
                    self.send("events_api", envelope["payload"].clone());
                }
            }
        }
        self.opened
    }
}

pub(super) async fn accept(State(shared): State<Arc<Shared<World>>>, uri: Uri, upgrade: WebSocketUpgrade) -> Response {
    shared.change(|world| {
        let ticket = uri.query().and_then(|query| query.strip_prefix("ticket="));
        if !world.sockets.tickets.remove(ticket.unwrap_or_default()) {
            world
                .traffic
                .broken_rules
                .push("a socket without a fresh ticket".to_owned());
        }
    });
    upgrade.on_upgrade(|socket| converse(shared, socket))
}

async fn converse(shared: Arc<Shared<World>>, mut socket: WebSocket) {
    let (outbox, mut outgoing) = unbounded_channel();
    let number = shared.change(|world| world.sockets.greet(outbox));
    loop {
        tokio::select! {
            frame = outgoing.recv() => match frame.flatten() {
                // A failure shows at the next read.
                Some(frame) => _ = socket.send(Message::text(frame.to_string())).await,
                // A socket that is not read answers no ping.
                None => std::future::pending().await,
            },
            frame = socket.recv() => match frame {
                Some(Ok(Message::Text(frame))) => shared.change(|world| acknowledge(world, &frame)),
                Some(Ok(Message::Close(_)) | Err(_)) | None => break,
                Some(Ok(_)) => {}
            },
        }
    }
    shared.change(|world| world.sockets.open.remove(&number));
}

fn acknowledge(world: &mut World, frame: &str) {
    let id = serde_json::from_str::<Value>(frame).unwrap()["envelope_id"].take();
    let waiting = &mut world.sockets.unacknowledged;
    if let Some((_, sent)) = waiting
        .extract_if(.., |(envelope, _)| envelope["envelope_id"] == id)
        .next()
        && sent.elapsed() > ACKNOWLEDGEMENT_WINDOW
    {
        world
            .traffic
            .broken_rules
            .push(format!("{} was acknowledged late", text(&id)));
    }
}
