//! A language model on loopback that follows a script, behind Anthropic's API and both of OpenAI's.
//!
//! The tool results in a request say how far the script has got.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Debug)]
pub enum Turn {
    /// Runs a command with the agent's own shell tool.
    Shell(String),
    /// Calls `workboard_complete` with this summary.
    Complete(String),
    /// Calls `workboard_block` with this question.
    Ask(String),
    /// Answers as the provider does when the account has no money left.
    NoCredit,
}

pub struct Model {
    pub url: String,
    script: Script,
    trouble: Troubles,
    _server: AbortOnDropHandle<()>,
}

type Script = Arc<Mutex<Play>>;

#[derive(Default)]
struct Play {
    turns: Vec<Turn>,
    /// Each request about a card.
    log: Vec<String>,
}

/// Why every request is refused, whatever the script says.
#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    /// A subscription is used up until this time, in Unix seconds.
    UsageLimit(i64),
    Status(u16),
}

type Troubles = Arc<Mutex<Option<Trouble>>>;

/// Each provider ignores the other's headers.
async fn refuse(State(trouble): State<Troubles>, request: Request, next: Next) -> Response {
    let trouble = *trouble.lock();
    let (status, reset) = match trouble {
        Some(Trouble::UsageLimit(reset)) if workboard::model::now() < reset * 1000 => (429, Some(reset)),
        Some(Trouble::Status(status)) => (status, None),
        _ => return next.run(request).await,
    };
    let kind = match (reset, request.uri().path()) {
        (None, _) => "api_error",
        (_, "/v1/messages") => "rate_limit_error",
        _ => "usage_limit_reached",
    };
    // A client that is still sending would see a broken connection and not the refusal.
    let _ = axum::body::to_bytes(request.into_body(), usize::MAX).await;
    let body = json!({ "type": "error", "error": { "type": kind, "message": "Not now", "resets_at": reset } });
    let headers = reset.map(|reset| {
        [
            ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
            ("anthropic-ratelimit-unified-reset", reset.to_string()),
            ("anthropic-ratelimit-unified-representative-claim", "five_hour".into()),
            ("x-codex-primary-used-percent", "100".into()),
            ("x-codex-primary-window-minutes", "300".into()),
            ("x-codex-primary-reset-at", reset.to_string()),
            ("x-codex-rate-limit-reached-type", "rate_limit_reached".into()),
        ]
    });
    (StatusCode::from_u16(status).unwrap(), headers, Json(body)).into_response()
}

impl Model {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, script) = (format!("http://{}", listener.local_addr().unwrap()), Script::default());
        let trouble = Troubles::default();
        let routes = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/responses", post(responses))
            .route("/v1/chat/completions", post(completions))
            .route_layer(from_fn_with_state(Arc::clone(&trouble), refuse))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&script));
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self {
            url,
            script,
            trouble,
            _server: AbortOnDropHandle::new(server),
        }
    }

    pub fn suffer(&self, trouble: Option<Trouble>) {
        *self.trouble.lock() = trouble;
    }

    /// Every attempt at a card takes these turns, and then ends with a line of text.
    pub fn follow(&self, turns: impl Into<Vec<Turn>>) {
        self.script.lock().turns = turns.into();
    }

    /// The latest request about a card, which holds all that the model knows.
    pub fn last_request(&self) -> String {
        self.script.lock().log.last().cloned().unwrap()
    }
}

/// The turn that is due, its call's id, and the card. Requests on the side, such as for a title, offer no shell.
fn next(script: &Script, request: &Value, shell_tool: &str) -> Option<(Turn, String, String)> {
    let all = request.to_string();
    let card = all
        .split_once("Card id: ")
        .filter(|_| all.contains(shell_tool))?
        .1
        .get(..36)?;
    // Only letters and digits, so that a client that tidies the ids of calls leaves them as they are.
    let (mut play, attempt) = (script.lock(), all.matches("is yours again").count());
    play.log.push(all.clone());
    let turns = play.turns.clone().into_iter().enumerate();
    let mut turns = turns.map(|(index, turn)| (turn, format!("scriptedturn{attempt}x{index}x"), card.to_owned()));
    turns.find(|(_, id, _)| !all.contains(id))
}

