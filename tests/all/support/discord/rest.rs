//! The path of a REST request: route, token, limits, faults, then the work.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::faults::{Fault, Operation};
use super::server::Shared;
use super::world::{BOT, Refusal, TOKEN, World};
use super::{rules, wire};

pub(super) struct Request {
    operation: Operation,
    /// The channel or interaction that it is about.
    pub subject: u64,
    pub message: u64,
    pub query: String,
    pub body: Value,
    pub files: Vec<(String, String)>,
}

pub(super) async fn serve(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Some((operation, subject, message)) = route(&method, uri.path()) else {
        shared.change(|world| world.broken_rules.push(format!("no such route: {method} {uri}")));
        return StatusCode::NOT_FOUND.into_response();
    };
    let header = |name| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    };
    let is_bot = header(header::AUTHORIZATION).strip_prefix("Bot ") == Some(TOKEN)
        && header(header::USER_AGENT).starts_with("DiscordBot (");
    if !is_bot && !operation.uses_interaction_token() {
        return refusal(&Refusal::new(401, 0, "401: Unauthorized"));
    }
    let (body, files) = read_body(header(header::CONTENT_TYPE), std::str::from_utf8(&body).unwrap());
    let request = Request {
        operation,
        subject,
        message,
        query: uri.query().unwrap_or_default().to_owned(),
        body,
        files,
    };
    match shared.change(|world| answer(world, &shared, &request)) {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

fn route(method: &Method, path: &str) -> Option<(Operation, u64, u64)> {
    let id = |text: &str| text.parse::<u64>().ok();
    let interaction = |token: &str| id(token.strip_prefix(wire::INTERACTION_TOKEN)?);
    let segments: Vec<_> = path.strip_prefix("/api/v10/")?.split('/').collect();
    Some(match (method.as_str(), &segments[..]) {
        ("GET", ["gateway", "bot"]) => (Operation::GetGateway, 0, 0),
        ("GET", ["oauth2", "applications", "@me"]) => (Operation::GetApplication, 0, 0),
        ("GET", ["users", "@me"]) => (Operation::GetSelf, 0, 0),
        ("POST", ["users", "@me", "channels"]) => (Operation::OpenDm, 0, 0),
        ("GET", ["applications", _, "commands"]) => (Operation::ListCommands, 0, 0),
        ("POST", ["applications", _, "commands"]) => (Operation::SaveCommand, 0, 0),
        ("POST", ["interactions", _, token, "callback"]) => (Operation::Callback, interaction(token)?, 0),
        ("POST", ["webhooks", _, token]) => (Operation::FollowUp, interaction(token)?, 0),
        ("PATCH", ["webhooks", _, token, "messages", "@original"]) => (Operation::EditOriginal, interaction(token)?, 0),
        ("DELETE", ["webhooks", _, token, "messages", "@original"]) => {
            (Operation::DeleteOriginal, interaction(token)?, 0)
        }
        ("GET", ["guilds", _]) => (Operation::GetGuild, 0, 0),
        ("GET", ["guilds", _, "members", user]) => (Operation::GetMember, id(user)?, 0),
        ("GET", ["channels", channel]) => (Operation::GetChannel, id(channel)?, 0),
        ("POST", ["channels", channel, "threads"]) => (Operation::OpenThread, id(channel)?, 0),
        ("GET", ["channels", channel, "messages"]) => (Operation::ListMessages, id(channel)?, 0),
        ("POST", ["channels", channel, "messages"]) => (Operation::Post, id(channel)?, 0),
        ("PATCH", ["channels", channel, "messages", message]) => (Operation::Edit, id(channel)?, id(message)?),
        ("DELETE", ["channels", channel, "messages", message]) => (Operation::Delete, id(channel)?, id(message)?),
        ("PUT", ["channels", channel, "messages", "pins", message]) => (Operation::Pin, id(channel)?, id(message)?),
        _ => return None,
    })
}

/// The JSON of a request, and the name and text of each file sent with it.
fn read_body(content_type: &str, body: &str) -> (Value, Vec<(String, String)>) {
    let Some((_, boundary)) = content_type.split_once("boundary=") else {
        return (serde_json::from_str(body).unwrap_or_default(), Vec::new());
    };
    let (mut json, mut files) = (Value::Null, Vec::new());
    for (head, content) in body
        .split(&format!("\r\n--{boundary}"))
        .filter_map(|part| part.split_once("\r\n\r\n"))
    {
        match head
            .split_once("filename=\"")
            .and_then(|(_, rest)| rest.split('"').next())
        {
            Some(name) => files.push((name.to_owned(), content.to_owned())),
            None => json = serde_json::from_str(content).unwrap(),
        }
    }
    (json, files)
}

/// `None` leaves the bot waiting.
fn answer(world: &mut World, shared: &Shared, request: &Request) -> Option<Response> {
    if world.faults.turns_away() {
        return Some(StatusCode::SERVICE_UNAVAILABLE.into_response());
    }
    let operation = request.operation;
    *world.requests.entry(operation).or_default() += 1;
    let bucket = match world.faults.spend(operation, request.subject) {
        Ok(bucket) => bucket,
        Err(wait) => {
            world
                .broken_rules
                .push(format!("{operation:?} came {wait:?} before its rate limit allowed"));
            return Some(too_many(wait));
        }
    };
    let fault = world.faults.take(operation, request.subject);
    let mut response = match fault {
        Some(Fault::Status(status)) => refusal(&Refusal::new(status, 0, "injected")),
        Some(Fault::RateLimit(wait)) => return Some(too_many(wait)),
        _ => match carry_out(world, shared, request) {
            Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
            Ok(result) => Json(world.faults.garble(result)).into_response(),
            Err(refused) => {
                if refused.is_bots_fault {
                    world.broken_rules.push(format!("{operation:?}: {}", refused.message));
                }
                refusal(&refused)
            }
        },
    };
    if let Some(bucket) = bucket {
        let reset_after = (bucket.resets - Instant::now()).as_secs_f64().to_string();
        response
            .headers_mut()
            .insert("x-ratelimit-remaining", bucket.remaining.into());
        response
            .headers_mut()
            .insert("x-ratelimit-reset-after", reset_after.parse().unwrap());
    }
    match fault {
        Some(Fault::Hang) => None,
        Some(Fault::LoseAnswer) => {
            let broken = futures_util::stream::iter([Err::<Bytes, _>(std::io::Error::other("cut"))]);
            Some(Body::from_stream(broken).into_response())
        }
        _ => Some(response),
    }
}

fn carry_out(world: &mut World, shared: &Shared, request: &Request) -> Result<Value, Refusal> {
    match request.operation {
        Operation::GetGateway => Ok(world.gateway.directions(shared.address)),
        Operation::GetApplication => Ok(wire::application(world)),
        Operation::GetSelf => Ok(wire::user(BOT)),
        Operation::GetGuild => Ok(wire::guild()),
        Operation::GetMember => Ok(wire::member(world, request.subject)),
        Operation::GetChannel => world
            .need(request.subject, 0)
            .map(|()| wire::channel(world, request.subject)),
        Operation::OpenDm => Ok(wire::channel(world, wire::id(&request.body["recipient_id"]) + 1)),
        Operation::ListCommands => Ok(world.commands.clone().into()),
        Operation::SaveCommand => {
            rules::command(&request.body)?;
            let command = wire::saved_command(&request.body);
            world.commands.retain(|known| known["name"] != command["name"]);
            world.commands.push(command.clone());
            Ok(command)
        }
        Operation::Callback => world.acknowledge(request),
        Operation::EditOriginal => world.edit_original(request),
        Operation::DeleteOriginal => world.delete_original(request),
        Operation::FollowUp => world.follow_up(request),
        Operation::ListMessages => world.history(request),
        Operation::Post => world.post(request),
        Operation::Edit => world.edit(request),
        Operation::Delete => world.remove(request),
        Operation::Pin => world.pin(request),
        Operation::OpenThread => world.open_thread(request),
    }
}

fn refusal(refusal: &Refusal) -> Response {
    let status = StatusCode::from_u16(refusal.status).unwrap();
    (status, Json(json!({"code": refusal.code, "message": refusal.message}))).into_response()
}

fn too_many(wait: Duration) -> Response {
    let body = json!({"message": "You are being rate limited.", "retry_after": wait.as_secs_f64(), "global": false});
    (StatusCode::TOO_MANY_REQUESTS, Json(body)).into_response()
}
