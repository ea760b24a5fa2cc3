//! The path of a REST request: route, token, limits, faults, then the work.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::faults::Operation;
use super::world::{BOT, TOKEN, World};
use super::{rules, wire};
use crate::support::chat::rules::Refusal;
use crate::support::chat::{Fault, Shared, deliver, parts_of};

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
    State(shared): State<Arc<Shared<World>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if let Some(number) = uri.path().strip_prefix("/attachments/") {
        return deliver(shared.change(|world| {
            let leak = headers
                .get(header::AUTHORIZATION)
                .map(|_| "a download with the token".to_owned());
            world.faults.traffic.broken_rules.extend(leak);
            world.faults.traffic.download(number)
        }))
        .await;
    }
    let Some((operation, subject, message)) = route(&method, uri.path()) else {
        shared.change(|world| {
            world
                .faults
                .traffic
                .broken_rules
                .push(format!("no such route: {method} {uri}"))
        });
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
    deliver(shared.change(|world| answer(world, &shared, &request))).await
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
    let (mut json, mut files) = (Value::Null, Vec::new());
    for (_, file, content) in parts_of(content_type, body).unwrap_or(vec![("", None, body)]) {
        match file {
            Some(name) => files.push((name.to_owned(), content.to_owned())),
            None => json = serde_json::from_str(content).unwrap_or_default(),
        }
    }
    (json, files)
}

fn answer(world: &mut World, shared: &Shared<World>, request: &Request) -> (Option<Fault>, Response) {
    if world.faults.turns_away() {
        return (None, StatusCode::SERVICE_UNAVAILABLE.into_response());
    }
    let kind = format!("{:?}", request.operation);
    let bucket = match world.faults.spend(request.operation, request.subject) {
        Ok(bucket) => bucket,
        Err(wait) => {
            world
                .faults
                .traffic
                .note(&kind, &Refusal::broken("it came before its rate limit allowed"));
            return (None, too_many(wait));
        }
    };
    let fault = world
        .faults
        .traffic
        .arrive(&kind, &format!("{kind} {}", request.subject));
    let mut response = match fault {
        Some(Fault::Status(status)) => refusal(&Refusal::new(status, 0, "injected")),
        Some(Fault::RateLimit(wait)) => return (None, too_many(wait)),
        _ if world.is_revoked => refusal(&Refusal::new(401, 0, "401: Unauthorized")),
        _ => match carry_out(world, shared, request) {
            Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
            Ok(result) => Json(world.faults.garble(result)).into_response(),
            Err(refused) => {
                world.faults.traffic.note(&kind, &refused);
                refusal(&refused)
            }
        },
    };
    if let Some(bucket) = bucket {
        let (headers, reset_after) = (response.headers_mut(), (bucket.resets - Instant::now()).as_secs_f64());
        headers.insert("x-ratelimit-remaining", bucket.remaining.into());
        headers.insert("x-ratelimit-reset-after", reset_after.to_string().parse().unwrap());
    }
    (fault, response)
}

fn carry_out(world: &mut World, shared: &Shared<World>, request: &Request) -> Result<Value, Refusal> {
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
