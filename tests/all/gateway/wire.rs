//! A WebSocket with no client around it, for frames that a client would not send.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};
use workboard::protocol::Connect;

use crate::support::gateway::{Gateway, secret};
use crate::support::process::PATIENCE;

pub struct Wire(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

pub fn request(method: &str, params: Value) -> String {
    json!({ "type": "req", "id": "1", "method": method, "params": params }).to_string()
}

pub fn connect_request() -> String {
    request(
        "connect",
        json!(Connect::operator(Some(&secret("write")), &["operator.write"])),
    )
}

/// `json` with spaces after it, `bytes` long.
pub fn padded(json: &str, bytes: usize) -> String {
    json.to_owned() + &" ".repeat(bytes - json.len())
}

impl Wire {
    pub async fn open(gateway: &Gateway) -> Self {
        Self(connect_async(gateway.socket_url()).await.unwrap().0)
    }

    pub async fn connected(gateway: &Gateway) -> Self {
        let mut wire = Self::open(gateway).await;
        assert_eq!(wire.exchange(connect_request()).await.unwrap()["ok"], true);
        wire
    }

    pub async fn exchange(&mut self, frame: impl Into<Message>) -> Result<Value, Option<u16>> {
        // The server may close before it has read all of a frame that it refuses.
        let _ = self.0.send(frame.into()).await;
        self.response().await
    }

    /// The next response, or else the code that the connection closed with.
    pub async fn response(&mut self) -> Result<Value, Option<u16>> {
        loop {
            match timeout(PATIENCE, self.0.next()).await.unwrap() {
                Some(Ok(Message::Text(text))) => {
                    let frame: Value = serde_json::from_str(&text).unwrap();
                    if frame["type"] == "res" {
                        return Ok(frame);
                    }
                }
                Some(Ok(Message::Close(close))) => return Err(close.map(|close| close.code.into())),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return Err(None),
            }
        }
    }
}
