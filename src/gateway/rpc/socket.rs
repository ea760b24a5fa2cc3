//! Frames in and out of one WebSocket, within the limits.

use std::borrow::Cow;
use std::error::Error as _;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite;

use super::failures;
use crate::gateway::limits;
use crate::model::{Error, Result};
use crate::protocol::{Event, Failure, Frame, Response};

/// The slowest link that a large result is still sent over.
const SLOWEST_BYTES_PER_SECOND: u64 = 256 << 10;
/// How long a closing socket waits for the client's close frame.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Socket {
    inner: WebSocket,
    events_sent: u64,
}

/// Why a connection ends.
pub(super) enum Ending {
    /// The client left, or stopped reading. Nothing more can be said to it.
    Gone,
    Close(u16, &'static str),
}

pub(super) struct RawRequest {
    pub id: String,
    pub method: String,
    /// Parsed apart from the rest, so that a fault in them can be answered under the request's id.
    pub params: Result<Value>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<Cow<'a, str>>,
    id: String,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// A frame that has an id, but is no request.
pub(super) struct Misfit {
    pub id: String,
    pub failure: Failure,
}

impl Socket {
    pub(super) fn new(inner: WebSocket) -> Self {
        Self { inner, events_sent: 0 }
    }

    /// Safe to cancel.
    pub(super) async fn receive(&mut self, largest: usize) -> Result<Result<RawRequest, Misfit>, Ending> {
        const TOO_LARGE: Ending = Ending::Close(close_code::SIZE, "the frame is too large");
        loop {
            return match self.inner.recv().await.ok_or(Ending::Gone)? {
                Ok(Message::Text(text)) if text.len() > largest => Err(TOO_LARGE),
                Ok(Message::Text(text)) => parse(&text),
                Ok(Message::Binary(_)) => Err(Ending::Close(close_code::UNSUPPORTED, "frames must be text")),
                // The library answers pings and close frames itself while it reads.
                Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_)) => continue,
                Err(error) => Err(match error.source().and_then(|cause| cause.downcast_ref()) {
                    Some(tungstenite::Error::Capacity(_)) => TOO_LARGE,
                    _ => Ending::Gone,
                }),
            };
        }
    }

    pub(super) async fn respond(&mut self, id: String, outcome: Result<impl Serialize, Failure>) -> Result<(), Ending> {
        let response = match outcome {
            Ok(payload) => Response::success(id, payload),
            Err(failure) => Response::failure(id, failure),
        };
        self.send(Frame::Response(response)).await
    }

    pub(super) async fn refuse(&mut self, id: String, failure: Failure) -> Result<(), Ending> {
        self.respond(id, Err::<(), _>(failure)).await
    }

    pub(super) async fn announce(&mut self, event: &str, payload: impl Serialize) -> Result<(), Ending> {
        self.events_sent += 1;
        self.send(Frame::Event(Event {
            event: event.into(),
            payload,
            seq: Some(self.events_sent),
        }))
        .await
    }

    /// Nothing is queued: a client that does not take a frame in time is dropped.
    pub(super) async fn send(&mut self, frame: Frame<impl Serialize>) -> Result<(), Ending> {
        let text = serde_json::to_string(&frame).map_err(|_| Ending::Close(close_code::ERROR, "internal error"))?;
        drop(frame);
        let patience = limits::STALL + Duration::from_secs(text.len() as u64 / SLOWEST_BYTES_PER_SECOND);
        timeout(patience, self.inner.send(Message::text(text)))
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or(Ending::Gone)
    }

    pub(super) async fn end(mut self, ending: Ending) {
        let Ending::Close(code, reason) = ending else { return };
        let goodbye = async {
            // Closing with input unread resets the connection, which can take our last frames with it.
            if self
                .inner
                .send(Message::Close(Some(CloseFrame {
                    code,
                    reason: reason.into(),
                })))
                .await
                .is_ok()
            {
                while let Some(Ok(_)) = self.inner.recv().await {}
            }
        };
        // The connection is over whether or not the client heard why.
        let _ = timeout(LINGER, goodbye).await;
    }
}

fn parse(text: &str) -> Result<Result<RawRequest, Misfit>, Ending> {
    let Envelope {
        kind,
        id,
        method,
        params,
    } = serde_json::from_str(text)
        .map_err(|_| Ending::Close(close_code::POLICY, "a frame must be a JSON object with a string id"))?;
    let method = method.and_then(|method| serde_json::from_str(method.get()).ok());
    let (Some("req"), Some(method)) = (kind.as_deref(), method) else {
        return Ok(Err(Misfit {
            id,
            failure: failures::invalid("a request needs \"type\": \"req\" and a method"),
        }));
    };
    if !limits::has_few_values(text.as_bytes()) {
        let refusal = Error::invalid(format!("a request takes at most {} JSON values", limits::VALUES));
        return Ok(Ok(RawRequest {
            id,
            method,
            params: Err(refusal),
        }));
    }
    let params = params.map_or(Ok(Value::Null), |params| serde_json::from_str(params.get()));
    Ok(Ok(RawRequest {
        id,
        method,
        params: params.map_err(|cause| Error::invalid(format!("params: {cause}"))),
    }))
}
