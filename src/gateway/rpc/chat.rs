//! `chat.send`: a `/workboard` message, through the same grammar and gate as any chat, under the client's scopes.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::auth::{Client, Sender};
use crate::commands;
use crate::gateway::shared::Shared;
use crate::model::{Error, Name, Result, input, new_id};

pub(crate) const METHOD: &str = "chat.send";
pub(crate) const EVENT: &str = "chat";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendParams {
    message: String,
    #[serde(default, deserialize_with = "input::text")]
    session_key: Option<Name>,
    #[serde(default, deserialize_with = "input::text")]
    idempotency_key: Option<Name>,
}

pub(crate) struct ChatMessage {
    text: String,
    session_key: Option<Name>,
    run_id: String,
}

impl ChatMessage {
    pub(crate) fn read(params: &Value) -> Result<Self> {
        let SendParams {
            message,
            session_key,
            idempotency_key,
        } = input::params(params)?;
        if !commands::addressed(&message) {
            return Err(Error::invalid(
                "message: no model answers here, so it must start with /workboard",
            ));
        }
        Ok(Self {
            text: message,
            session_key,
            run_id: idempotency_key.map_or_else(new_id, String::from),
        })
    }

    /// The payload of the response. The reply follows as an event.
    pub(crate) fn receipt(&self) -> Value {
        json!({ "runId": self.run_id, "status": "started" })
    }

    /// The payload of that event.
    pub(crate) async fn answer(self, shared: Arc<Shared>, client: Client) -> Value {
        let answer = shared
            .recent_messages
            .answer_to((&client.name, client.access(), &self.run_id, &self.text));
        let sender = Sender::Client(client);
        let respond = async { shared.services.commands.respond(&sender, &self.text).await.to_string() };
        let text = answer.get_or_init(|| respond).await;
        json!({
            "runId": self.run_id,
            "sessionKey": self.session_key,
            "state": "final",
            "message": { "role": "assistant", "content": [{ "type": "text", "text": text }] },
        })
    }
}
