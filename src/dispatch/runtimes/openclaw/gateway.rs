//! The line to one agent's Gateway: one connection, opened when it is needed and shared by all that need it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Mutex, broadcast};
use tokio::time::timeout;
use url::Url;

use super::advice::Trouble;
use super::device::DeviceKey;
use super::records::{History, RunEnd, Session, SessionPage, Task, TaskPage};
use crate::dispatch::settings::AgentSettings;
use crate::model::{Access, Millis, SECOND, SessionKey, now, tree, variable_name};
use crate::protocol::{Client, Connect, Event, Opening};
use crate::store::Store;

const USUAL_URL: &str = "ws://127.0.0.1:18789";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const WAITING_EVENTS: usize = 256;
/// A smaller difference between the two clocks cannot be told from the delay on the line.
const CLOCK_STEP: Millis = 2 * SECOND;

pub(crate) struct Gateway {
    /// The agent's name in our config.
    pub(super) name: String,
    /// The agent's id on the Gateway.
    pub(super) agent_id: String,
    pub(super) settings: AgentSettings,
    pub(super) url: Url,
    key_path: PathBuf,
    client: Mutex<Option<Client>>,
    events: broadcast::Sender<Arc<Event>>,
    /// How far its clock is behind ours.
    clock_lag: AtomicI64,
}

impl Gateway {
    pub(crate) fn new(name: &str, settings: &AgentSettings, store: &Store) -> Self {
        Self {
            name: name.to_owned(),
            agent_id: settings.agent_id.as_deref().unwrap_or(name).trim().to_lowercase(),
            settings: settings.clone(),
            url: settings
                .url
                .clone()
                .unwrap_or_else(|| USUAL_URL.parse().expect("a valid URL")),
            key_path: store.beside(".device-key"),
            client: Mutex::default(),
            events: broadcast::Sender::new(WAITING_EVENTS),
            clock_lag: AtomicI64::new(0),
        }
    }

    /// The key as this Gateway's agent would have it.
    pub(super) fn own_key(&self, key: &str) -> String {
        format!("agent:{}:{}", self.agent_id, SessionKey::parse(key).rest)
    }

    /// Whether `key` could name a session of this agent.
    pub(super) fn could_have(&self, key: &str) -> bool {
        SessionKey::parse(key)
            .agent
            .is_none_or(|agent| agent.eq_ignore_ascii_case(&self.agent_id))
    }

    /// What to add to one of its times to get ours.
    pub(super) fn clock_lag(&self) -> Millis {
        self.clock_lag.load(Ordering::Relaxed)
    }

    /// Events of this connection and of all later ones. Some may be missed.
    pub(super) fn events(&self) -> broadcast::Receiver<Arc<Event>> {
        self.events.subscribe()
    }

    pub(super) async fn client(&self) -> Result<Client, Trouble> {
        let mut client = self.client.lock().await;
        match client.as_ref().filter(|client| !client.is_closed()) {
            Some(open) => Ok(open.clone()),
            None => Ok(client.insert(self.connect().await?).clone()),
        }
    }

