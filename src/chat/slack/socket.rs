//! Keeps one [Socket Mode](https://docs.slack.dev/apis/events-api/using-socket-mode) connection open.
//!
//! Slack gives each envelope to any one of an app's sockets, so a second is open only while it replaces the first.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};
use tokio_tungstenite::tungstenite::{Error as SocketError, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::api::{Api, Failure};
use super::wire::{SLACK, text};
use crate::chat::outage::{RECONNECT, record_connected, record_outage};

const ANSWER_LIMIT: Duration = Duration::from_secs(10);
const PING_EVERY: Duration = Duration::from_secs(10);
/// Of the three seconds that Slack allows.
const ACKNOWLEDGE_WITHIN: Duration = Duration::from_secs(2);
/// After a connection has lasted this long, the pause before the next is short again.
const STEADY: Duration = Duration::from_secs(30);

/// Dropping it acknowledges its envelope. Until then, Slack would deliver an event again after a crash.
pub(super) type Receipt = DropGuard;

struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    opened_at: Instant,
    pings: Interval,
    unanswered_pings: u8,
    /// Each gives an envelope's id when it is time to acknowledge it.
    owed: FuturesUnordered<BoxFuture<'static, Value>>,
}

enum Ended {
    /// Slack is about to close it, and it still works until then.
    Expiring,
    Lost(String),
}

/// Hands each envelope to `deliver`, until something happens that the operator must fix.
pub(super) async fn stay_connected(api: &Api, deliver: impl Fn(Value, Receipt)) -> Failure {
    let (mut pauses, mut expiring) = (RECONNECT.backoff(), None::<Socket>);
    loop {
        let mut opening = pin!(Socket::open(api, usize::from(expiring.is_some())));
        let opened = loop {
            let Some(old) = &mut expiring else { break opening.await };
            tokio::select! {
                opened = &mut opening => break opened,
                ended = old.listen(&deliver) => {
                    expiring.take_if(|_| matches!(ended, Ended::Lost(_)));
                }
            }
        };
        if let Some(old) = expiring.take() {
            old.close(&deliver).await;
        }
        match opened {
            Err(failure @ Failure::BadToken(_)) => return failure,
            Err(failure) => record_outage(SLACK, failure.to_string()),
            Ok(mut socket) => {
                record_connected(SLACK);
                let ended = socket.listen(&deliver).await;
                if socket.opened_at.elapsed() > STEADY {
                    pauses.reset();
                }
                match ended {
                    Ended::Lost(reason) => record_outage(SLACK, reason),
                    Ended::Expiring => {
                        expiring = Some(socket);
                        continue;
                    }
                }
            }
        }
        pauses.pause().await;
    }
}

impl Socket {
    /// `replaced` is how many sockets of ours are open already.
    async fn open(api: &Api, replaced: usize) -> Result<Self, Failure> {
        let address = api.socket_address().await?;
        let greeting = async {
            let (mut stream, _) = connect_async_with_config(address.as_str(), None, true)
                .await
                .map_err(describe)?;
            loop {
                if let Message::Text(frame) = stream.next().await.ok_or("it closed at once")?.map_err(describe)? {
                    return Ok::<_, String>((stream, serde_json::from_str::<Value>(&frame).unwrap_or_default()));
                }
            }
        };
        let greeting = timeout(ANSWER_LIMIT, greeting)
            .await
            .unwrap_or_else(|_| Err("it did not say hello".to_owned()));
        let (stream, hello) =
            greeting.map_err(|reason| Failure::Unavailable(format!("the socket failed: {reason}")))?;
        if hello["type"] != "hello" {
            return Err(Failure::Unavailable(explain(text(&hello["reason"]))));
        }
        if hello["num_connections"].as_u64() > Some(1 + replaced as u64) {
            tracing::warn!(
                "the Slack app has another socket open. If that is another program's, it takes some of the bot's messages"
            );
        }
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            stream,
            opened_at: Instant::now(),
            pings,
            unanswered_pings: 0,
            owed: FuturesUnordered::new(),
        })
    }

    async fn listen(&mut self, deliver: &impl Fn(Value, Receipt)) -> Ended {
        loop {
            let sent = tokio::select! {
                biased;
                Some(id) = self.owed.next() => self.send(Message::text(json!({ "envelope_id": id }).to_string())).await,
                frame = self.stream.next() => match self.take(frame, deliver) {
                    Some(ended) => return ended,
                    None => Ok(()),
                },
                _ = self.pings.tick() => {
                    self.unanswered_pings += 1;
                    match self.unanswered_pings {
                        ..=2 => self.send(Message::Ping(Default::default())).await,
                        _ => Err("it went silent".to_owned()),
                    }
                }
            };
            if let Err(reason) = sent {
                return Ended::Lost(format!("the socket to Slack was lost: {reason}"));
            }
        }
    }

    fn take(
        &mut self,
        frame: Option<Result<Message, SocketError>>,
        deliver: &impl Fn(Value, Receipt),
    ) -> Option<Ended> {
        self.unanswered_pings = 0;
        let envelope: Value = match frame {
            Some(Ok(Message::Text(frame))) => serde_json::from_str(&frame).ok()?,
            None | Some(Ok(Message::Close(_))) => return Some(Ended::Lost("Slack closed the socket".to_owned())),
            Some(Err(error)) => {
                return Some(Ended::Lost(format!(
                    "the socket to Slack was lost: {}",
                    describe(error)
                )));
            }
            Some(Ok(_)) => return None,
        };
        if envelope["type"] == "disconnect" {
            return Some(match text(&envelope["reason"]) {
                "warning" | "refresh_requested" => Ended::Expiring,
                other => Ended::Lost(explain(other)),
            });
        }
        let (id, done) = (envelope.get("envelope_id")?.clone(), CancellationToken::new());
        deliver(envelope, done.clone().drop_guard());
        self.owed
            .push(timeout(ACKNOWLEDGE_WITHIN, done.cancelled_owned()).map(|_| id).boxed());
        None
    }

    /// Takes what is still on its way, but does not wait for Slack to agree.
    async fn close(mut self, deliver: &impl Fn(Value, Receipt)) {
        _ = timeout(Duration::from_millis(100), self.listen(deliver)).await;
        _ = timeout(Duration::from_millis(100), self.stream.close(None)).await;
    }

    async fn send(&mut self, frame: Message) -> Result<(), String> {
        timeout(ANSWER_LIMIT, self.stream.send(frame))
            .await
            .map_err(|_| "it took nothing more")?
            .map_err(describe)
    }
}

fn explain(reason: &str) -> String {
    match reason {
        "link_disabled" => {
            "Socket Mode is off. Turn it on in the app's settings at https://api.slack.com/apps".to_owned()
        }
        "too_many_websockets" => {
            "the Slack app has too many sockets open. Stop the other programs that use its token".to_owned()
        }
        other => format!("Slack ended the socket: {other}"),
    }
}

/// Other errors may quote the address, which holds the ticket.
fn describe(error: SocketError) -> String {
    match error {
        SocketError::Io(cause) => cause.to_string(),
        SocketError::Http(response) => format!("it was answered with {}", response.status()),
        SocketError::Tls(_) => "its TLS failed".to_owned(),
        _ => "it broke".to_owned(),
    }
}
