//! The three kinds of text frame. Each is generic over its body, so that a sender can serialise any type straight
//! into it and a receiver can leave it as JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", bound(deserialize = "Body: Deserialize<'de> + Default"))]
pub enum Frame<Body = Value> {
    #[serde(rename = "req")]
    Request(Request<Body>),
    #[serde(rename = "res")]
    Response(Response<Body>),
    #[serde(rename = "event")]
    Event(Event<Body>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request<Params = Value> {
    pub id: String,
    pub method: String,
    #[serde(default)]
    pub params: Params,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response<Payload = Value> {
    pub id: String,
    pub ok: bool,
    pub payload: Option<Payload>,
    pub error: Option<Failure>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event<Payload = Value> {
    pub event: String,
    #[serde(default)]
    pub payload: Payload,
    /// Counts up on each connection. The challenge has none.
    pub seq: Option<u64>,
}

/// The `error` of a response.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, thiserror::Error)]
#[serde(default, rename_all = "camelCase")]
#[error("{message}")]
pub struct Failure {
    pub code: String,
    pub message: String,
    pub details: Option<Box<Value>>,
    pub retryable: Option<bool>,
    pub retry_after_ms: Option<u64>,
}

impl<Payload> Response<Payload> {
    pub fn success(id: String, payload: Payload) -> Self {
        Self {
            id,
            ok: true,
            payload: Some(payload),
            error: None,
        }
    }

    pub fn failure(id: String, failure: Failure) -> Self {
        Self {
            id,
            ok: false,
            payload: None,
            error: Some(failure),
        }
    }
}

impl Response {
    pub fn into_result(self) -> Result<Value, Failure> {
        if self.ok {
            Ok(self.payload.unwrap_or_default())
        } else {
            Err(self.error.unwrap_or_default())
        }
    }
}

impl Failure {
    pub const INVALID_REQUEST: &str = "INVALID_REQUEST";
    pub const FORBIDDEN: &str = "FORBIDDEN";
    pub const UNAVAILABLE: &str = "UNAVAILABLE";

    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn with_details(self, details: Value) -> Self {
        Self {
            details: Some(Box::new(details)),
            ..self
        }
    }

    /// A text field of `details`, such as `code` or `requestId`.
    pub fn detail(&self, field: &str) -> Option<&str> {
        self.details.as_ref()?.get(field)?.as_str()
    }
}
