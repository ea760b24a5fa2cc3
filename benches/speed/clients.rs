//! Clients that stop the clock when the answer has arrived, before they parse it.

use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use workboard::protocol::Connect;

use crate::chat::{Chat, Options, typed};
use crate::support::gateway::{Gateway, Tools, secret, tool_call, tool_outcome};

pub trait Caller {
    /// The result of a call that must succeed, and how long it took.
    async fn timed(&mut self, name: &str, params: Value) -> (Value, Duration);
}

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn open(gateway: &Gateway) -> Self {
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let mut socket = Self(
            connect_async_with_config(gateway.socket_url(), Some(unlimited), true)
                .await
                .unwrap()
                .0,
        );
        socket
            .request(
                "connect",
                json!(Connect::operator(Some(&secret("write")), &["operator.write"])),
            )
            .await;
        socket
    }

    /// The response, unparsed.
    pub async fn request(&mut self, method: &str, params: Value) -> (Utf8Bytes, Duration) {
        let frame = json!({ "type": "req", "id": "1", "method": method, "params": params }).to_string();
        let began = Instant::now();
        self.0.send(Message::text(frame)).await.unwrap();
        let response = self.frame_with(r#""type":"res""#).await;
        let time = began.elapsed();
        assert!(head(&response).contains(r#""ok":true"#), "{method}: {response}");
        (response, time)
    }

    async fn frame_with(&mut self, marker: &str) -> Utf8Bytes {
        loop {
            if let Message::Text(text) = self.0.next().await.unwrap().unwrap()
                && head(&text).contains(marker)
            {
                return text;
            }
        }
    }
}

fn head(frame: &str) -> &str {
    &frame[..frame.floor_char_boundary(60)]
}

impl Caller for Socket {
    async fn timed(&mut self, name: &str, params: Value) -> (Value, Duration) {
        let (response, time) = self.request(&format!("workboard.{name}"), params).await;
        (
            serde_json::from_str::<Value>(&response).unwrap()["payload"].take(),
            time,
        )
    }
}

impl Chat for Socket {
    async fn send(&mut self, verb: &str, options: Options<'_>) -> (String, Duration) {
        let (params, began) = (json!({ "message": typed(verb, options) }), Instant::now());
        self.request("chat.send", params).await;
        (self.frame_with(r#""event":"chat""#).await.to_string(), began.elapsed())
    }
}

impl Caller for Tools {
    async fn timed(&mut self, name: &str, params: Value) -> (Value, Duration) {
        let (request, began) = (tool_call(name, params), Instant::now());
        let body = self.post(request).await.unwrap().bytes().await.unwrap();
        let time = began.elapsed();
        (
            tool_outcome(&serde_json::from_slice(&body).unwrap()).unwrap_or_else(|why| panic!("{name}: {why}")),
            time,
        )
    }
}
