//! One WebSocket to Discord's gateway: its frames, its heartbeats, and a limit on every wait.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::constants::{GATEWAY_VERSION, Opcode};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use url::Url;

/// How long Discord gets to greet us, to take a frame, or to answer one.
pub(super) const ANSWER_LIMIT: Duration = Duration::from_secs(10);
/// Discord allows 120 frames a minute.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Why a socket is of no more use. Nothing here quotes a frame, since frames hold tokens.
#[derive(Debug, thiserror::Error)]
pub(super) enum Lost {
    #[error("Discord closed the connection with code {0}")]
    Closed(u16),
    #[error("Discord closed the connection")]
    Ended,
    #[error("Discord asked for a new connection")]
    Reconnect,
    #[error("Discord invalidated the session")]
    Invalidated,
    #[error("Discord did not answer {0} in time")]
    Unanswered(&'static str),
    #[error("Discord's gateway sent something that is not its protocol")]
    Garbled,
    #[error("the connection to Discord failed: {0}")]
    Failed(#[from] tungstenite::Error),
}

#[derive(Deserialize)]
struct Frame {
    op: Opcode,
    #[serde(rename = "s")]
    sequence: Option<u64>,
    #[serde(rename = "t")]
    kind: Option<String>,
    #[serde(rename = "d", default)]
    data: Value,
}

/// An event, not yet read.
pub(super) struct Dispatch {
    pub kind: String,
    pub data: Value,
}

pub(super) struct Socket {
    stream: Stream,
    /// The number of the last event received.
    pub sequence: Option<u64>,
    interval: Duration,
    next_heartbeat: Instant,
    /// Set while a heartbeat is unanswered.
    acknowledge_by: Option<Instant>,
}

impl Socket {
    /// Connects, and waits for Discord's greeting.
    pub(super) async fn open(mut url: Url, sequence: Option<u64>) -> Result<Self, Lost> {
        url.set_query(Some(&format!("v={GATEWAY_VERSION}&encoding=json")));
        let greeted = async {
            let (mut stream, _) = connect_async_with_config(url.as_str(), None, true).await?;
            let hello = next_frame(&mut stream).await?;
            let millis = hello.data["heartbeat_interval"].as_u64().ok_or(Lost::Garbled)?;
            let interval = Duration::from_millis(millis).max(SHORTEST_INTERVAL);
            Ok(Self {
                stream,
                sequence,
                interval,
                next_heartbeat: Instant::now() + interval / 2,
                acknowledge_by: None,
            })
        };
        timeout(ANSWER_LIMIT, greeted)
            .await
            .map_err(|_| Lost::Unanswered("a new connection"))?
    }

    pub(super) async fn send(&mut self, op: Opcode, data: Value) -> Result<(), Lost> {
        let frame = Message::text(json!({ "op": op, "d": data }).to_string());
        let sent = timeout(ANSWER_LIMIT, self.stream.send(frame)).await;
        Ok(sent.map_err(|_| Lost::Unanswered("a write"))??)
    }

    /// Keeps the heartbeat going until the next event.
    pub(super) async fn next_event(&mut self) -> Result<Dispatch, Lost> {
        loop {
            if Instant::now() >= self.next_heartbeat {
                self.heartbeat().await?;
            }
            // Frames come first, so that an acknowledgement that we were slow to read still counts.
            let frame = tokio::select! {
                biased;
                frame = next_frame(&mut self.stream) => frame?,
                () = sleep_until(self.acknowledge_by.unwrap_or(self.next_heartbeat)) => match self.acknowledge_by {
                    Some(_) => return Err(Lost::Unanswered("a heartbeat")),
                    None => continue,
                },
            };
            match frame.op {
                Opcode::Dispatch => {
                    self.sequence = frame.sequence.or(self.sequence);
                    return Ok(Dispatch {
                        kind: frame.kind.unwrap_or_default(),
                        data: frame.data,
                    });
                }
                Opcode::Heartbeat => self.heartbeat().await?,
                Opcode::HeartbeatAck => self.acknowledge_by = None,
                // `true` means that the session can be resumed.
                Opcode::InvalidSession if frame.data != true => return Err(Lost::Invalidated),
                Opcode::InvalidSession | Opcode::Reconnect => return Err(Lost::Reconnect),
                _ => {}
            }
        }
    }

    async fn heartbeat(&mut self) -> Result<(), Lost> {
        let now = Instant::now();
        self.next_heartbeat = now + self.interval;
        self.acknowledge_by.get_or_insert(now + self.interval.min(ANSWER_LIMIT));
        self.send(Opcode::Heartbeat, self.sequence.into()).await
    }

    /// Ends the session, so that the bot shows as offline at once. A socket that is only dropped can be resumed.
    pub(super) async fn log_off(mut self) {
        let goodbye = CloseFrame {
            code: CloseCode::Normal,
            reason: "".into(),
        };
        // If this is lost, the session times out.
        _ = self.stream.close(Some(goodbye)).await;
    }
}

async fn next_frame(stream: &mut Stream) -> Result<Frame, Lost> {
    loop {
        match stream.next().await.transpose()? {
            Some(Message::Text(text)) => match serde_json::from_str(&text) {
                Ok(frame) => return Ok(frame),
                // A resume would only bring the same frame again.
                Err(_) => tracing::warn!("Discord sent a frame that this release cannot read"),
            },
            Some(Message::Close(Some(frame))) => return Err(Lost::Closed(frame.code.into())),
            Some(Message::Close(None)) | None => return Err(Lost::Ended),
            Some(_) => {}
        }
    }
}
