//! The Bot API.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::rules;
use super::world::{BOT, BOT_NAME, Message, TOKEN, World, user};
use crate::support::chat::rules::{Refusal, Verdict, list, require, sized, text, within};
use crate::support::chat::{Fault, Shared, Shown, deliver, parts_of};

const LARGEST_DOWNLOAD: usize = 20 << 20;

pub(super) async fn serve(
    State(shared): State<Arc<Shared<World>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if let Some(number) = uri.path().strip_prefix(&format!("/file/bot{TOKEN}/documents/")) {
        return deliver(shared.change(|world| world.traffic.download(number))).await;
    }
    let content_type = headers.get(header::CONTENT_TYPE).map_or("", |it| it.to_str().unwrap());
    let body = read_body(content_type, &String::from_utf8_lossy(&body));
    let (bot, method) = uri.path()[1..].split_once('/').unwrap_or_default();
    // A rate limit is a chat's, or else a method's.
    let account = body.get("chat_id").map_or(method.to_owned(), Value::to_string);
    let (fault, is_known, moved_to) = shared.change(|world| {
        let moved_to = body["chat_id"]
            .as_i64()
            .and_then(|chat| world.moved.get(&chat).copied());
        (
            world.traffic.arrive(method, &account),
            bot.strip_prefix("bot") == Some(TOKEN) && !world.is_revoked,
            moved_to,
        )
    });
    let mut parameters = json!({"migrate_to_chat_id": moved_to});
    let outcome = match fault {
        Some(Fault::RateLimit(wait)) => {
            parameters["retry_after"] = (wait.as_secs_f64().ceil() as u64).into();
            Err(Refusal::new(429, 0, "Too Many Requests"))
        }
        // As a proxy in the way might, it quotes the address.
        Some(Fault::Status(status)) => Err(Refusal::new(status, 0, &format!("could not serve {uri}"))),
        _ if !is_known => Err(Refusal::new(401, 0, "Unauthorized")),
        _ if moved_to.is_some() => Err(bad("group chat was upgraded to a supergroup chat")),
        _ if method == "getUpdates" => poll(&shared, &body).await,
        _ => shared.change(|world| world.carry_out(method, &body)),
    };
    let response = match outcome {
        Ok(result) => Json(json!({"ok": true, "result": result})).into_response(),
        Err(refusal) => {
            shared.change(|world| world.traffic.note(method, &refusal));
            let answer = json!({"ok": false, "error_code": refusal.status, "description": refusal.message, "parameters": parameters});
            (StatusCode::from_u16(refusal.status).unwrap(), Json(answer)).into_response()
        }
    };
    deliver((fault, response)).await
}

fn bad(description: &str) -> Refusal {
    Refusal::new(400, 0, &format!("Bad Request: {description}"))
}

/// A file becomes a field with its name and its text.
fn read_body(content_type: &str, body: &str) -> Value {
    let Some(parts) = parts_of(content_type, body) else {
        return serde_json::from_str(body).unwrap();
    };
    let read = |(name, file, content): (&str, Option<&str>, &str)| match file {
        Some(file) => (name.to_owned(), json!([file, content])),
        None => (name.to_owned(), serde_json::from_str(content).unwrap_or(content.into())),
    };
    parts.into_iter().map(read).collect()
}

async fn poll(shared: &Shared<World>, body: &Value) -> Verdict<Value> {
    let wanted = ["message", "callback_query"].map(Value::from);
    require(
        wanted.iter().all(|it| list(&body["allowed_updates"]).contains(it)),
        "allowed_updates is left as it was",
    )?;
    let wait = body["timeout"].as_u64().unwrap_or(0);
    within(wait as usize, 0..=50, "timeout")?;
    let this = shared.change(|world| {
        // An offset far ahead confirms nothing.
        if let Some(offset) = body["offset"]
            .as_i64()
            .filter(|offset| *offset <= world.last_update_id + 1)
        {
            world
                .updates
                .retain(|update| update["update_id"].as_i64() >= Some(offset));
        }
        world.polls += 1;
        world.polls
    });
    if shared.change(|world| world.stalled_poll == Some(this)) {
        return std::future::pending().await;
    }
    let conflict = |why: &str| Some(Err(Refusal::new(409, 0, &format!("Conflict: {why}"))));
    let outcome = shared.wait_for(Duration::from_secs(wait), |world| match () {
        () if world.is_revoked => Some(Err(Refusal::new(401, 0, "Unauthorized"))),
        () if world.has_webhook => conflict("can't use getUpdates method while webhook is active"),
        () if world.polls != this => conflict("terminated by other getUpdates request"),
        () => (!world.updates.is_empty()).then(|| Ok(world.updates.iter().take(100).cloned().collect())),
    });
    outcome.await.unwrap_or(Ok(json!([])))
}