async fn messages(State(script): State<Script>, Json(request): Json<Value>) -> Response {
    let call = |id, name, input: Value| {
        let block = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
        (
            block,
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        )
    };
    let (block, delta, reason) = match next(&script, &request, r#""name":"Bash""#) {
        Some((Turn::Shell(command), id, _)) => call(id, "Bash", json!({ "command": command })),
        Some((Turn::Complete(summary), id, card)) => call(
            id,
            "mcp__workboard__workboard_complete",
            json!({ "id": card, "summary": summary }),
        ),
        Some((Turn::Ask(reason), id, card)) => call(
            id,
            "mcp__workboard__workboard_block",
            json!({ "id": card, "reason": reason }),
        ),
        Some((Turn::NoCredit, ..)) => {
            let error = json!({ "type": "invalid_request_error", "message": "Your credit balance is too low" });
            return (
                StatusCode::BAD_REQUEST,
                Json(json!({ "type": "error", "error": error })),
            )
                .into_response();
        }
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "That is all." }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 500, "output_tokens": 20 });
    let id = workboard::model::new_id();
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage });
    events(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}

async fn responses(State(script): State<Script>, Json(request): Json<Value>) -> Response {
    // Codex's default model reaches every tool from JavaScript that it hands to one tool, `exec`.
    let call = |id, tool, arguments: Value| {
        let input = format!("text(await tools.{tool}({arguments}));");
        json!({ "type": "custom_tool_call", "call_id": id, "namespace": namespace_of_exec(&request), "name": "exec", "input": input })
    };
    let item = match next(&script, &request, r#""name":"exec""#) {
        Some((Turn::Shell(command), id, _)) => {
            call(id, "exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 }))
        }
        Some((Turn::Complete(summary), id, card)) => call(
            id,
            "mcp__workboard__workboard_complete",
            json!({ "id": card, "summary": summary }),
        ),
        Some((Turn::Ask(reason), id, card)) => call(
            id,
            "mcp__workboard__workboard_block",
            json!({ "id": card, "reason": reason }),
        ),
        Some((Turn::NoCredit, ..)) => {
            let error = json!({ "type": "insufficient_quota", "code": "insufficient_quota", "message": "No credit" });
            return (StatusCode::TOO_MANY_REQUESTS, Json(json!({ "error": error }))).into_response();
        }
        None => {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "That is all." }] })
        }
    };
    let usage = json!({ "input_tokens": 500, "output_tokens": 20, "total_tokens": 520 });
    let id = workboard::model::new_id();
    events(&[
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ])
}

/// For OpenClaw, whose workers must pass their key. A retry shares its session with earlier keys, so the last counts.
async fn completions(State(script): State<Script>, Json(request): Json<Value>) -> Response {
    let call = |id, name, arguments: Value| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        (
            json!({ "tool_calls": [{ "index": 0, "id": id, "type": "function", "function": function }] }),
            "tool_calls",
        )
    };
    let (delta, reason) = match next(&script, &request, r#""name":"exec""#) {
        Some((Turn::Shell(command), id, _)) => call(id, "exec", json!({ "command": command, "yieldMs": 120_000 })),
        Some((Turn::Complete(summary), id, card)) => {
            let said = request["messages"].to_string();
            let key = said
                .rsplit("Claim key ")
                .next()
                .and_then(|rest| rest.split('\\').next());
            let arguments = json!({ "id": card, "token": key, "summary": summary });
            call(
                id,
                "tool_call",
                json!({ "id": "workboard__workboard_complete", "args": arguments }),
            )
        }
        Some((Turn::Ask(_), ..)) => return StatusCode::NOT_IMPLEMENTED.into_response(),
        Some((Turn::NoCredit, ..)) => {
            let error = json!({ "type": "insufficient_quota", "message": "Your credit balance is too low" });
            return (StatusCode::PAYMENT_REQUIRED, Json(json!({ "error": error }))).into_response();
        }
        None => (json!({ "content": "That is all." }), "stop"),
    };
    let chunk = json!({
        "id": workboard::model::new_id(),
        "object": "chat.completion.chunk",
        "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }],
        "usage": { "prompt_tokens": 500, "completion_tokens": 20, "total_tokens": 520 },
    });
    (
        [(header::CONTENT_TYPE, "text/event-stream")],
        format!("data: {chunk}\n\ndata: [DONE]\n\n"),
    )
        .into_response()
}

fn namespace_of_exec(value: &Value) -> Option<&str> {
    match value {
        Value::Array(items) => items.iter().find_map(namespace_of_exec),
        Value::Object(_) if value["type"] == "namespace" => value["name"]
            .as_str()
            .filter(|_| value["tools"].to_string().contains(r#""name":"exec""#)),
        Value::Object(fields) => fields.values().find_map(namespace_of_exec),
        _ => None,
    }
}

fn events(events: &[Value]) -> Response {
    let lines = events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    ([(header::CONTENT_TYPE, "text/event-stream")], lines.collect::<String>()).into_response()
}
