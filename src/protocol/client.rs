//! A Gateway client for any number of requests at once. It does not reconnect: its owner opens another.

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use super::frames::{Event, Failure, Frame, Request, Response};
use super::handshake::{CHALLENGE, CONNECT, Challenge, Connect, Hello};
use crate::model::new_id;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// Servers send a `tick` every 30 s, and missing two means that the link is dead.
const LONGEST_SILENCE: Duration = Duration::from_secs(65);
/// OpenClaw's `maxBufferedBytes`. A whole-board result comes as one frame.
const LARGEST_FRAME: usize = 50 << 20;
const WAITING_REQUESTS: usize = 64;
const WAITING_EVENTS: usize = 256;
/// A long request is answered twice: when it is accepted, and when it ends.
const RESPONSES_PER_REQUEST: usize = 2;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ClientError {
    /// No connection was made, so no request was sent.
    #[error("cannot connect: {0}")]
    Unreachable(String),
    /// The connection ended. A request under way may or may not have been carried out.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The server answered, with an error.
    #[error(transparent)]
    Refused(#[from] Failure),
    #[error("not the Gateway protocol: {0}")]
    Garbled(String),
}

/// A socket on which the server has sent its challenge, and waits for `connect`.
pub struct Opening {
    socket: Socket,
    challenge: Challenge,
}

/// The connection closes when the last clone and the last `Responses` are dropped.
#[derive(Clone)]
pub struct Client {
    requests: mpsc::Sender<QueuedRequest>,
}

/// The server's events; it ends with the connection. Events are dropped while it is full, or once it is dropped.
pub type Events = mpsc::Receiver<Event>;

/// The answers to one request.
pub struct Responses {
    answers: mpsc::Receiver<Result<Value, ClientError>>,
    _connection: Client,
}

type Answers = mpsc::Sender<Result<Value, ClientError>>;

struct QueuedRequest {
    id: String,
    frame: Message,
    answers: Answers,
}

impl Opening {
    pub async fn open(url: &str) -> Result<Self, ClientError> {
        let unreachable = |cause: &dyn Display| ClientError::Unreachable(cause.to_string());
        let config = WebSocketConfig::default().max_frame_size(Some(LARGEST_FRAME));
        let connecting = timeout(HANDSHAKE_TIMEOUT, connect_async_with_config(url, Some(config), true));
        let (mut socket, _) = match connecting.await.map_err(|_| unreachable(&"timed out"))? {
            Ok(connected) => connected,
            Err(tungstenite::Error::Io(cause)) => return Err(unreachable(&cause)),
            Err(cause @ (tungstenite::Error::Url(_) | tungstenite::Error::HttpFormat(_))) => {
                return Err(unreachable(&cause));
            }
            Err(cause) => return Err(garbled(cause)),
        };
        match next_frame(&mut socket, Instant::now() + HANDSHAKE_TIMEOUT).await? {
            Frame::Event(Event { event, payload, .. }) if event == CHALLENGE => Ok(Self {
                socket,
                challenge: Challenge::deserialize(payload).map_err(garbled)?,
            }),
            _ => Err(garbled("the server did not start with a challenge")),
        }
    }

    /// What a device signs.
    pub fn challenge(&self) -> &Challenge {
        &self.challenge
    }

    pub async fn connect(mut self, connect: &Connect) -> Result<(Client, Hello, Events), ClientError> {
        self.socket
            .send(request(CONNECT.into(), CONNECT, connect)?)
            .await
            .map_err(lost)?;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let hello = loop {
            if let Frame::Response(response) = next_frame(&mut self.socket, deadline).await? {
                break response.into_result()?;
            }
        };
        let hello = Hello {
            scopes: Vec::deserialize(&hello["auth"]["scopes"]).unwrap_or_default(),
            boot_id: hello["server"]["bootId"].as_str().map(Into::into),
        };
        let (requests, outgoing) = mpsc::channel(WAITING_REQUESTS);
        let (events, incoming) = mpsc::channel(WAITING_EVENTS);
        tokio::spawn(drive(self.socket, outgoing, events));
        Ok((Client { requests }, hello, incoming))
    }
}

impl Client {
    /// Waits for the first answer as long as the link lives.
    pub async fn call(&self, method: &str, params: &(impl Serialize + Sync)) -> Result<Value, ClientError> {
        self.request(method, params).await?.next().await
    }

    /// For a method that answers twice.
    pub async fn request(&self, method: &str, params: &(impl Serialize + Sync)) -> Result<Responses, ClientError> {
        let id = new_id();
        let (answers, received) = mpsc::channel(RESPONSES_PER_REQUEST);
        let outgoing = QueuedRequest {
            frame: request(id.clone(), method, params)?,
            id,
            answers,
        };
        self.requests
            .send(outgoing)
            .await
            .map_err(|_| lost("it had already closed"))?;
        Ok(Responses {
            answers: received,
            _connection: self.clone(),
        })
    }

    pub fn is_closed(&self) -> bool {
        self.requests.is_closed()
    }

    pub async fn closed(&self) {
        self.requests.closed().await;
    }
}

impl Responses {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Value, ClientError> {
        self.answers.recv().await.unwrap_or_else(|| Err(lost("it closed")))
    }
}

/// Reads all the time, since pings must be answered and events come unasked.
async fn drive(mut socket: Socket, mut requests: mpsc::Receiver<QueuedRequest>, events: mpsc::Sender<Event>) {
    let mut waiting: HashMap<String, Answers> = HashMap::new();
    let mut deadline = Instant::now() + LONGEST_SILENCE;
    let cause = loop {
        tokio::select! {
            outgoing = requests.recv() => {
                let Some(QueuedRequest { id, frame, answers }) = outgoing else {
                    // The connection is ending anyway, so a failure to send the close frame is ignored.
                    let _ = timeout(HANDSHAKE_TIMEOUT, socket.close(None)).await;
                    return;
                };
                waiting.retain(|_, answers| !answers.is_closed());
                waiting.insert(id, answers);
                match timeout(LONGEST_SILENCE, socket.send(frame)).await {
                    Ok(Ok(())) => {}
                    Ok(Err(cause)) => break lost(cause),
                    Err(_) => break lost("the server stopped reading"),
                }
            }
            frame = next_frame(&mut socket, deadline) => {
                deadline = Instant::now() + LONGEST_SILENCE;
                match frame {
                    Ok(Frame::Response(response)) => deliver(&waiting, response),
                    Ok(Frame::Event(event)) => drop(events.try_send(event)),
                    Ok(Frame::Request(_)) => {}
                    Err(cause) => break cause,
                }
            }
        }
    };
    requests.close();
    for answers in waiting.values() {
        // A caller that has gone, or has both its answers, need not be told.
        let _ = answers.try_send(Err(cause.clone()));
    }
}

fn deliver(waiting: &HashMap<String, Answers>, response: Response) {
    if let Some(answers) = waiting.get(&response.id) {
        // A caller may have stopped listening after the first answer.
        let _ = answers.try_send(response.into_result().map_err(Into::into));
    }
}

async fn next_frame(socket: &mut Socket, deadline: Instant) -> Result<Frame, ClientError> {
    loop {
        let message = timeout_at(deadline, socket.next())
            .await
            .map_err(|_| lost("the server went silent"))?;
        match message.transpose().map_err(lost)? {
            Some(Message::Text(text)) => return serde_json::from_str(&text).map_err(garbled),
            Some(Message::Close(Some(close))) => return Err(lost(format!("closed with {close}"))),
            Some(Message::Close(None)) | None => return Err(lost("the server closed it")),
            Some(_) => {}
        }
    }
}

fn request(id: String, method: &str, params: &impl Serialize) -> Result<Message, ClientError> {
    let frame = Frame::Request(Request {
        id,
        method: method.to_owned(),
        params,
    });
    serde_json::to_string(&frame).map(Message::text).map_err(garbled)
}

fn lost(cause: impl Display) -> ClientError {
    ClientError::Lost(cause.to_string())
}

fn garbled(cause: impl Display) -> ClientError {
    ClientError::Garbled(cause.to_string())
}