impl World {
    fn carry_out(&mut self, method: &str, body: &Value) -> Verdict<Value> {
        require(
            !body.as_object().unwrap().values().any(Value::is_null),
            "a null, which is read as text",
        )?;
        let chat = body["chat_id"].as_i64().unwrap_or(0);
        if self.kicked_from.contains(&chat) {
            return Err(Refusal::new(
                403,
                0,
                "Forbidden: bot was kicked from the supergroup chat",
            ));
        }
        if self.strangers.contains(&chat) {
            return Err(Refusal::new(
                403,
                0,
                "Forbidden: bot can't initiate conversation with a user",
            ));
        }
        if chat < 0 && (method.starts_with("send") || method.starts_with("edit")) {
            let writes = self.writes.entry(chat).or_default();
            writes.retain(|at| at.elapsed() < Duration::from_secs(60));
            writes.push(Instant::now());
            within(writes.len(), 1..=20, "posts and edits in a group in a minute")?;
        }
        match method {
            "getMe" => return Ok(json!({"id": BOT, "is_bot": true, "first_name": "Workboard", "username": BOT_NAME})),
            "getWebhookInfo" => return Ok(json!({"url": if self.has_webhook { &*self.traffic.origin } else { "" }})),
            "getChatMember" if body["user_id"] == BOT && self.admin_in.contains(&chat) => {
                return Ok(json!({"status": "administrator", "can_pin_messages": true}));
            }
            "getChatMember" => return Ok(json!({"status": "member"})),
            "getFile" if self.traffic.file(text(&body["file_id"])).len() > LARGEST_DOWNLOAD => {
                return Err(bad("file is too big"));
            }
            "getFile" => return Ok(json!({"file_path": format!("documents/{}", text(&body["file_id"]))})),
            "sendMessage" => return self.post(chat, body, rules::message(body)?),
            "sendDocument" => {
                let [name, content] = [0, 1].map(|part| text(&body["document"][part]).to_owned());
                within(content.len(), 1..=50_000_000, "bytes of a file")?;
                let shown = Shown {
                    files: vec![(name, content)],
                    changed_at: Some(Instant::now()),
                    ..Shown::default()
                };
                return self.post(chat, body, shown);
            }
            "editMessageText" => {
                let (new, message) = (rules::message(body)?, self.own(body, "edit")?);
                require(!message.shown.is_form, "a prompt cannot be edited")?;
                if (&new.text, &new.buttons) == (&message.shown.text, &message.shown.buttons) {
                    return Err(bad("message is not modified"));
                }
                message.shown.edit(new);
                fill(&mut message.json, body);
            }
            "deleteMessage" => {
                let id = self.own(body, "delete")?.shown.id.clone();
                self.messages.retain(|it| it.shown.id != id);
            }
            "pinChatMessage" if chat < 0 && !self.admin_in.contains(&chat) => {
                return Err(bad("not enough rights to manage pinned messages in the chat"));
            }
            "pinChatMessage" => self.own(body, "pin")?.shown.is_pinned = true,
            "answerCallbackQuery" => self.answer_press(body)?,
            "setMyCommands" => self.menu = rules::menu(&body["commands"])?,
            _ => return Err(Refusal::broken("no such method")),
        }
        Ok(true.into())
    }

    fn post(&mut self, chat: i64, body: &Value, shown: Shown) -> Verdict<Value> {
        let (topic, reply) = (body["message_thread_id"].as_i64(), &body["reply_parameters"]);
        // No topic is numbered as high as a message here, so such an id was taken from a chain of replies.
        require(topic.is_none_or(|topic| (2..100).contains(&topic)), "that is no topic")?;
        let answers = reply.get("message_id").map(|number| format!("{chat}/{number}"));
        if answers.as_ref().is_some_and(|id| self.message(id).is_none()) && reply["allow_sending_without_reply"] != true
        {
            return Err(bad("message to be replied not found"));
        }
        let mut json = self.draft(chat, topic, BOT, Duration::ZERO);
        fill(&mut json, body);
        self.add(json.clone(), shown, answers);
        Ok(json)
    }

    fn own(&mut self, body: &Value, verb: &str) -> Verdict<&mut Message> {
        let found = self.message(&format!("{}/{}", body["chat_id"], body["message_id"]));
        let message = found.ok_or_else(|| bad(&format!("message to {verb} not found")))?;
        require(message.json["from"]["id"] == BOT, "somebody else's message")?;
        Ok(message)
    }

    fn answer_press(&mut self, body: &Value) -> Verdict {
        let presser = self
            .presses
            .remove(text(&body["callback_query_id"]))
            .ok_or_else(|| bad("query is too old"))?;
        sized(&body["text"], 0..=200, "an alert")?;
        if let Some(alert) = body["text"].as_str() {
            let json = json!({"message_id": 0, "chat": {"id": presser}, "from": user(BOT)});
            self.add(
                json,
                Shown {
                    text: alert.to_owned(),
                    changed_at: Some(Instant::now()),
                    ..Shown::default()
                },
                None,
            );
        }
        Ok(())
    }
}

/// Gives a message the words and buttons of a request. What that leaves out is gone.
fn fill(message: &mut Value, body: &Value) {
    let has_buttons = !list(&body["reply_markup"]["inline_keyboard"]).is_empty();
    let message = message.as_object_mut().unwrap();
    for field in ["text", "entities", "reply_markup"] {
        message.remove(field);
        let given = body.get(field).filter(|_| field != "reply_markup" || has_buttons);
        message.extend(given.map(|value| (field.to_owned(), value.clone())));
    }
}
