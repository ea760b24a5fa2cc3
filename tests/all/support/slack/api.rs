//! The Web API, and the addresses that it hands out for answers and files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::blocks;
use super::world::{APP_TOKEN, BOT, BOT_TOKEN, Message, TEAM, TICKET, World};
use crate::support::chat::rules::{Refusal, Verdict, list, require, text, within};
use crate::support::chat::{Fault, Right, Shared, Shown, deliver, id_of};

const TRIGGER_LIFE: Duration = Duration::from_secs(3);

pub(super) async fn serve(
    State(shared): State<Arc<Shared<World>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let authorization = headers.get(header::AUTHORIZATION).map(|it| it.to_str().unwrap());
    let token = authorization.and_then(|it| it.strip_prefix("Bearer "));
    let (route, rest) = uri.path()[1..].split_once('/').unwrap_or_default();
    deliver(shared.change(|world| match route {
        "api" => world.call(rest, token, &body),
        "files" if token != Some(BOT_TOKEN) || world.asks_to_sign_in => {
            (None, Html("<h1>Sign in</h1>").into_response())
        }
        "files" => world.traffic.download(rest),
        _ => {
            let fault = world.traffic.arrive(route, rest);
            let outcome = match (route, fault) {
                (_, Some(Fault::Status(status))) => Err(Refusal::new(status, 0, "injected")),
                ("respond", _) => world.respond(rest, &serde_json::from_slice(&body).unwrap()),
                ("upload", _) => world.take_upload(rest, &body),
                _ => Err(Refusal::broken("no such route")),
            };
            let status = outcome
                .inspect_err(|it| world.traffic.note(route, it))
                .map_or_else(|it| it.status, |()| 200);
            (fault, StatusCode::from_u16(status).unwrap().into_response())
        }
    }))
    .await
}

/// Slack calls most failures a success, with a code in the body.
fn error(code: &str) -> Refusal {
    Refusal::new(200, 0, code)
}

/// Every method takes a form, with whatever is nested as JSON.
fn read_form(body: &[u8]) -> Value {
    let read = |(name, value): (String, String)| match name.as_str() {
        "blocks" | "metadata" | "view" | "files" => (name, serde_json::from_str(&value).unwrap()),
        _ => (name, Value::String(value)),
    };
    url::form_urlencoded::parse(body).into_owned().map(read).collect()
}

fn scope_for(method: &str) -> Option<&'static str> {
    Some(match method {
        "chat.postMessage" | "chat.postEphemeral" | "chat.update" | "chat.delete" => "chat:write",
        "conversations.info" | "conversations.members" => "channels:read",
        "conversations.history" | "conversations.replies" => "channels:history",
        "conversations.open" => "im:write",
        "files.getUploadURLExternal" | "files.completeUploadExternal" => "files:write",
        "files.info" => "files:read",
        "pins.add" => "pins:write",
        "usergroups.list" => "usergroups:read",
        "users.info" => "users:read",
        _ => return None,
    })
}

impl World {
    fn call(&mut self, method: &str, token: Option<&str>, body: &[u8]) -> (Option<Fault>, Response) {
        let (fault, scopes) = (self.traffic.arrive(method, method), self.scopes());
        let needed = scope_for(method).filter(|scope| !scopes.contains(scope));
        let wanted = if method == "apps.connections.open" {
            APP_TOKEN
        } else {
            BOT_TOKEN
        };
        let outcome = match fault {
            Some(Fault::RateLimit(wait)) => {
                let wait = [(header::RETRY_AFTER, wait.as_secs_f64().ceil().to_string())];
                return (None, (StatusCode::TOO_MANY_REQUESTS, wait).into_response());
            }
            Some(Fault::Status(400)) => Err(error("invalid_blocks")),
            Some(Fault::Status(status)) => Err(Refusal::new(status, 0, "internal_error")),
            _ if token != Some(wanted) => Err(error("invalid_auth")),
            _ if self.is_revoked && wanted == BOT_TOKEN => Err(error("token_revoked")),
            _ if needed.is_some() => Err(error("missing_scope")),
            _ => self.carry_out(method, &read_form(body)),
        };
        let (status, answer) = match outcome {
            Ok(mut answer) => {
                answer["ok"] = true.into();
                (200, answer)
            }
            Err(refusal) => {
                self.traffic.note(method, &refusal);
                (
                    refusal.status,
                    json!({"ok": false, "error": refusal.message, "needed": needed}),
                )
            }
        };
        let scopes = [("x-oauth-scopes", scopes.join(","))];
        (
            fault,
            (StatusCode::from_u16(status).unwrap(), scopes, Json(answer)).into_response(),
        )
    }

