//! One client's connection, from the upgrade until it closes.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::extract::ws::close_code;
use axum::extract::{State, WebSocketUpgrade};
use axum::response::Response;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::{interval_at, timeout};

use super::methods::METHODS;
use super::socket::{Ending, Misfit, RawRequest, Socket};
use super::{chat, events, failures, handshake};
use crate::auth::{Client, Sender};
use crate::gateway::connections::Peer;
use crate::gateway::limits;
use crate::gateway::operations::Json;
use crate::gateway::shared::{Services, Shared};
use crate::metrics;
use crate::model::{Access, CardView, Error, Result, now, shorten};
use crate::protocol::Failure;

/// The library clears this much before every read, and most requests are far smaller.
const READ_BUFFER: usize = 8 << 10;
const RESTARTING: Ending = Ending::Close(close_code::RESTART, "the server is stopping");

pub(crate) async fn upgrade(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<Peer>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade
        .max_message_size(limits::MESSAGE_BYTES)
        .max_frame_size(limits::MESSAGE_BYTES);
    let tasks = shared.tasks.clone();
    upgrade.read_buffer_size(READ_BUFFER).on_upgrade(move |socket| {
        tasks.track_future(async move {
            let mut socket = Socket::new(socket);
            let Err(ending) = converse(&mut socket, &shared, &peer).await;
            socket.end(ending).await;
        })
    })
}

async fn converse(socket: &mut Socket, shared: &Arc<Shared>, peer: &Peer) -> Result<Infallible, Ending> {
    // Subscribe before sending the hello, so that the client misses no change.
    let changes = shared
        .services
        .store
        .changes()
        .map_err(|_| Ending::Close(close_code::ERROR, "no database"))?;
    let client = tokio::select! {
        greeted = timeout(limits::STALL, handshake::greet(socket, shared, peer)) => {
            greeted.unwrap_or(Err(Ending::Close(close_code::POLICY, "connect did not come in time")))?
        }
        () = peer.evicted() => return Err(Ending::Gone),
        () = shared.stop.cancelled() => return Err(RESTARTING),
    };
    let may_read = client.access().is_some();
    let mut session = ClientConnection {
        socket,
        shared,
        client,
        under_way: FuturesUnordered::new(),
    };
    let mut revisions = pin!(events::revisions(changes));
    let mut ticks = interval_at(
        tokio::time::Instant::now() + events::TICK_INTERVAL,
        events::TICK_INTERVAL,
    );
    let mut stopping = pin!(shared.stop.cancelled());
    loop {
        // In this order a write joins the store's queue before the next request is read, so writes keep their order.
        tokio::select! {
            biased;
            Some(finished) = session.under_way.next() => session.deliver(finished).await?,
            () = &mut stopping => return session.stop().await,
            Some(revision) = revisions.next(), if may_read => {
                session.socket.announce(events::CHANGED, json!({ "epoch": shared.boot_id, "revision": revision })).await?;
            }
            _ = ticks.tick() => session.socket.announce(events::TICK, json!({ "ts": now() })).await?,
            received = session.socket.receive(limits::MESSAGE_BYTES), if session.under_way.len() < limits::IN_FLIGHT => {
                match received? {
                    Ok(request) => session.begin(request).await?,
                    Err(Misfit { id, failure }) => session.socket.refuse(id, failure).await?,
                }
            }
        }
    }
}

struct ClientConnection<'a> {
    socket: &'a mut Socket,
    shared: &'a Arc<Shared>,
    client: Client,
    under_way: FuturesUnordered<BoxFuture<'a, Finished>>,
}

enum Finished {
    Call { id: String, outcome: Result<Json> },
    Chat(Value),
}

impl ClientConnection<'_> {
    async fn begin(&mut self, RawRequest { id, method, params }: RawRequest) -> Result<(), Ending> {
        if method == chat::METHOD {
            return self.begin_chat(id, params).await;
        }
        let Some((name, operation)) = METHODS.iter().find(|(name, _)| *name == method) else {
            let failure = self.unknown(&method);
            return self.socket.refuse(id, failure).await;
        };
        let (services, began) = (&self.shared.services, Instant::now());
        let admitted = services
            .gate
            .admit(&Sender::Client(self.client.clone()), operation.access);
        let planned = admitted.and_then(|grant| Ok((grant, operation.plan(&params?)?)));
        let is_write = planned.as_ref().is_ok_and(|(_, job)| !job.is_read());
        let call = async move {
            let outcome = match planned {
                Ok((grant, job)) => job.run(services, &grant).await,
                Err(error) => Err(error),
            };
            metrics::record("rpc", name, metrics::outcome(&outcome), began.elapsed());
            Finished::Call { id, outcome }
        };
        if is_write {
            self.under_way.push(call.boxed());
            return Ok(());
        }
        // A read is sent before the next request is taken, so a client holds at most one whole board in memory.
        let finished = call.await;
        self.deliver(finished).await
    }

    async fn begin_chat(&mut self, id: String, params: Result<Value>) -> Result<(), Ending> {
        if self.client.access().is_none() {
            return self.socket.refuse(id, failures::missing_scope(Access::Read)).await;
        }
        let message = match params.and_then(|params| chat::ChatMessage::read(&params)) {
            Ok(message) => message,
            Err(error) => return self.socket.refuse(id, failures::invalid(error.to_string())).await,
        };
        self.socket.respond(id.clone(), Ok(message.receipt())).await?;
        let answering = self
            .shared
            .tasks
            .spawn(message.answer(Arc::clone(self.shared), self.client.clone()));
        self.under_way.push(Box::pin(answering.map(|answer| match answer {
            Ok(payload) => Finished::Chat(payload),
            Err(panic) => Finished::Call {
                id,
                outcome: Err(Error::internal(panic)),
            },
        })));
        Ok(())
    }

    /// Only an admin learns which methods exist.
    fn unknown(&self, method: &str) -> Failure {
        match self.client.access() {
            Some(Access::Admin) => failures::invalid(format!("unknown method: {}", shorten(method, 120))),
            _ => failures::missing_scope(Access::Admin),
        }
    }

    fn view_of(&self, card: &str) -> Result<CardView> {
        let Services { gate, store, .. } = &self.shared.services;
        let grant = gate.admit(&Sender::Client(self.client.clone()), Access::Read)?;
        store.read(&grant, |tx| tx.view(tx.card(&card.parse()?)?))
    }

    async fn deliver(&mut self, finished: Finished) -> Result<(), Ending> {
        match finished {
            Finished::Call { id, outcome } => {
                let outcome = outcome.map_err(|error| failures::of_error(&error, |card| self.view_of(card).ok()));
                self.socket.respond(id, outcome).await
            }
            Finished::Chat(payload) => self.socket.announce(chat::EVENT, payload).await,
        }
    }

    async fn stop(&mut self) -> Result<Infallible, Ending> {
        while let Some(finished) = self.under_way.next().await {
            self.deliver(finished).await?;
        }
        self.socket
            .announce(events::SHUTDOWN, json!({ "reason": "stopping" }))
            .await?;
        Err(RESTARTING)
    }
}
