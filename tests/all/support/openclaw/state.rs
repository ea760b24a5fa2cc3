//! What the Gateway holds, and its methods.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use workboard::model::{MINUTE, Millis, new_id};
use workboard::protocol::Failure;

use super::handshake::{Peer, restarting};
use super::{Ending, Run};

/// Smaller than any client would ask for, so that every test pages.
const PAGE: usize = 2;

pub struct State {
    pub token: Option<String>,
    pub agents: Vec<&'static str>,
    pub wants_pairing: bool,
    pub grants_scopes: bool,
    pub skips_bootstrap: bool,
    /// It takes no connections.
    pub down: bool,
    /// It is shutting down: runs finish and events flow, but nothing new is taken.
    pub draining: bool,
    /// It carries out the next request of this method, and cuts the line before the answer.
    pub cut_after: Option<&'static str>,
    /// How far its clock is ahead of the true one.
    pub clock_lead: Millis,
    /// The ids of all that have signed a handshake.
    pub devices: BTreeSet<String>,
    pub requests: Vec<(String, Value)>,
    pub runs: Vec<Run>,
    pub sessions: BTreeMap<String, Value>,
    /// Oldest first.
    pub tasks: Vec<Value>,
    pub transcripts: BTreeMap<String, Vec<Value>>,
    /// What `agent.wait` knows, by run. A crash forgets it.
    pub(super) ends: BTreeMap<String, Value>,
    pub(super) events: broadcast::Sender<Value>,
    /// Cancelled to cut every open connection.
    pub(super) line: CancellationToken,
}

impl Default for State {
    fn default() -> Self {
        Self {
            token: None,
            agents: vec!["main"],
            wants_pairing: false,
            grants_scopes: true,
            skips_bootstrap: false,
            down: false,
            draining: false,
            cut_after: None,
            clock_lead: 0,
            devices: BTreeSet::new(),
            requests: Vec::new(),
            runs: Vec::new(),
            sessions: BTreeMap::new(),
            tasks: Vec::new(),
            transcripts: BTreeMap::new(),
            ends: BTreeMap::new(),
            events: broadcast::Sender::new(1024),
            line: CancellationToken::new(),
        }
    }
}

impl State {
    pub fn now(&self) -> Millis {
        workboard::model::now() + self.clock_lead
    }

    /// The parameters of each request of `method` so far.
    pub fn asked(&self, method: &str) -> Vec<&Value> {
        self.requests
            .iter()
            .filter(|(asked, _)| asked == method)
            .map(|(_, params)| params)
            .collect()
    }

    /// Sets fields of a session, making it if need be. It counts as changed now, unless `updatedAt` is among them.
    pub fn set_session(&mut self, key: &str, fields: Value) {
        let now = self.now();
        let session = self
            .sessions
            .entry(key.into())
            .or_insert_with(|| json!({ "key": key, "hasActiveRun": false }));
        session["updatedAt"] = now.into();
        session
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
    }

    pub(super) fn wait_answer(&self, run: &str) -> Result<Value, Failure> {
        let end = self
            .ends
            .get(run)
            .cloned()
            .unwrap_or_else(|| json!({ "runId": run, "status": "timeout" }));
        if self.draining { Err(restarting()) } else { Ok(end) }
    }

    pub(super) fn answer(&mut self, peer: &Peer, method: &str, params: &Value) -> Result<Value, Failure> {
        self.requests.push((method.into(), params.clone()));
        if self.cut_after.take_if(|cut| *cut == method).is_some() {
            self.cut_lines();
        }
        if let Some((name, _)) = params.as_object().unwrap().iter().find(|(_, value)| value.is_null()) {
            return Err(Failure::new("INVALID_REQUEST", format!("{name} must not be null")));
        }
        let text = |name: &str| params[name].as_str().unwrap_or_default();
        match method {
            "agent" | "agent.wait" if self.draining => Err(restarting()),
            "agent.wait" => self.wait_answer(text("runId")),
            "agent" => Ok(self.start(peer, params)),
            "agents.list" => {
                Ok(json!({ "agents": self.agents.iter().map(|id| json!({ "id": id })).collect::<Value>() }))
            }
            "config.get" => {
                Ok(json!({ "config": { "agents": { "defaults": { "skipBootstrap": self.skips_bootstrap } } } }))
            }
            "sessions.create" => self.create(peer, params),
            "sessions.abort" => self.abort(peer, text("runId")),
            "sessions.list" => Ok(self.list(params)),
            "sessions.describe" => {
                let mut session = self.sessions.get(text("key")).cloned();
                session
                    .iter_mut()
                    .for_each(|session| drop(session.as_object_mut().unwrap().remove("hasActiveRun")));
                Ok(json!({ "session": session }))
            }
            "tasks.list" => {
                let fits = |task: &&Value| {
                    params.get("sessionKey").is_none_or(|key| task["sessionKey"] == *key)
                        && params["status"]
                            .as_array()
                            .is_none_or(|statuses| statuses.contains(&task["status"]))
                };
                Ok(json!({ "tasks": self.tasks.iter().rev().filter(fits).collect::<Vec<_>>() }))
            }
            "chat.history" => {
                let newest_first = self
                    .transcripts
                    .get(text("sessionKey"))
                    .into_iter()
                    .flatten()
                    .rev()
                    .collect();
                let (mut messages, next) = page(newest_first, params);
                messages.reverse();
                Ok(json!({ "messages": messages, "nextOffset": next }))
            }
            _ => Err(needs_admin()),
        }
    }