    fn carry_out(&mut self, method: &str, form: &Value) -> Verdict<Value> {
        let (channel, origin) = (text(&form["channel"]), self.traffic.origin.clone());
        if !self.may(channel, Right::Post) && method != "conversations.info" {
            return Err(error("not_in_channel"));
        }
        Ok(match method {
            "auth.test" => json!({"user_id": BOT, "user": "workboard", "team_id": TEAM, "team": "Ours"}),
            "apps.connections.open" => {
                json!({"url": format!("{}/link?ticket={}", origin.replacen("http", "ws", 1), self.sockets.new_ticket())})
            }
            "users.info" => {
                let id = text(&form["user"]);
                let team = if self.outsiders.contains(id) { "TTHEIRS" } else { TEAM };
                json!({"user": {"id": id, "team_id": team, "name": format!("user{}", id_of(id)), "is_stranger": false}})
            }
            "usergroups.list" => {
                let groups = self.groups.iter().map(|(id, users)| json!({"id": id, "users": users}));
                json!({"usergroups": Value::from_iter(groups)})
            }
            "conversations.info" => {
                let (is_member, is_shared) = (self.may(channel, Right::Post), self.shared.contains(channel));
                json!({"channel": {"id": channel, "is_member": is_member, "is_ext_shared": is_shared}})
            }
            "conversations.members" => json!({"members": self.people}),
            "conversations.open" => json!({"channel": {"id": text(&form["users"]).replacen('U', "D", 1)}}),
            "conversations.history" | "conversations.replies" => self.history(form)?,
            "chat.getPermalink" => {
                json!({"permalink": format!("{origin}/archives/{channel}/p{}", text(&form["message_ts"]))})
            }
            "chat.postMessage" => json!({"channel": channel, "ts": self.post(channel, form, None)?}),
            "chat.postEphemeral" => json!({"message_ts": self.post(channel, form, Some(text(&form["user"])))?}),
            "chat.update" => {
                self.edits.retain(|at| at.elapsed() < Duration::from_secs(60));
                self.edits.push(Instant::now());
                within(self.edits.len(), 1..=50, "edits in a minute")?;
                self.own(channel, &form["ts"])?.rewrite(form)?;
                json!({})
            }
            "chat.delete" => {
                self.own(channel, &form["ts"])?;
                self.messages.retain(|it| form["ts"] != it.shown.id);
                json!({})
            }
            "pins.add" if !self.may(channel, Right::Pin) => return Err(error("no_permission")),
            "pins.add" => match std::mem::replace(&mut self.own(channel, &form["timestamp"])?.shown.is_pinned, true) {
                true => return Err(error("already_pinned")),
                false => json!({}),
            },
            "views.open" => self.open_view(form)?,
            "files.info" => {
                json!({"file": self.files.get(text(&form["file"])).ok_or_else(|| error("file_not_found"))?})
            }
            "files.getUploadURLExternal" => {
                let (id, length) = (
                    format!("{TICKET}{}", self.new_ts(Duration::ZERO)),
                    text(&form["length"]).parse().unwrap(),
                );
                require(length > 0, "an empty file")?;
                self.uploads
                    .insert(id.clone(), (text(&form["filename"]).to_owned(), length, None));
                json!({"file_id": id, "upload_url": format!("{origin}/upload/{id}")})
            }
            "files.completeUploadExternal" => {
                let Some((name, _, Some(content))) = self.uploads.remove(text(&form["files"][0]["id"])) else {
                    return Err(Refusal::broken("completed twice, or before its bytes came"));
                };
                let shown = Shown {
                    files: vec![(name, content)],
                    ..blocks::now()
                };
                self.add(
                    text(&form["channel_id"]),
                    json!({"user": BOT, "thread_ts": form["thread_ts"]}),
                    shown,
                    None,
                );
                json!({})
            }
            _ => return Err(Refusal::broken("no such method")),
        })
    }