    async fn connect(&self) -> Result<Client, Trouble> {
        let mut scopes = vec![Access::Read.as_str(), Access::Write.as_str()];
        // Only an admin may start a session in a folder outside the agent's own.
        scopes.extend(self.settings.workspace.as_ref().map(|_| Access::Admin.as_str()));
        let mut connect = Connect::operator(self.token()?.as_deref(), &scopes);
        let key = DeviceKey::load(&self.key_path).map_err(Trouble::SetUp)?;

        let trouble = |error| Trouble::of_handshake(error, &self.url);
        let opening = Opening::open(self.url.as_str()).await.map_err(trouble)?;
        let lag = now().saturating_sub(opening.challenge().ts);
        connect.device = Some(key.sign(opening.challenge(), &connect));
        let (client, hello, mut events) = opening.connect(&connect).await.map_err(trouble)?;
        let granted = |scope: &str| hello.scopes.iter().any(|granted| granted == scope);
        if let Some(missing) = scopes
            .iter()
            .find(|scope| !granted(scope) && !granted(Access::Admin.as_str()))
        {
            return Err(Trouble::SetUp(format!(
                "The Gateway at {} did not grant {missing}. On its machine, see `openclaw devices list`.",
                self.url
            )));
        }
        self.clock_lag.store(lag - lag % CLOCK_STEP, Ordering::Relaxed);
        let listeners = self.events.clone();
        // It ends with the connection.
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                // Nobody need be listening.
                let _ = listeners.send(Arc::new(event));
            }
        });
        Ok(client)
    }

    fn token(&self) -> Result<Option<String>, Trouble> {
        let read = |name: &String| match std::env::var(name).unwrap_or_default().trim() {
            "" => Err(Trouble::SetUp(format!(
                "The variable that `token_env` names ({}) is not set. Set it to the Gateway's token, and restart.",
                variable_name(name)
            ))),
            token => Ok(token.to_owned()),
        };
        self.settings.token_env.as_ref().map(read).transpose()
    }

    /// Null parameters are left out, since the Gateway refuses them.
    pub(super) async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, Trouble> {
        self.call_within(ANSWER_TIMEOUT, method, params).await
    }

    async fn call_within<T: DeserializeOwned>(
        &self,
        limit: Duration,
        method: &str,
        mut params: Value,
    ) -> Result<T, Trouble> {
        if let Some(fields) = params.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let client = self.client().await?;
        let answer = timeout(limit, client.call(method, &params))
            .await
            .map_err(|_| Trouble::timed_out(limit))?;
        tree::read(&answer.map_err(Trouble::of_request)?).map_err(|error| {
            let path = error.path();
            Trouble::SetUp(format!(
                "The Gateway's answer to {method} is not understood ({path}: {error}). Update workboard."
            ))
        })
    }

    /// Waits up to `patience` for a run's end. `None` is also the answer for a run that it has forgotten.
    pub(super) async fn end_of(&self, run_id: &str, patience: Duration) -> Result<Option<RunEnd>, Trouble> {
        let params = json!({ "runId": run_id, "timeoutMs": patience.as_millis() });
        let end: RunEnd = self
            .call_within(patience + ANSWER_TIMEOUT, "agent.wait", params)
            .await?;
        Ok(end.ended_at.is_some().then_some(end))
    }

    pub(super) async fn sessions(&self, mut filter: Value) -> Result<SessionPage, Trouble> {
        filter["agentId"] = self.agent_id.as_str().into();
        self.call("sessions.list", filter).await
    }

    pub(super) async fn session(&self, key: &str) -> Result<Option<Session>, Trouble> {
        #[derive(serde::Deserialize)]
        struct Described {
            session: Option<Session>,
        }

        let key = self.own_key(key);
        let Described { session } = self.call("sessions.describe", json!({ "key": key })).await?;
        let Some(described) = session else { return Ok(None) };
        // Only a list says whether a session has a run.
        let active = self
            .sessions(json!({ "activeOnly": true, "search": described.key }))
            .await?;
        Ok(Some(
            active
                .sessions
                .into_iter()
                .find(|session| session.key == described.key)
                .unwrap_or(described),
        ))
    }

    /// Newest first.
    pub(super) async fn tasks(&self, filter: Value) -> Result<Vec<Task>, Trouble> {
        self.call("tasks.list", filter).await.map(|page: TaskPage| page.tasks)
    }

    /// The newest `limit` messages, after leaving out the newest `offset`.
    pub(super) async fn history(&self, key: &str, limit: u32, offset: Option<u32>) -> Result<History, Trouble> {
        self.call(
            "chat.history",
            json!({ "sessionKey": key, "limit": limit, "offset": offset }),
        )
        .await
    }

    /// Whether there was a run to abort.
    pub(super) async fn abort(&self, key: &str, run_id: &str) -> Result<bool, Trouble> {
        let answer: Value = self
            .call("sessions.abort", json!({ "key": key, "runId": run_id }))
            .await?;
        Ok(answer["status"] == "aborted")
    }

    /// The session's page in the Gateway's own web interface.
    pub(super) fn page_of(&self, key: &str) -> Option<Url> {
        let mut url = self.url.clone();
        url.set_scheme(if self.url.scheme() == "wss" { "https" } else { "http" })
            .ok()?;
        let rest = SessionKey::parse(key).rest;
        // A lone segment would be taken for a short id.
        let marker = (!rest.contains(':')).then_some("~key");
        url.path_segments_mut()
            .ok()?
            .pop_if_empty()
            .extend(["chat", &self.agent_id])
            .extend(marker)
            .extend(rest.split(':'));
        Some(url)
    }
}