    fn create(&mut self, peer: &Peer, params: &Value) -> Result<Value, Failure> {
        let (provider, model) = params["model"]
            .as_str()
            .unwrap_or("scripted/one")
            .split_once('/')
            .unwrap_or_default();
        if !peer.is_admin && (params.get("cwd").is_some() || provider != "scripted") {
            return Err(needs_admin());
        }
        let fresh = || format!("agent:{}:dashboard:{}", params["agentId"].as_str().unwrap(), new_id());
        let key = params["key"].as_str().map_or_else(fresh, str::to_lowercase);
        self.set_session(&key, json!({ "displayName": params["displayName"] }));
        Ok(json!({ "ok": true, "key": key, "resolved": { "modelProvider": provider, "model": model } }))
    }

    fn start(&mut self, peer: &Peer, params: &Value) -> Value {
        let text = |name: &str| params[name].as_str().unwrap().to_owned();
        let run = Run {
            id: text("idempotencyKey"),
            session: text("sessionKey").to_lowercase(),
            prompt: text("message"),
            device: peer.device.clone(),
        };
        if self.runs.iter().any(|known| known.id == run.id) {
            return json!({ "runId": run.id, "status": "in_flight" });
        }
        self.set_task(&run, json!({ "status": "running" }));
        self.begin(&run);
        json!({ "runId": run.id, "sessionKey": run.session, "status": "accepted" })
    }

    fn abort(&mut self, peer: &Peer, id: &str) -> Result<Value, Failure> {
        let Some(run) = self.runs.iter().find(|run| run.id == id && self.is_going(run)).cloned() else {
            return Ok(json!({ "ok": true, "abortedRunId": null, "status": "no-active-run" }));
        };
        if run.device != peer.device && !peer.is_admin {
            return Err(Failure::new("INVALID_REQUEST", "unauthorized"));
        }
        self.end(&run, Ending::Aborted);
        Ok(json!({ "ok": true, "abortedRunId": id, "status": "aborted" }))
    }

    fn list(&self, params: &Value) -> Value {
        let fits = |(key, session): &(&String, &Value)| {
            let age = self.now() - session["updatedAt"].as_i64().unwrap();
            params["agentId"]
                .as_str()
                .is_none_or(|agent| key.starts_with(&format!("agent:{agent}:")))
                && key.contains(params["search"].as_str().unwrap_or_default())
                && (params["activeOnly"] != true || session["hasActiveRun"] == true)
                && (params["excludeSubagents"] != true || !key.contains(":subagent:"))
                && params["activeMinutes"]
                    .as_i64()
                    .is_none_or(|minutes| age <= minutes * MINUTE)
        };
        let mut sessions: Vec<_> = self.sessions.iter().filter(fits).map(|(_, session)| session).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session["updatedAt"].as_i64()));
        let (sessions, next) = page(sessions, params);
        json!({ "sessions": sessions, "nextOffset": next })
    }
}

fn page<'a>(all: Vec<&'a Value>, params: &Value) -> (Vec<&'a Value>, Option<usize>) {
    let offset = params["offset"].as_u64().unwrap_or(0) as usize;
    let next = Some(offset + PAGE).filter(|next| *next < all.len());
    (all.into_iter().skip(offset).take(PAGE).collect(), next)
}

fn needs_admin() -> Failure {
    Failure::new("FORBIDDEN", "missing scope: operator.admin").with_details(json!({ "code": "MISSING_SCOPE" }))
}