    /// Returns its `ts`.
    fn post(&mut self, channel: &str, body: &Value, only_for: Option<&str>) -> Verdict<String> {
        let shown = blocks::message(body)?;
        require(channel.starts_with(['C', 'D']), "that is no channel")?;
        let is_first_in_thread = |it: &Message| body["thread_ts"] == it.shown.id && it.shown.thread.is_none();
        require(
            body["thread_ts"].is_null() || self.messages.iter().any(is_first_in_thread),
            "threads do not nest",
        )?;
        let json = json!({
            "user": BOT, "bot_id": "BBOT", "text": body["text"], "blocks": body["blocks"], "thread_ts": body["thread_ts"],
            "metadata": (!self.strips_metadata).then_some(&body["metadata"]),
        });
        let posted = self.add(channel, json, shown, only_for);
        let (ts, json) = (posted.shown.id.clone(), posted.json.clone());
        if only_for.is_none() {
            self.announce(channel, json);
        }
        Ok(ts)
    }

    fn own(&mut self, channel: &str, ts: &Value) -> Verdict<&mut Message> {
        let found = self
            .messages
            .iter_mut()
            .rfind(|it| it.channel == channel && *ts == it.shown.id);
        let message = found.ok_or_else(|| error("message_not_found"))?;
        require(
            message.json["user"] == BOT && !message.is_ephemeral,
            "not a message that the bot can change",
        )?;
        Ok(message)
    }

    /// A channel newest first, or a thread oldest first. The cursor is how many have been given.
    fn history(&self, form: &Value) -> Verdict<Value> {
        let (limit, given) = (
            text(&form["limit"]).parse().unwrap_or(100),
            text(&form["cursor"]).parse().unwrap_or(0),
        );
        within(limit, 1..=999, "limit")?;
        let thread = form["ts"].as_str();
        let is_there = |it: &&Message| it.shown.thread.as_deref() == thread || thread == Some(&it.shown.id);
        let mut all: Vec<_> = self.messages.iter().filter(is_there).collect();
        all.retain(|it| form["channel"] == it.channel && !it.is_ephemeral);
        if thread.is_none() {
            all.reverse();
        }
        let page = all.iter().skip(given).take(limit).map(|it| {
            let mut json = it.json.clone();
            if form["include_all_metadata"] != "true" {
                json["metadata"].take();
            }
            json
        });
        let next = if given + limit < all.len() {
            (given + limit).to_string()
        } else {
            String::new()
        };
        Ok(json!({"messages": Value::from_iter(page), "response_metadata": {"next_cursor": next}}))
    }

    fn open_view(&mut self, form: &Value) -> Verdict<Value> {
        let interaction = self.interactions.get_mut(text(&form["trigger_id"])).unwrap();
        let is_fresh = interaction
            .triggered_at
            .take()
            .is_some_and(|at| at.elapsed() < TRIGGER_LIFE);
        require(is_fresh, "a trigger that is used or expired")?;
        let (user, channel) = (interaction.user.clone(), interaction.channel.clone());
        self.add(
            &channel,
            json!({"user": BOT, "view": form["view"]}),
            blocks::view(&form["view"])?,
            Some(&user),
        );
        Ok(json!({}))
    }

    fn respond(&mut self, secret: &str, body: &Value) -> Verdict {
        let interaction = self.interactions.get_mut(secret).unwrap();
        interaction.responses += 1;
        within(interaction.responses, 1..=5, "uses of a response_url")?;
        let (user, channel) = (interaction.user.clone(), interaction.channel.clone());
        // Unless it is told not to, the answer to a press takes the place of the pressed message.
        match interaction
            .pressed
            .clone()
            .filter(|_| body["replace_original"] != false)
        {
            Some(ts) => {
                let pressed = self.messages.iter_mut().rfind(|it| it.shown.id == ts);
                let pressed = pressed.ok_or_else(|| Refusal::new(404, 0, "message_not_found"))?;
                pressed.spoken_at = Instant::now();
                pressed.rewrite(body)
            }
            None => self
                .post(&channel, body, (body["response_type"] != "in_channel").then_some(&user))
                .map(drop),
        }
    }

    fn take_upload(&mut self, id: &str, bytes: &[u8]) -> Verdict {
        let (_, length, content) = self.uploads.get_mut(id).unwrap();
        *content = Some(String::from_utf8_lossy(bytes).into_owned());
        require(bytes.len() == *length, "a file of another length than was promised")
    }
}

impl Message {
    fn rewrite(&mut self, body: &Value) -> Verdict {
        require(!list(&body["blocks"]).is_empty(), "an edit without blocks removes them")?;
        self.shown.edit(blocks::message(body)?);
        (self.json["text"], self.json["blocks"]) = (body["text"].clone(), body["blocks"].clone());
        Ok(())
    }
}
